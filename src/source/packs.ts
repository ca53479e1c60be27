// Asks a git server for one commit without its history, and checks the size of what it sends before that is unpacked.

import { inflateSync, type Zlib } from "node:zlib";
import { type Exchange, TooLargeError } from "./connection.ts";
import { FLUSH_PACKET, packetOf, packetsIn } from "./packets.ts";

export interface PackRequest {
  /** A branch stands for its tip as it is now, which may have moved since it was listed. */
  want: { commit: string } | { branch: string };
  /** How many generations of commits, from `want`. */
  depth: number;
  /** A commit whose files we have. The pack leaves those out, and may refer to them. */
  have: string | undefined;
}

export interface PackReply {
  commit: string;
  pack: Buffer;
  /** The history goes on beyond the depth. */
  isCut: boolean;
}

/** What one fetch may bring, as git compresses it. */
export const MAX_PACK_BYTES = 200 * 2 ** 20;
/** The same as GitHub's limit. */
export const MAX_OBJECT_BYTES = 100 * 2 ** 20;

/** Without thin-pack, a server sends every file of a commit that has no history, even those that we have. */
const CAPABILITIES = ["side-band-64k", "thin-pack", "ofs-delta", "no-progress", "shallow"];
const DATA_BAND = 1;
const PACK_HEADER_BYTES = 12;
const [OFFSET_DELTA, ID_DELTA] = [6, 7];
const ID_BYTES = 20;

export async function requestPack(exchange: Exchange, { want, depth, have }: PackRequest): Promise<PackReply> {
  const refs = await exchange("upload-pack", undefined);
  const offered = /\0([^\n]*)/.exec(refs.toString("latin1", 0, 2 ** 16))?.[1]?.split(" ") ?? [];
  const capabilities = CAPABILITIES.filter((each) => offered.includes(each));
  const commit = "commit" in want ? want.commit : tipIn(refs, want.branch);
  const limits = [...(have ? [`shallow ${have}`] : []), `deepen ${depth}`];
  const wants = [`want ${commit} ${capabilities.join(" ")}`, ...(capabilities.includes("shallow") ? limits : [])];
  const haves = [...(have ? [`have ${have}`] : []), "done"];
  const request = [wants, haves].map((lines) => lines.map((line) => packetOf(`${line}\n`)).join("")).join(FLUSH_PACKET);
  return { commit, ...replyIn(await exchange("upload-pack", Buffer.from(request))) };
}

function tipIn(refs: Buffer, branch: string): string {
  for (const { start, end } of packetsIn(refs)) {
    const [commit = "", name] = refs.toString("utf8", start, end).split(/[ \0\n]/);
    if (name === `refs/heads/${branch}`) return commit;
  }
  throw new Error(`branch ${branch} has just been deleted`);
}

function replyIn(bytes: Buffer): Omit<PackReply, "commit"> {
  const parts: Buffer[] = [];
  let isCut = false;
  for (const { start, end, length } of packetsIn(bytes)) {
    // Without a side band, the pack follows the last packet as it is.
    if (Number.isNaN(length)) parts.push(bytes.subarray(start - FLUSH_PACKET.length));
    else if (length > 0 && bytes[start] === DATA_BAND) parts.push(bytes.subarray(start + 1, end));
    else isCut ||= bytes.toString("latin1", start, end).startsWith("shallow ");
  }
  return { pack: Buffer.concat(parts), isCut };
}

/** Throws if the pack is damaged, or an object in it is too large. An object states its size before its content. */
export function checkPack(pack: Buffer): void {
  if (pack.toString("latin1", 0, 4) !== "PACK") throw new Error("the server sent no pack");
  let offset = PACK_HEADER_BYTES;
  for (let left = pack.readUInt32BE(8); left > 0; left--) {
    const type = (pack.readUInt8(offset) >> 4) & 7;
    const header = numberAt(pack, offset, 4);
    checkSize(header.value);
    offset = header.end;
    if (type === OFFSET_DELTA) offset = numberAt(pack, offset).end;
    if (type === ID_DELTA) offset += ID_BYTES;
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
