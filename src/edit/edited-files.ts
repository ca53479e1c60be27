// Applies edits to the text of files, in memory. Line endings and a byte order mark stay as they are.

import { isUtf8 } from "node:buffer";
import { groupBy } from "../lib/collections.ts";
import { sha256 } from "../lib/digest.ts";
import { mayBeEncrypted } from "../manifest/encrypted.ts";
import type { Snapshot, SourceFile } from "../model/snapshot.ts";
import type { TextEdit } from "../model/text-edit.ts";

/** An edit cannot be made safely. Its message is one or more sentences, and nothing has been written. */
export class CannotEdit extends Error {}

/** By path, the new text. */
export type EditedFiles = ReadonlyMap<string, string>;

export async function textOf(path: string, snapshot: Snapshot): Promise<string> {
  const entry = snapshot.get(path);
  const bytes = entry?.type === "file" ? await entry.read() : undefined;
  if (!bytes || !isUtf8(bytes) || bytes.includes(0))
    throw new CannotEdit(`${path} is not UTF-8 text. Save it as UTF-8, or edit it by hand.`);
  return Buffer.from(bytes).toString();
}

export async function applyEdits(edits: readonly TextEdit[], snapshot: Snapshot): Promise<EditedFiles> {
  const distinct = new Map(edits.map((edit) => [edit.key, edit]));
  const files = new Map<string, string>();
  for (const [path, own] of groupBy(distinct.values(), ({ at }) => at.file)) {
    const text = await textOf(path, snapshot);
    // SOPS's checksum covers the plain values too, and nothing offline would show that it is broken.
    if (mayBeEncrypted(text))
      throw new CannotEdit(`${path} has encrypted values, so an edit would break its checksum. Edit it with sops.`);
    files.set(path, editedText(text, own));
  }
  return files;
}

function editedText(text: string, edits: readonly TextEdit[]): string {
  const mark = text.startsWith("\ufeff") ? "\ufeff" : "";
  const endings = text.match(/\r\n?|\n/g) ?? [];
  const lines = text.slice(mark.length).split(/\r\n?|\n/);
  for (const { at, apply } of edits.toSorted((a, b) => b.at.column - a.at.column)) {
    if (apply(lines)) continue;
    throw new CannotEdit(
      `${at.file}:${at.line} does not hold the value as plain text: an alias, a patch or a variable may set it. Edit it by hand.`,
    );
  }
  return mark + lines.map((line, index) => line.replaceAll("\n", endings[0] ?? "\n") + (endings[index] ?? "")).join("");
}

/** The snapshot as it would be with these files. A link shows the new text too. */
export function withEdits(snapshot: Snapshot, files: EditedFiles): Snapshot {
  const realPathOf = (path: string) => (snapshot.get(path) as SourceFile | undefined)?.realPath ?? path;
  const texts = new Map([...files].map(([path, text]) => [realPathOf(path), text]));
  const edited = new Map(snapshot);
  for (const path of new Set([...snapshot.keys(), ...files.keys()])) {
    const realPath = realPathOf(path);
    const text = texts.get(realPath);
    if (text !== undefined)
      edited.set(path, { type: "file", realPath, contentId: () => sha256(text), read: async () => Buffer.from(text) });
  }
  return edited;
}
