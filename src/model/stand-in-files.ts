// Stands in for a file that the snapshot does not have, so that it can be read like any other.

import type { TextFile } from "./document.ts";
import type { Unreadable } from "./snapshot.ts";

export const MISSING_FILE: Unreadable = { type: "unreadable", cause: "it does not exist" };

/** For a text that is already decoded, such as a program's output. Findings on it name `path`. */
export function asTextFile(path: string, text: string): TextFile {
  return { path, text, hasByteOrderMark: false, undecodable: undefined };
}
