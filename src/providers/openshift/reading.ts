// Recognizes an install-config, and reads its keys as the installer does.

import { posix } from "node:path";
import bundle from "../../../schemas/openshift.json" with { type: "json" };
import { isObject, type Json, type JsonObject, objectAt, type Path, valueAt } from "../../lib/json.ts";
import type { Document, UntypedDocument } from "../../model/document.ts";
import type { Schema } from "../../validate/schema.ts";
import { CONFIG_KEY, INSTALL_CONFIG_TYPE, PREFIX } from "./kinds.ts";

const TELLING_KEYS = ["basedomain", "platform", "pullsecret", "controlplane", "compute"];
const DEFINITIONS = bundle.$defs as Record<string, Schema>;

export interface Stray {
  /** As written. */
  path: Path;
  known: readonly string[];
  /** It is a known key, given a second time in another letter case. */
  isRepeat: boolean;
}

/** An install-config as the installer reads it: keys in any letter case, and empty values as absent. */
export interface Reading {
  written: JsonObject;
  /** With the schema's keys, and no others. */
  fields: JsonObject;
  strays: readonly Stray[];
  /** From a path in `fields` to the one in `written`. */
  spell(path: Path): Path;
}

export type InstallConfigDocument = Document & { reading: Reading };

/** It is no Kubernetes object, so it gets a type, and the name and namespace of its ClusterDeployment. */
export function recognize(document: UntypedDocument): InstallConfigDocument[] | undefined {
  if (!isInstallConfig(document)) return undefined;
  const reading = readInstallConfig(document.value);
  const name = (metadataText(reading.fields, "name") ?? "unnamed").replaceAll(".", "-");
  const namespace = metadataText(reading.fields, "annotations", `${PREFIX}namespace`) ?? name;
  return [
    {
      ...document,
      value: { ...reading.fields, ...INSTALL_CONFIG_TYPE, metadata: { name, namespace } },
      sensitive: true,
      reading,
      locate: (path, part) => document.locate(reading.spell(path), part),
      sourceText: (path) => document.sourceText?.(reading.spell(path)) ?? "",
    },
  ];
}

function isInstallConfig({ file, value }: UntypedDocument): boolean {
  if (value.kind !== undefined && value.kind !== INSTALL_CONFIG_TYPE.kind) return false;
  const keys = Object.keys(value).map((key) => key.toLowerCase());
  const hasIdentity = keys.includes("apiversion") || keys.includes("metadata");
  return (
    posix.basename(file) === CONFIG_KEY || (hasIdentity && keys.filter((key) => TELLING_KEYS.includes(key)).length >= 2)
  );
}

export function readInstallConfig(written: JsonObject): Reading {
  const strays: Stray[] = [];

  function read(reference: Schema | undefined, value: Json, path: Path): Json {
    const schema = reference?.$ref ? DEFINITIONS[posix.basename(reference.$ref)] : reference;
    if (Array.isArray(value)) return value.map((item, index) => read(schema?.items, item, [...path, index]));
    return isObject(value) && schema?.properties ? readMap(schema, value, path) : value;
  }

  function readMap({ properties = {}, additionalProperties }: Schema, map: JsonObject, path: Path): JsonObject {
    const known = Object.keys(properties);
    const fields = new Map<string, Json>();
    for (const [key, child] of Object.entries(map)) {
      const name = sameButForCase(key, known);
      const isRepeat = known.includes(name) && fields.has(name);
      if (isRepeat || (!known.includes(name) && additionalProperties === false))
        strays.push({ path: [...path, key], known, isRepeat });
      else if (child !== null && child !== "") fields.set(name, read(properties[name], child, [...path, key]));
    }
    return Object.fromEntries(fields);
  }

  function spell(path: Path): Path {
    const spelt: Path[number][] = [];
    for (const step of path)
      spelt.push(typeof step === "string" ? sameButForCase(step, Object.keys(objectAt(written, ...spelt))) : step);
    return spelt;
  }

  return { written, fields: read(DEFINITIONS.InstallConfig, written, []) as JsonObject, strays, spell };
}

/** The key as `keys` spell it, or else as it is. */
function sameButForCase(key: string, keys: readonly string[]): string {
  return keys.includes(key) ? key : (keys.find((each) => each.toLowerCase() === key.toLowerCase()) ?? key);
}

/** A list or a map there is the schema's to report, and names nothing. */
export function metadataText(fields: Json, ...path: readonly string[]): string | undefined {
  const value = valueAt(fields, "metadata", ...path);
  return value === undefined || typeof value === "object" ? undefined : String(value);
}
