// The content of a file as pieces of bytes, so that two versions of a large file can share what has not changed.

export interface PiecedText {
  /** A piece that two versions share is the very same Buffer in both. */
  pieces: readonly Buffer[];
  toString(): string;
}

/** `String` gives the text of either form. */
export type FileContent = string | PiecedText;

export function piecedText(pieces: readonly Buffer[]): PiecedText {
  return { pieces, toString: () => joinPieces(pieces).toString() };
}

export function piecesOf(content: FileContent): readonly Buffer[] {
  return typeof content === "string" ? [Buffer.from(content)] : content.pieces;
}

export function sizeOf(pieces: readonly Buffer[]): number {
  return pieces.reduce((size, { length }) => size + length, 0);
}

/** A single piece is not copied. */
export function joinPieces(pieces: readonly Buffer[]): Buffer {
  const [first] = pieces;
  return first && pieces.length === 1 ? first : Buffer.concat(pieces);
}
