import type { Json, Path } from "../lib/json.ts";
import { formatPath, objectAt, stringAt, valueAt } from "../lib/json.ts";
import { toPointer, withField } from "../lib/json-pointer.ts";
import type { Plaintexts } from "../model/encryption.ts";
import type { Finding } from "../model/finding.ts";
import { finding, isError } from "../model/finding.ts";
import { READING } from "./rules.ts";
import type { YamlDocument } from "./yaml-file.ts";

const CIPHERTEXT = /^ENC\[AES256_GCM,data:.*,type:(\w+)\]$/s;
/** For checking a file without its key. Text stays as its ciphertext. */
const STAND_INS: Readonly<Record<string, Json>> = { int: 0, float: 0, bool: false };
const IDENTITY = ["apiVersion", "kind", "metadata/name", "metadata/namespace"];

export function mayBeEncrypted(text: string): boolean {
  return text.includes("ENC[AES256_GCM,");
}

export function ciphertextPaths(value: Json, path: Path = []): Path[] {
  if (typeof value === "string") return CIPHERTEXT.test(value) ? [path] : [];
  const children = Array.isArray(value) ? [...value.entries()] : Object.entries(objectAt(value));
  return children.flatMap(([key, child]) =>
    path.length === 0 && key === "sops" ? [] : ciphertextPaths(child, [...path, key]),
  );
}

/** The document with its plaintexts, or with stand-ins. It counts as encrypted even if its `sops` block is gone. */
export function opened(document: YamlDocument, plaintexts: Plaintexts | undefined): YamlDocument | Finding {
  const paths = ciphertextPaths(document.value);
  if (paths.length === 0 && valueAt(document.value, "sops", "mac") === undefined) return document;
  const hidden = paths.find((path) => IDENTITY.includes(path.join("/")));
  if (hidden && valueAt(document.value, "kind") !== undefined && valueAt(document.value, "metadata") !== undefined)
    return finding(READING.encrypted, {
      at: document.locate(hidden, "key"),
      message: `${formatPath(hidden)} is encrypted, so the object cannot be told without a key`,
    });

  const known = plaintexts && "get" in plaintexts ? plaintexts : undefined;
  const ciphertexts = paths.map((path) => stringAt(document.value, ...path) ?? "");
  const isDecrypted = known !== undefined && ciphertexts.every((text) => known.has(text));
  const values = ciphertexts.map((text) =>
    isDecrypted ? (known.get(text) ?? null) : (STAND_INS[CIPHERTEXT.exec(text)?.[1] ?? ""] ?? text),
  );
  const failure =
    plaintexts && !isDecrypted
      ? "failure" in plaintexts
        ? plaintexts.failure
        : "it has ciphertext that no SOPS metadata covers"
      : undefined;
  const pointers = new Set(paths.map(toPointer));
  const encrypted = isDecrypted ? "plaintext" : "ciphertext";
  return {
    file: document.file,
    value: paths.reduce(
      (result, path, index) => withField(result, path, values[index]),
      withField(document.value, ["sops"], undefined),
    ),
    sensitive: true,
    encryption: { values, isDecrypted, failure },
    locate: (path, part) => ({ ...document.locate(path, part), ...(pointers.has(toPointer(path)) && { encrypted }) }),
  };
}

/** Rules cannot judge ciphertext but by its type, and must not quote what has been decrypted. */
export function withoutEncryptedValues(findings: readonly Finding[]): Finding[] {
  return findings.flatMap((found) => {
    if (!found.encrypted || found.rule === "schema/type" || found.rule === "schema/unknown-field") return found;
    return found.encrypted === "plaintext" && isError(found)
      ? {
          ...found,
          message: "the encrypted value here breaks this rule",
          fix: `See fleetwright explain ${found.rule}.`,
        }
      : [];
  });
}
