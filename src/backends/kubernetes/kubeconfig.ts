// Merges kubeconfig files as kubectl does, and picks the cluster and the user of one context.

import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { parse, YAMLError } from "yaml";
import { codeOf, messageOf, OperationalError } from "../../lib/errors.ts";
import { isObject, type Json, type JsonObject, listAt, objectAt, stringAt } from "../../lib/json.ts";
import { quote, someOf } from "../../lib/text.ts";

/** Only the context in use is looked at, so the others may be half filled. */
export interface KubeContext {
  name: string;
  /** Both are as the file has them, but with absolute paths. */
  cluster: JsonObject;
  user: JsonObject;
}

const MOST_CONTEXTS_LISTED = 5;
/** Matches the codes of the operating system's errors, such as ENOENT and EACCES. */
const SYSTEM_ERROR_CODE = /^E[A-Z]+$/;
const PATH_FIELDS = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];

/** Where files repeat a name, the first one wins. Without `wanted`, it is the current context. */
export function readContext(files: readonly string[], wanted: string | undefined): KubeContext {
  const configs = files.map(readKubeconfig);
  const entriesOf = (list: string) => configs.flatMap((config) => listAt(config, list));
  const find = (list: string, name: string | undefined) =>
    entriesOf(list).find((entry) => stringAt(entry, "name") === name);

  const name = wanted ?? configs.map((config) => stringAt(config, "current-context")).find(Boolean) ?? "";
  const context = find("contexts", name);
  if (!context) {
    const missing = name ? `context ${quote(name)}` : "current context";
    const names = entriesOf("contexts").flatMap((entry) => stringAt(entry, "name") ?? []);
    const known = someOf(names, MOST_CONTEXTS_LISTED) || "none";
    throw new OperationalError(`The kubeconfig has no ${missing}. Its contexts: ${known}.`);
  }
  return {
    name,
    cluster: objectAt(find("clusters", stringAt(context, "context", "cluster")), "cluster"),
    user: objectAt(find("users", stringAt(context, "context", "user")), "user"),
  };
}

/** Each of hundreds of targets may name a context of one large file. The file is read each time, and parsed once. */
const lastRead = new Map<string, { text: string; config: Json }>();

function readKubeconfig(file: string): Json {
  try {
    const text = legacyHookDecode(readFileSync(file), "utf-8");
    const known = lastRead.get(file);
    if (known?.text === text) return known.config;
    const config: Json = parse(text, { logLevel: "error", uniqueKeys: false, merge: true }) ?? {};
    if (!isObject(config)) throw new Error("it is no map");
    for (const entry of listAt(config, "clusters")) makePathsAbsolute(objectAt(entry, "cluster"), dirname(file));
    for (const entry of listAt(config, "users")) makePathsAbsolute(objectAt(entry, "user"), dirname(file));
    lastRead.set(file, { text, config });
    return config;
  } catch (cause) {
    // The message of a parser error quotes the file, which holds tokens. Only a file system error is safe to show.
    const isSystemError = SYSTEM_ERROR_CODE.test(String(codeOf(cause)));
    const place = cause instanceof YAMLError && cause.linePos ? ` at line ${cause.linePos[0].line}` : "";
    const reason = isSystemError ? messageOf(cause) : `it is not a valid kubeconfig${place}`;
    throw new OperationalError(`Cannot read the kubeconfig ${file}: ${reason}.`, { cause });
  }
}

/** A path is relative to its kubeconfig. A plugin's bare name is looked up on PATH instead. */
function makePathsAbsolute(entry: JsonObject, folder: string): void {
  for (const field of PATH_FIELDS) {
    const path = stringAt(entry, field);
    if (path) entry[field] = resolve(folder, path);
  }
  const command = stringAt(entry, "exec", "command");
  if (command?.includes("/")) objectAt(entry, "exec").command = resolve(folder, command);
}
