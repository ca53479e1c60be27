// Saves the parsed files of a folder from one `validate` to the next, and which of their objects have passed.

import type { DesiredFleet } from "../../desired/fleet.ts";
import type { Saved } from "../../desired/load.ts";
import { collect, lazy, NONE } from "../../lib/collections.ts";
import { findFields } from "../../lib/json-pointer.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { decodeText } from "../../manifest/files.ts";
import type { Document, FileContents, FileFormat } from "../../model/document.ts";
import { startOf } from "../../model/finding.ts";
import type { SourceFile } from "../../model/snapshot.ts";
import type { Traits } from "../../model/traits.ts";
import { readNow } from "../../source/working-tree.ts";

export interface SavedFiles extends Saved {
  /** What to save for the next run. It has only the files that this load has read. */
  textAfter(desired: DesiredFleet, traits: Traits): string;
}

/** One line of the saved text. Each document has the id with which it has passed, or null. */
type Entry = [path: string, stamp: string, passedAs: (string | null)[], values: Document["value"][]];

const MANIFEST_FILE = /\.(?:ya?ml|json)$/i;
/** A document with any other field has more to it than its value. */
const PLAIN_FIELDS = ["file", "value", "sensitive", "locate", "sourceText"];
/** Far wider than what reports mask: a file that is left out by mistake only costs time. */
const MAY_BE_SECRET =
  /pass|pwd|psk|secret|token|key|credential|authoriz|bearer|user_?data|last-applied|ENC\[|-----BEGIN|:\/\/[^\s/]*@/i;
/** Matches the names of common fields that only refer to a secret, or that have nothing to do with one. */
const HARMLESS_FIELDS =
  /"(?:secretName|secretRef|(?:secret|configMap)KeyRef|imagePullSecrets|topologyKey|automountServiceAccountToken)":|"key":(?="[\w./-]*","(?:name|operator|effect|path)":)/g;

/** `open` gives a file's stamp, and must be called before the file is used. */
export function openSavedFiles(folder: string, text: string, open: (path: string) => string | undefined): SavedFiles {
  const saved = new Map<string, { line: string; entry: Entry }>();
  for (const line of text ? text.split("\n") : []) {
    const entry: Entry = JSON.parse(line);
    saved.set(entry[0], { line, entry });
  }
  const passed = new Map<Document, string>();
  const keptLines = new Map<string, string>();
  const readAfresh = new Map<string, FileContents>();

  function restore([path, , ids, values]: Entry, file: SourceFile, parse: FileFormat["read"]): FileContents {
    // Only a finding needs to know where a field is written.
    const written = lazy(() => {
      const decoded = decodeText(path, readNow(folder, file));
      return "rule" in decoded ? undefined : parse(decoded)?.documents;
    });
    const documents = values.map((value, index) => {
      const document: Document = {
        file: path,
        value,
        sensitive: false,
        locate: (field, part) => written()?.[index]?.locate(field, part) ?? startOf(path),
        sourceText: (field) => written()?.[index]?.sourceText?.(field) ?? "",
      };
      const id = ids[index];
      if (id) passed.set(document, id);
      return document;
    });
    return { documents, findings: NONE, partial: false, isProvisional: false };
  }

  return {
    passedAs: (document) => passed.get(document),
    reader: (read, parse) => async (path, file) => {
      const known = saved.get(path);
      if (known && file.type === "file" && known.entry[1] === open(path)) {
        keptLines.set(path, known.line);
        return restore(known.entry, file, parse);
      }
      const contents = await read(path, file);
      if (contents && MANIFEST_FILE.test(path)) readAfresh.set(path, contents);
      return contents;
    },
    textAfter({ targets, catalog = [] }, traits) {
      const manifests = collect([...targets.values(), ...catalog], (target) => target.passed());
      const fresh = manifests.filter(({ file }) => readAfresh.has(file));
      const ids = new Map(fresh.map(({ document, id }) => [document, id]));
      const lines = [...keptLines.values()];
      for (const [path, contents] of readAfresh) {
        const stamp = open(path);
        const line = stamp && isSavable(contents, traits) && lineFor(path, stamp, contents.documents, ids);
        if (line) lines.push(line);
      }
      return lines.join("\n");
    },
  };
}

function isSavable({ documents, findings, partial, isProvisional }: FileContents, traits: Traits): boolean {
  function isPlain(document: Document): boolean {
    const object = document.value as KubeObject;
    if (document.sensitive || Object.keys(document).some((field) => !PLAIN_FIELDS.includes(field))) return false;
    return findFields(object, traits.secretFields({ object })).length === 0;
  }
  return findings.length === 0 && !partial && !isProvisional && documents.every(isPlain);
}

/** Undefined if the values may hold a secret, or if JSON cannot express them. */
function lineFor(
  path: string,
  stamp: string,
  documents: readonly Document[],
  ids: ReadonlyMap<Document, string>,
): string | undefined {
  let values: string;
  try {
    values = JSON.stringify(documents.map(({ value }) => value));
  } catch {
    // It has a 64-bit integer.
    return undefined;
  }
  if (MAY_BE_SECRET.test(values.replace(HARMLESS_FIELDS, ""))) return undefined;
  const passedAs = documents.map((document) => ids.get(document) ?? null);
  return `[${JSON.stringify(path)},${JSON.stringify(stamp)},${JSON.stringify(passedAs)},${values}]`;
}
