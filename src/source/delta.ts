// Describes a file in git's delta format: as ranges to copy from an earlier version, and bytes to insert.

import { sizeOf } from "./file-content.ts";

interface Range {
  start: number;
  end: number;
}

const LONGEST_INSERT = 0x7f;
/** The format allows more, but git itself writes no longer copies, so a server may never have seen one. */
const LONGEST_COPY = 0xffff;
/** Says that this is a copy, and that four bytes of offset and two of length follow. */
const COPY = 0b1011_1111;
const COPY_BYTES = 7;

/** Pieces are compared by identity, and no bytes are searched. Undefined if the versions share no piece. */
export function deltaBetween(base: readonly Buffer[], result: readonly Buffer[]): Buffer[] | undefined {
  const steps = stepsBetween(base, result);
  if (steps.every((step) => Buffer.isBuffer(step))) return undefined;
  const instructions = steps.map((step) => (Buffer.isBuffer(step) ? inserting(step) : copying(step)));
  return [encodeSize(sizeOf(base)), encodeSize(sizeOf(result)), ...instructions];
}

/** Pieces that follow each other in both versions become one range. */
function stepsBetween(base: readonly Buffer[], result: readonly Buffer[]): (Buffer | Range)[] {
  const starts = new Map<Buffer, number>();
  let offset = 0;
  for (const piece of base) {
    starts.set(piece, offset);
    offset += piece.length;
  }
  const steps: (Buffer | Range)[] = [];
  for (const piece of result) {
    const start = starts.get(piece);
    const last = steps.at(-1);
    if (start === undefined) steps.push(piece);
    else if (last && !Buffer.isBuffer(last) && last.end === start) last.end += piece.length;
    else steps.push({ start, end: start + piece.length });
  }
  return steps;
}

/** Each instruction is a byte that gives a length, and then that many bytes. */
function inserting(bytes: Buffer): Buffer {
  const instructions = Buffer.allocUnsafe(bytes.length + Math.ceil(bytes.length / LONGEST_INSERT));
  let offset = 0;
  for (let start = 0; start < bytes.length; start += LONGEST_INSERT) {
    const length = Math.min(LONGEST_INSERT, bytes.length - start);
    offset = instructions.writeUInt8(length, offset);
    offset += bytes.copy(instructions, offset, start, start + length);
  }
  return instructions;
}

function copying({ start, end }: Range): Buffer {
  const instructions = Buffer.allocUnsafe(COPY_BYTES * Math.ceil((end - start) / LONGEST_COPY));
  let offset = 0;
  for (let from = start; from < end; from += LONGEST_COPY) {
    offset = instructions.writeUInt8(COPY, offset);
    offset = instructions.writeUInt32LE(from, offset);
    offset = instructions.writeUInt16LE(Math.min(LONGEST_COPY, end - from), offset);
  }
  return instructions;
}

/** Each byte gives seven bits, the lowest first, and its top bit says that another follows. */
function encodeSize(size: number): Buffer {
  const bytes: number[] = [];
  let rest = size;
  for (; rest > 0x7f; rest >>>= 7) bytes.push(0x80 | (rest & 0x7f));
  return Buffer.from([...bytes, rest]);
}
