// Makes documents that SOPS has encrypted ready to be checked, with or without the key.

import type { Json, Path } from "../lib/json.ts";
import { childrenOf, formatPath, stringAt, valueAt } from "../lib/json.ts";
import { toPointer, withField } from "../lib/json-pointer.ts";
import type { Encryption, Plaintexts } from "../model/encryption.ts";
import type { Finding } from "../model/finding.ts";
import { finding, isError } from "../model/finding.ts";
import { READING } from "./rules.ts";
import type { YamlDocument } from "./yaml-file.ts";

/** Matches a value that SOPS has encrypted, and captures the type of its plaintext. */
const CIPHERTEXT = /^ENC\[AES256_GCM,data:.*,type:(\w+)\]$/s;
/** Without the key, these take the place of encrypted values so that types can be checked. A string needs none. */
const STAND_INS = new Map<string, Json>(Object.entries({ int: 0, float: 0, bool: false }));
const IDENTITY_FIELDS = ["apiVersion", "kind", "metadata/name", "metadata/namespace"];
/** The findings of these rules depend only on a field's name or type, so they also hold for an encrypted value. */
const RULES_ON_SHAPE = ["schema/type", "schema/unknown-field"];

/** This is a quick test on a file's text. If it is false, the file has no encrypted value. */
export function mayBeEncrypted(text: string): boolean {
  return text.includes("ENC[AES256_GCM,");
}

/** Returns the path of each encrypted value, except for those in SOPS's own `sops` block. */
export function ciphertextPaths(value: Json, path: Path = []): Path[] {
  if (typeof value === "string") return CIPHERTEXT.test(value) ? [path] : [];
  const found: Path[] = [];
  for (const [key, child] of childrenOf(value)) {
    const isSopsBlock = path.length === 0 && key === "sops";
    if (isSopsBlock) continue;
    for (const inner of ciphertextPaths(child, [...path, key])) found.push(inner);
  }
  return found;
}

/**
 * Removes the `sops` block, and replaces each encrypted value by its plaintext or, without the key, by a stand-in.
 * A document with ciphertext counts as encrypted even if someone has removed its `sops` block.
 */
export function resolveCiphertext(document: YamlDocument, plaintexts: Plaintexts | undefined): YamlDocument | Finding {
  const paths = ciphertextPaths(document.value);
  const hasSopsBlock = valueAt(document.value, "sops", "mac") !== undefined;
  if (paths.length === 0 && !hasSopsBlock) return document;
  const unidentified = encryptedIdentity(document, paths);
  if (unidentified) return unidentified;

  const ciphertexts = paths.map((path) => stringAt(document.value, ...path) ?? "");
  const encryption = lookUpValues(ciphertexts, plaintexts);
  let value = withField(document.value, ["sops"], undefined);
  for (const [index, path] of paths.entries()) {
    value = withField(value, path, encryption.values[index]);
  }

  const encryptedPointers = new Set(paths.map(toPointer));
  const encrypted = encryption.isDecrypted ? "plaintext" : "ciphertext";
  return {
    file: document.file,
    source: document.source,
    value,
    sensitive: true,
    encryption,
    locate(path, part) {
      const location = document.locate(path, part);
      return encryptedPointers.has(toPointer(path)) ? { ...location, encrypted } : location;
    },
  };
}

/** Reports a Kubernetes object whose type or name is encrypted. */
function encryptedIdentity(document: YamlDocument, encryptedPaths: readonly Path[]): Finding | undefined {
  const path = encryptedPaths.find((each) => IDENTITY_FIELDS.includes(each.join("/")));
  const isKubeObject =
    valueAt(document.value, "kind") !== undefined && valueAt(document.value, "metadata") !== undefined;
  if (!path || !isKubeObject) return undefined;
  return finding(READING.encrypted, {
    at: document.locate(path, "key"),
    message: `${formatPath(path)} is encrypted, so the object cannot be told without a key`,
  });
}

/** Returns the plaintexts if every one of them is known, and otherwise a stand-in for every value. */
function lookUpValues(ciphertexts: readonly string[], plaintexts: Plaintexts | undefined): Encryption {
  const notDecrypted = (failure: string | undefined) => ({
    values: ciphertexts.map(standInFor),
    isDecrypted: false,
    failure,
  });
  if (!plaintexts) return notDecrypted(undefined);
  if ("failure" in plaintexts) return notDecrypted(plaintexts.failure);
  if (!ciphertexts.every((text) => plaintexts.has(text))) {
    return notDecrypted("it has ciphertext that no SOPS metadata covers");
  }
  const values = ciphertexts.map((text) => plaintexts.get(text) ?? null);
  return { values, isDecrypted: true, failure: undefined };
}

function standInFor(ciphertext: string): Json {
  const type = CIPHERTEXT.exec(ciphertext)?.[1] ?? "";
  return STAND_INS.get(type) ?? ciphertext;
}

/**
 * Filters the findings about encrypted values. One about ciphertext is dropped, because the rule did not see the real
 * value. One about plaintext may quote the secret, so an error gets a neutral message and a warning is dropped.
 */
export function withoutEncryptedValues(findings: readonly Finding[]): Finding[] {
  const kept: Finding[] = [];
  for (const found of findings) {
    if (!found.encrypted || RULES_ON_SHAPE.includes(found.rule)) {
      kept.push(found);
    } else if (found.encrypted === "plaintext" && isError(found)) {
      const message = "the value here breaks this rule, and is not shown because it is secret";
      kept.push({ ...found, message, fix: `See fleetwright explain ${found.rule}.` });
    }
  }
  return kept;
}
