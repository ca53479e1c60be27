// Builds the pack of one push in memory.

import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { promisify } from "node:util";
import { constants, deflate, deflateSync } from "node:zlib";
import { deltaBetween } from "./delta.ts";
import { joinPieces, sizeOf } from "./file-content.ts";
import { entryHeader, ID_DELTA, packOf, typeNumberOf } from "./pack-file.ts";

/** An object that the server has. */
export interface Base {
  oid: string;
  pieces: readonly Buffer[];
}

export interface NewPack {
  /** Returns the object's id. `base` is its earlier version. */
  add(type: "commit" | "tree" | "blob", pieces: readonly Buffer[], base?: Base): Promise<string>;
  /** A thin pack may hold deltas on objects that only the server has. */
  bytes(options: { isThin: boolean }): Promise<Buffer>;
}

interface NewObject {
  type: string;
  pieces: readonly Buffer[];
  base: Base | undefined;
}

/** Hashing or compressing this much takes a few milliseconds, after which the watches and the Lease get a turn. */
const BYTES_PER_TURN = 2 ** 18;
const FASTEST = { level: constants.Z_BEST_SPEED };
/** Setting up zlib's usual tables takes longer than compressing a small object, and a tiny one shrinks little. */
const [SMALL_BYTES, TINY_BYTES] = [4096, 768];
const FOR_SMALL = { ...FASTEST, windowBits: 11, memLevel: 4, chunkSize: 1024 };
const FOR_TINY = { ...FOR_SMALL, level: constants.Z_NO_COMPRESSION };

export function createPack(): NewPack {
  const objects = new Map<string, NewObject>();
  let bytesThisTurn = 0;

  async function takeTurns(bytes: number): Promise<void> {
    bytesThisTurn += bytes;
    if (bytesThisTurn < BYTES_PER_TURN) return;
    bytesThisTurn = 0;
    await setImmediate();
  }

  return {
    async add(type, pieces, base) {
      const hash = createHash("sha1").update(`${type} ${sizeOf(pieces)}\0`);
      for (const piece of pieces) {
        hash.update(piece);
        await takeTurns(piece.length);
      }
      const oid = hash.digest("hex");
      if (oid !== base?.oid) objects.set(oid, { type, pieces, base });
      return oid;
    },
    async bytes({ isThin }) {
      const entries: Buffer[] = [];
      for (const object of objects.values()) {
        const { header, content } = entryOf(object, isThin);
        entries.push(...header, await compress(content));
        await takeTurns(content.length);
      }
      return packOf(objects.size, entries);
    },
  };
}

function entryOf({ type, pieces, base }: NewObject, isThin: boolean): { header: Buffer[]; content: Buffer } {
  const delta = isThin && base && deltaBetween(base.pieces, pieces);
  const content = joinPieces(delta || pieces);
  if (!delta) return { header: [entryHeader(typeNumberOf(type), content.length)], content };
  return { header: [entryHeader(ID_DELTA, content.length), Buffer.from(base.oid, "hex")], content };
}

async function compress(content: Buffer): Promise<Buffer> {
  if (content.length > BYTES_PER_TURN) return promisify(deflate)(content, FASTEST);
  // For anything smaller, a trip to another thread would cost more than the work.
  if (content.length > SMALL_BYTES) return deflateSync(content, FASTEST);
  return deflateSync(content, content.length > TINY_BYTES ? FOR_SMALL : FOR_TINY);
}
