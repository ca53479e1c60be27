import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import type { FileContents, FileFormat, TextFile } from "../model/document.ts";
import { type Finding, finding, type RuleInfo, startOf } from "../model/finding.ts";
import { MAX_FILE_BYTES, type SourceFile, type Unreadable } from "../model/snapshot.ts";
import { createContentCache } from "./content-cache.ts";
import { createLocator } from "./lines.ts";
import { READING } from "./rules.ts";
import type { Decrypt } from "./sops.ts";

/** Undefined for a file that holds nothing of ours. */
export type ReadFile = (path: string, entry: SourceFile | Unreadable) => Promise<FileContents | undefined>;

/** With `reuse`, a file is parsed again only when its content changes. */
export function createFileReader(
  formats: readonly FileFormat[],
  reuse: boolean,
  decrypt: Decrypt | undefined,
): ReadFile {
  const parsed = createContentCache<FileContents | undefined>((contents) => !contents?.isProvisional);
  return async (path, entry) => {
    if (entry.type === "unreadable") return refused(READING.unreadable, path, entry.cause);
    const extension = posix.extname(path).toLowerCase();
    const candidates = formats.filter((format) => format.extensions.includes(extension));
    if (candidates.length === 0) return undefined;
    const read = () => readContents(path, entry, candidates, decrypt);
    return reuse ? parsed(path, entry.contentId(), read) : read();
  };
}

async function readContents(
  path: string,
  entry: SourceFile,
  formats: readonly FileFormat[],
  decrypt: Decrypt | undefined,
) {
  const file = await readText(path, entry);
  if ("rule" in file) return { documents: [], findings: [file], partial: true };
  for (const format of formats) {
    const contents = format.read(file);
    // Only a file that holds objects is decrypted.
    if (decrypt && contents?.documents.some(({ encryption }) => encryption))
      return format.read({ ...file, plaintexts: await decrypt(file) });
    if (contents) return contents;
  }
  return undefined;
}

function refused(rule: RuleInfo, path: string, message: string): FileContents {
  return { documents: [], findings: [finding(rule, { at: startOf(path), message })], partial: true };
}

export async function readText(path: string, entry: SourceFile | Unreadable): Promise<TextFile | Finding> {
  if (entry.type === "unreadable") return finding(READING.unreadable, { at: startOf(path), message: entry.cause });
  const bytes = await entry.read();
  if (bytes === undefined) {
    return finding(READING.limit, { at: startOf(path), message: `the file is over ${MAX_FILE_BYTES >> 20} MiB` });
  }
  const text = legacyHookDecode(bytes, "utf-8");
  if (text.startsWith("version https://git-lfs.")) {
    return finding(READING.unreadable, { at: startOf(path), message: "the file is a Git LFS pointer" });
  }
  const start = text.search(isUtf8(bytes) ? /\0/ : /[\0\ufffd]/);
  const message = "the file has bytes that are not valid UTF-8 text";
  const undecodable =
    start < 0
      ? undefined
      : finding(READING.encoding, { at: createLocator(path, text)({ start, end: start }, "nothing"), message });
  return { path, text, undecodable, hasByteOrderMark: (bytes[0] ?? 0) >= 0xef };
}
