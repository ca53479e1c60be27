// A snapshot: the files of one commit or working tree, which are read on demand.

import { posix } from "node:path";

export const MAX_FILE_BYTES = 32 * 1024 * 1024;

export interface SourceFile {
  type: "file";
  /** Where the bytes really are; differs from the entry's path behind a symbolic link. */
  realPath: string;
  /** Equal ids at one path mean equal bytes. */
  contentId(): string;
  /** Undefined if the file is larger than MAX_FILE_BYTES. */
  read(): Promise<Uint8Array | undefined>;
}

/** Something that may hide manifests and cannot be read. It is never taken for empty. */
export interface Unreadable {
  type: "unreadable";
  cause: string;
}

/** Stands in for a file that a snapshot does not have, so that it can be read like any other. */
export const MISSING_FILE: Unreadable = { type: "unreadable", cause: "it does not exist" };

/** The files of a commit or a working tree, by path from its root with `/` between folders. */
export type Snapshot = ReadonlyMap<string, SourceFile | Unreadable>;

/** Undefined for a file that is missing or cannot be read. */
export function contentIdOf(entry: SourceFile | Unreadable | undefined): string | undefined {
  return entry?.type === "file" ? entry.contentId() : undefined;
}

/** Compares what two snapshots have at one path. */
export function isSameFile(a: SourceFile | Unreadable | undefined, b: SourceFile | Unreadable | undefined): boolean {
  if (a?.type === "file" && b?.type === "file") return a.contentId() === b.contentId();
  return a === undefined && b === undefined;
}

/** The folder that holds a path, then that folder's parent, and so on up to the root, which is ".". */
export function foldersAbove(path: string): string[] {
  const parent = posix.dirname(path);
  return path === "." ? [] : [parent, ...foldersAbove(parent)];
}
