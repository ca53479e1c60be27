// Decodes a file of the repository as text, and hands it to the format that can read it.

import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { type FileContents, type FileFormat, failedContents, type TextFile } from "../model/document.ts";
import { type Finding, finding, startOf } from "../model/finding.ts";
import { MAX_FILE_BYTES, type SourceFile, type Unreadable } from "../model/snapshot.ts";
import { createContentCache } from "./content-cache.ts";
import { createLocator } from "./lines.ts";
import { READING } from "./rules.ts";
import type { Decrypt } from "./sops.ts";

/** Resolves with undefined for a file that none of our formats reads. */
export type ReadFile = (path: string, entry: SourceFile | Unreadable) => Promise<FileContents | undefined>;

const MAX_FILE_MIB = MAX_FILE_BYTES / (1024 * 1024);
const LFS_POINTER_START = "version https://git-lfs.";
const NUL = /\0/;
/** The decoder writes U+FFFD in place of bytes that it cannot read. */
const NUL_OR_REPLACEMENT = /[\0\ufffd]/;

/** With `reuse`, the reader parses a file again only when its content has changed. */
export function createFileReader(
  formats: readonly FileFormat[],
  reuse: boolean,
  decrypt: Decrypt | undefined,
): ReadFile {
  const cached = createContentCache<FileContents | undefined>((contents) => !contents?.isProvisional);
  return async (path, entry) => {
    if (entry.type === "unreadable") return failedContents([unreadable(path, entry.cause)]);
    const extension = posix.extname(path).toLowerCase();
    const candidates = formats.filter((format) => format.extensions.includes(extension));
    if (candidates.length === 0) return undefined;
    const read = () => readContents(path, entry, candidates, decrypt);
    return reuse ? cached(path, entry.contentId(), read) : read();
  };
}

/** The first format that accepts the file reads it. */
async function readContents(
  path: string,
  entry: SourceFile,
  formats: readonly FileFormat[],
  decrypt: Decrypt | undefined,
): Promise<FileContents | undefined> {
  const file = await readText(path, entry);
  if ("rule" in file) return failedContents([file]);
  for (const format of formats) {
    const contents = format.read(file);
    if (!contents) continue;
    // The file is first read without decrypting, so that other tools' encrypted files are never decrypted.
    if (decrypt && contents.documents.some(({ encryption }) => encryption)) {
      const plaintexts = await decrypt(file);
      return format.read({ ...file, plaintexts });
    }
    return contents;
  }
  return undefined;
}

function unreadable(path: string, message: string): Finding {
  return finding(READING.unreadable, { at: startOf(path), message });
}

/** Decodes a file as UTF-8, or as UTF-16 if its byte order mark says so. It returns a finding if it gets no content. */
export async function readText(path: string, entry: SourceFile | Unreadable): Promise<TextFile | Finding> {
  if (entry.type === "unreadable") return unreadable(path, entry.cause);
  return decodeText(path, await entry.read());
}

export function decodeText(path: string, bytes: Uint8Array | undefined): TextFile | Finding {
  if (bytes === undefined) {
    return finding(READING.limit, { at: startOf(path), message: `the file is over ${MAX_FILE_MIB} MiB` });
  }
  const text = legacyHookDecode(bytes, "utf-8");
  if (text.startsWith(LFS_POINTER_START)) return unreadable(path, "the file is a Git LFS pointer");
  const undecodable = encodingFinding(path, bytes, text);
  const hasByteOrderMark = getBOMEncoding(bytes) !== null;
  return { path, text, undecodable, hasByteOrderMark };
}

function encodingFinding(path: string, bytes: Uint8Array, text: string): Finding | undefined {
  // In valid UTF-8, a replacement character is one that the author wrote.
  const start = text.search(isUtf8(bytes) ? NUL : NUL_OR_REPLACEMENT);
  if (start < 0) return undefined;
  const locate = createLocator(path, text);
  const at = locate({ start, end: start }, "nothing");
  return finding(READING.encoding, { at, message: "the file has bytes that are not valid UTF-8 text" });
}
