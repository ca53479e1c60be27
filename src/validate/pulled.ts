// Writes and parses the files that `schemas pull` saves.
// `kubernetes.json` holds a cluster's built-in kinds, and each `<group>.json` holds the CRDs of one API group.

import { posix } from "node:path";
import { groupBy, lazy } from "../lib/collections.ts";
import { messageOf, OperationalError } from "../lib/errors.ts";
import type { JsonObject } from "../lib/json.ts";
import { isObject, parseJson, stringAt, valueAt } from "../lib/json.ts";
import type { KubeObject, ObjectType } from "../lib/kube/object.ts";
import type { PublishedKind } from "./built-in.ts";
import { bundleFromOpenApi, selectedBy } from "./built-in.ts";
import type { Bundle, Compiled, KindSchema } from "./bundled.ts";
import { createLinker } from "./bundled.ts";
import { ANY_OBJECT, versionsOf } from "./crds.ts";
import { resourceSchema } from "./openapi.ts";
import type { Schema } from "./schema.ts";
import { BUILT_IN_SCHEMAS } from "./schema.ts";

/** What a cluster says about the kinds that it serves. */
export interface Published {
  version: string | undefined;
  crds: readonly KubeObject[];
  components: JsonObject;
  kinds: readonly PublishedKind[];
}

type SchemaFile = Bundle & Schema;

/** Returns the text of each file, by its name. */
export function pulledFiles({ version, crds, components, kinds }: Published): Map<string, string> {
  const files = new Map([[BUILT_IN_SCHEMAS, bundleFromOpenApi(components as Record<string, Schema>, kinds)]]);
  for (const [group, crdsOfGroup] of groupBy(crds, (crd) => stringAt(crd, "spec", "group"))) {
    files.set(`${group}.json`, bundleFromCrds(group, crdsOfGroup));
  }
  const description = `Generated from the OpenAPI of Kubernetes ${version} (Apache-2.0).`;
  const texts = new Map<string, string>();
  for (const [name, file] of files) {
    texts.set(name, formatFile(name === BUILT_IN_SCHEMAS ? { ...file, description } : file));
  }
  return texts;
}

function bundleFromCrds(group: string | undefined, crds: readonly KubeObject[]): SchemaFile {
  const allOf: Schema[] = [];
  const $defs: Bundle["$defs"] = {};
  for (const { type, openApi, served } of crds.flatMap(versionsOf)) {
    if (!served) continue;
    const name = definitionName(type);
    allOf.push(selectedBy(type, { $ref: `#/$defs/${name}` }));
    $defs[name] = { "x-fleetwright-kind": type, ...resourceSchema(openApi ?? ANY_OBJECT) };
  }
  return { $schema: "http://json-schema.org/draft-07/schema#", title: `The kinds of ${group}`, allOf, $defs };
}

/** Returns a name such as `v1beta1.Cluster`. */
function definitionName({ apiVersion, kind }: ObjectType): string {
  const version = posix.basename(apiVersion);
  return `${version}.${kind}`;
}

/** Writes JSON with one definition on each line, which keeps the file small and its diffs readable. */
function formatFile({ $defs, allOf, ...head }: SchemaFile): string {
  const headWithoutClosingBrace = JSON.stringify(head).slice(0, -1);
  const selectors = (allOf as Schema[]).map((selector) => JSON.stringify(selector));
  const names = Object.keys($defs).sort();
  const definitions = names.map((name) => `${JSON.stringify(name)}:${JSON.stringify($defs[name])}`);
  const lines = [
    `${headWithoutClosingBrace},`,
    '"allOf":[',
    selectors.join(",\n"),
    "],",
    '"$defs":{',
    definitions.join(",\n"),
    "}}",
  ];
  return `${lines.join("\n")}\n`;
}

/**
 * Returns the kinds in a file of pulled schemas, or undefined if the text is not such a file.
 * Each schema is compiled on its first use. If it turns out to be broken, that throws an OperationalError.
 */
export function parsePulledFile(
  fileName: string,
  text: string,
  compile: (schema: Schema) => Compiled,
): KindSchema[] | undefined {
  const bundle = parseJson(text);
  if (!isObject(valueAt(bundle, "$defs"))) return undefined;
  const { $defs } = bundle as unknown as Bundle;

  function compileDefinition(name: string, kind: string): Compiled {
    try {
      const $ref = `#/$defs/${name}`;
      const { validate } = compile({ $ref, $defs });
      // Linking changes a schema in place, and ajv needs the original for the file's other kinds.
      const copy = structuredClone({ $defs });
      const link = createLinker(() => copy);
      return { validate, schema: link("", { $ref }) };
    } catch (cause) {
      const problem = `The pulled schema of ${kind} in ${fileName} is broken: ${messageOf(cause)}`;
      throw new OperationalError(`${problem}. Run fleetwright schemas pull again.`, { cause });
    }
  }

  const origin = fileName === BUILT_IN_SCHEMAS ? "built-in" : "crd";
  const kinds: KindSchema[] = [];
  for (const [name, definition] of Object.entries($defs)) {
    const type = definition?.["x-fleetwright-kind"];
    if (typeof type?.apiVersion !== "string" || typeof type.kind !== "string") continue;
    kinds.push({ ...type, origin, compiled: lazy(() => compileDefinition(name, type.kind)) });
  }
  return kinds;
}
