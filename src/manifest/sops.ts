import { randomUUID } from "node:crypto";
import { parseAllDocuments } from "yaml";
import { runProgram, withFiles } from "../lib/io/exec.ts";
import type { Json, JsonObject } from "../lib/json.ts";
import { canonicalJson, listAt, objectAt, stringAt, valueAt } from "../lib/json.ts";
import { findFields } from "../lib/json-pointer.ts";
import type { TextFile } from "../model/document.ts";
import type { Plaintexts } from "../model/encryption.ts";
import { ciphertextPaths } from "./encrypted.ts";
import { readYamlFile } from "./yaml-file.ts";

export type Decrypt = (file: TextFile) => Promise<Plaintexts>;

export interface SopsOptions {
  /** The kinds of key that may be used. */
  kinds: readonly string[];
  env: NodeJS.ProcessEnv;
  onSecret(secret: string): void;
}

export const SOPS_KEY_KINDS = ["age", "pgp", "kms", "gcp_kms", "azure_kv", "hc_vault"];
const SETTINGS =
  /^(?:lastmodified|mac|version|shamir_threshold|mac_only_encrypted|(?:un)?encrypted_(?:suffix|regex|comment_regex))$/;
const TIMEOUT_MS = 60_000;
const TAMPERED = "it was changed after it was encrypted. Edit it only with sops";
const FAILURES: Readonly<Record<string, string>> = {
  25: TAMPERED,
  51: TAMPERED,
  52: TAMPERED,
  128: "none of the operator's keys opens it. Add the operator's public key with sops updatekeys",
  missing: "the sops program is not installed",
  stopped: "sops did not finish in time",
};

/** Only ciphertext reaches the disk. What sops prints is never shown, as it may quote the file. */
export function createDecryptor(options: SopsOptions): Decrypt {
  const env = Object.fromEntries(Object.entries(options.env).filter(([name]) => !name.startsWith("FLEETWRIGHT_")));
  return async (file) => {
    if (options.kinds.length === 0) return { failure: "no kind of key is enabled. Give --sops-keys" };
    const { documents } = readYamlFile(file);
    const metadata = allowedMetadata(objectAt(documents[0]?.value, "sops"), options);
    if (!metadata.mac) return { failure: "it has ciphertext, but no SOPS metadata" };
    if (!hasKey(metadata)) return { failure: `it has no key of an enabled kind (${options.kinds.join(", ")})` };

    const args = ["--config", "/dev/null", "--decrypt", "file.yaml"];
    const { code, stdout } = await withFiles([["file.yaml", withMetadataOf(file.text, metadata)]], (cwd) =>
      runProgram("sops", args, { cwd, env, timeout: TIMEOUT_MS }),
    );
    if (code !== 0) return { failure: FAILURES[code] ?? `sops exited with ${code}. Try sops decrypt on it` };
    const clear = readYamlFile({ ...file, text: String(stdout) }).documents;
    if (clear.length !== documents.length) return { failure: "what sops made of it cannot be read" };
    const pairs = documents.flatMap(({ value }, index) =>
      ciphertextPaths(value).map(
        (path) => [stringAt(value, ...path) ?? "", valueAt(clear[index]?.value, ...path) ?? null] as const,
      ),
    );
    for (const [, value] of pairs) options.onSecret(String(value));
    // Ciphertext in a part that the file declares as clear comes back as it is.
    return new Map(pairs.filter(([text, value]) => text !== value));
  };
}

/** The file names its keys, and so the hosts that sops would call with the operator's credentials. */
function allowedMetadata(metadata: JsonObject, options: SopsOptions): JsonObject {
  const isOwnHost = (kind: string, key: Json) =>
    (kind !== "hc_vault" ||
      stringAt(key, "vault_address")?.replace(/\/$/, "") === (options.env.VAULT_ADDR ?? "").replace(/\/$/, "")) &&
    (kind !== "azure_kv" ||
      /^https:\/\/[\w-]+\.vault\.(?:azure\.(?:net|cn)|usgovcloudapi\.net)\/?$/.test(stringAt(key, "vault_url") ?? ""));
  const keysIn = (group: Json) =>
    Object.fromEntries(options.kinds.map((kind) => [kind, listAt(group, kind).filter((key) => isOwnHost(kind, key))]));
  const settings = Object.fromEntries(Object.entries(metadata).filter(([key]) => SETTINGS.test(key)));
  const groups = listAt(metadata, "key_groups");
  return { ...settings, ...(groups.length > 0 ? { key_groups: groups.map(keysIn) } : keysIn(metadata)) };
}

function hasKey(metadata: JsonObject): boolean {
  return (
    findFields(
      metadata,
      SOPS_KEY_KINDS.flatMap((kind) => [`/${kind}/*`, `/key_groups/*/${kind}/*`]),
    ).length > 0
  );
}

/** All else keeps its spelling, which the file's checksum depends on. JSON is YAML too. */
function withMetadataOf(text: string, metadata: JsonObject): string {
  const placeholder = randomUUID();
  const texts = parseAllDocuments(text, { schema: "failsafe" }).map((document) => {
    if (document.errors.length > 0 || !document.has("sops")) return "";
    document.set("sops", placeholder);
    return document
      .toString({ lineWidth: 0, directives: false })
      .replace(new RegExp(`"?${placeholder}"?`), () => canonicalJson(metadata));
  });
  return texts.join("---\n");
}
