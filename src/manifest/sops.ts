// Decrypts a file by running the sops program, with only the keys that the operator allows.

import { randomUUID } from "node:crypto";
import { parseAllDocuments } from "yaml";
import { runProgram, withFiles } from "../lib/io/exec.ts";
import type { Json, JsonObject } from "../lib/json.ts";
import { canonicalJson, listAt, objectAt, stringAt, valueAt } from "../lib/json.ts";
import { findFields } from "../lib/json-pointer.ts";
import type { TextFile } from "../model/document.ts";
import type { Plaintexts } from "../model/encryption.ts";
import { ciphertextPaths } from "./encrypted.ts";
import { readYamlFile, type YamlDocument } from "./yaml-file.ts";

export type Decrypt = (file: TextFile) => Promise<Plaintexts>;

export interface SopsOptions {
  /** The kinds of key that may be used. */
  kinds: readonly string[];
  env: NodeJS.ProcessEnv;
  /** This is called with each decrypted value, so that the value can be hidden in all output. */
  onSecret(secret: string): void;
}

export const SOPS_KEY_KINDS = ["age", "pgp", "kms", "gcp_kms", "azure_kv", "hc_vault"];
/** Matches the fields of the `sops` block that name no key. */
const SETTING_FIELD =
  /^(?:lastmodified|mac|version|shamir_threshold|mac_only_encrypted|(?:un)?encrypted_(?:suffix|regex|comment_regex))$/;
/** Matches the URL of a Key Vault in Azure's public, Chinese or US government cloud. */
const AZURE_VAULT_URL = /^https:\/\/[\w-]+\.vault\.(?:azure\.(?:net|cn)|usgovcloudapi\.net)\/?$/;
const TRAILING_SLASH = /\/$/;
const TIMEOUT_MS = 60_000;
const TAMPERED = "it was changed after it was encrypted. Edit it only with sops";
/** What we tell the user, by the exit code of sops. */
const FAILURES: Readonly<Record<string, string>> = {
  25: TAMPERED,
  51: TAMPERED,
  52: TAMPERED,
  128: "none of the operator's keys opens it. Add the operator's public key with sops updatekeys",
  missing: "the sops program is not installed",
  stopped: "sops did not finish in time",
};

/** The decryptor writes only ciphertext to disk. It never shows what sops prints, because that may quote the file. */
export function createDecryptor(options: SopsOptions): Decrypt {
  // Our own settings include tokens, which sops does not need.
  const env = Object.fromEntries(Object.entries(options.env).filter(([name]) => !name.startsWith("FLEETWRIGHT_")));
  return async (file) => {
    if (options.kinds.length === 0) return { failure: "no kind of key is enabled. Give --sops-keys" };
    const { documents } = readYamlFile(file);
    const metadata = allowedMetadata(objectAt(documents[0]?.value, "sops"), options);
    if (!metadata.mac) return { failure: "it has ciphertext, but no SOPS metadata" };
    if (!hasKey(metadata)) return { failure: `it has no key of an enabled kind (${options.kinds.join(", ")})` };

    const args = ["--config", "/dev/null", "--decrypt", "file.yaml"];
    const input = withSopsMetadata(file.text, metadata);
    const { code, stdout } = await withFiles([["file.yaml", input]], (cwd) =>
      runProgram("sops", args, { cwd, env, timeout: TIMEOUT_MS }),
    );
    if (code !== 0) return { failure: FAILURES[code] ?? `sops exited with ${code}. Try sops decrypt on it` };
    const decrypted = readYamlFile({ ...file, text: String(stdout) }).documents;
    if (decrypted.length !== documents.length) return { failure: "what sops made of it cannot be read" };
    return collectPlaintexts(documents, decrypted, options);
  };
}

/** Pairs each ciphertext with the value at the same place in the decrypted documents. */
function collectPlaintexts(
  encrypted: readonly YamlDocument[],
  decrypted: readonly YamlDocument[],
  options: SopsOptions,
): Map<string, Json> {
  const plaintexts = new Map<string, Json>();
  for (const [index, { value }] of encrypted.entries()) {
    for (const path of ciphertextPaths(value)) {
      const ciphertext = stringAt(value, ...path) ?? "";
      const plaintext = valueAt(decrypted[index]?.value, ...path) ?? null;
      options.onSecret(String(plaintext));
      // sops leaves ciphertext unchanged if it stands in a part that the file declares as not encrypted.
      if (plaintext !== ciphertext) plaintexts.set(ciphertext, plaintext);
    }
  }
  return plaintexts;
}

/**
 * Returns the `sops` block with only the allowed keys. The keys in a file decide which hosts sops calls with the
 * operator's credentials, so the author of the file must not be free to choose them.
 */
function allowedMetadata(metadata: JsonObject, options: SopsOptions): JsonObject {
  const settings = Object.fromEntries(Object.entries(metadata).filter(([field]) => SETTING_FIELD.test(field)));
  const groups = listAt(metadata, "key_groups");
  if (groups.length === 0) return { ...settings, ...allowedKeys(metadata, options) };
  return { ...settings, key_groups: groups.map((group) => allowedKeys(group, options)) };
}

function allowedKeys(group: Json, { kinds, env }: SopsOptions): JsonObject {
  const keysOfKind = (kind: string) => listAt(group, kind).filter((key) => isOnAllowedHost(kind, key, env));
  return Object.fromEntries(kinds.map((kind) => [kind, keysOfKind(kind)]));
}

function isOnAllowedHost(kind: string, key: Json, env: NodeJS.ProcessEnv): boolean {
  if (kind === "hc_vault") {
    const named = stringAt(key, "vault_address")?.replace(TRAILING_SLASH, "");
    const allowed = (env.VAULT_ADDR ?? "").replace(TRAILING_SLASH, "");
    return named === allowed;
  }
  if (kind === "azure_kv") return AZURE_VAULT_URL.test(stringAt(key, "vault_url") ?? "");
  return true;
}

function hasKey(metadata: JsonObject): boolean {
  const keyPointers = SOPS_KEY_KINDS.flatMap((kind) => [`/${kind}/*`, `/key_groups/*/${kind}/*`]);
  return findFields(metadata, keyPointers).length > 0;
}

/** Replaces the `sops` block of each document. All other values keep their spelling, as the checksum depends on it. */
function withSopsMetadata(text: string, metadata: JsonObject): string {
  const placeholder = randomUUID();
  const placeholderWithQuotes = new RegExp(`"?${placeholder}"?`);
  // The failsafe schema reads every scalar as a string, and so writes it back as it was.
  const texts = parseAllDocuments(text, { schema: "failsafe" }).map((document) => {
    if (document.errors.length > 0 || !document.has("sops")) return "";
    document.set("sops", placeholder);
    const yaml = document.toString({ lineWidth: 0, directives: false });
    // JSON is valid YAML. The replacement is a function so that a "$" in it has no special effect.
    return yaml.replace(placeholderWithQuotes, () => canonicalJson(metadata));
  });
  return texts.join("---\n");
}
