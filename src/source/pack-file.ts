// Knows git's pack format: checks the sizes in a pack before it is unpacked, and writes the framing of a new one.

import { createHash } from "node:crypto";
import { constants, deflateSync, inflateSync, type Zlib } from "node:zlib";
import { TooLargeError } from "./connection.ts";

export interface GitObject {
  type: string;
  content: Uint8Array;
}

/** What one fetch may bring, as git compresses it. */
export const MAX_PACK_BYTES = 200 * 2 ** 20;
/** The same as GitHub's limit. */
export const MAX_OBJECT_BYTES = 100 * 2 ** 20;

const PACK_HEADER_BYTES = 12;
const SIGNATURE_AND_VERSION = "PACK\0\0\0\x02";
const COUNT_OFFSET = 8;
const ID_BYTES = 20;
/** A pack numbers the types from 1. */
const TYPES = ["commit", "tree", "blob", "tag"];
const OFFSET_DELTA = 6;
export const ID_DELTA = 7;

/**
 * Returns the ids of the objects on which the pack has deltas. It throws if the pack is damaged, or an object in it is
 * too large. An object states its size before its content.
 */
export function checkPack(pack: Buffer): Set<string> {
  const bases = new Set<string>();
  if (pack.toString("latin1", 0, 4) !== "PACK") throw new Error("the server sent no pack");
  let offset = PACK_HEADER_BYTES;
  for (let left = countOf(pack); left > 0; left--) {
    const type = (pack.readUInt8(offset) >> 4) & 7;
    const header = numberAt(pack, offset, 4);
    checkSize(header.value);
    offset = header.end;
    if (type === OFFSET_DELTA) offset = numberAt(pack, offset).end;
    if (type === ID_DELTA) {
      bases.add(pack.toString("hex", offset, offset + ID_BYTES));
      offset += ID_BYTES;
    }
    // Only inflating an object shows where it ends.
    const options = { info: true, maxOutputLength: header.value + 1 };
    const { buffer, engine } = inflateSync(pack.subarray(offset), options) as unknown as {
      buffer: Buffer;
      engine: Zlib;
    };
    // A delta starts with the size of its base, and then that of its result.
    if (type >= OFFSET_DELTA) checkSize(numberAt(buffer, numberAt(buffer, 0).end).value);
    offset += engine.bytesWritten;
  }
  if (offset + ID_BYTES !== pack.length) throw new Error("the pack is incomplete");
  return bases;
}

export function countOf(pack: Buffer): number {
  return pack.readUInt32BE(COUNT_OFFSET);
}

export function checksumOf(pack: Buffer): string {
  return pack.toString("hex", pack.length - ID_BYTES);
}

/**
 * Makes a pack whole, as `git index-pack --fix-thin` does. Deltas must not lead from one pack into another: after a
 * revert, two packs would each have a file as a delta on the other's version, and reading it would never end.
 */
export function withObjects(pack: Buffer, objects: readonly GitObject[]): Buffer {
  if (objects.length === 0) return pack;
  const added = objects.flatMap(({ type, content }) => [
    entryHeader(typeNumberOf(type), content.length),
    // A tree is mostly object ids, which do not shrink.
    deflateSync(content, type === "tree" ? { level: constants.Z_NO_COMPRESSION } : {}),
  ]);
  return packOf(countOf(pack) + objects.length, [pack.subarray(PACK_HEADER_BYTES, -ID_BYTES), ...added]);
}

/** Puts the header before the bytes of `count` objects, and the checksum after them. */
export function packOf(count: number, entries: readonly Buffer[]): Buffer {
  const pack = Buffer.concat([Buffer.alloc(PACK_HEADER_BYTES), ...entries, Buffer.alloc(ID_BYTES)]);
  pack.write(SIGNATURE_AND_VERSION, "latin1");
  pack.writeUInt32BE(count, COUNT_OFFSET);
  const checksum = createHash("sha1").update(pack.subarray(0, -ID_BYTES)).digest();
  checksum.copy(pack, pack.length - ID_BYTES);
  return pack;
}

export function typeNumberOf(type: string): number {
  return TYPES.indexOf(type) + 1;
}

/** `length` is that of the object or the delta before it is compressed. */
export function entryHeader(typeNumber: number, length: number): Buffer {
  const bytes = [(typeNumber << 4) | (length & 0x0f)];
  for (let rest = length >>> 4; rest > 0; rest >>>= 7) bytes.push(rest & 0x7f);
  return Buffer.from(bytes.map((byte, index) => (index < bytes.length - 1 ? byte | 0x80 : byte)));
}

function checkSize(bytes: number): void {
  if (bytes <= MAX_OBJECT_BYTES) return;
  const size = `${Math.ceil(bytes / 2 ** 20)} MiB, and the limit is ${MAX_OBJECT_BYTES / 2 ** 20} MiB`;
  throw new TooLargeError(
    `a file in it has ${size}. Remove it in a new commit. To find it: git ls-tree -r --long HEAD`,
  );
}

/** Each byte gives seven bits, the lowest first, and its top bit says that another follows. */
function numberAt(bytes: Buffer, start: number, bitsInFirst = 7): { value: number; end: number } {
  let value = bytes.readUInt8(start) % 2 ** bitsInFirst;
  let end = start + 1;
  for (let shift = bitsInFirst; bytes.readUInt8(end - 1) >= 0x80; shift += 7) {
    value += (bytes.readUInt8(end++) & 0x7f) * 2 ** shift;
  }
  return { value, end };
}
