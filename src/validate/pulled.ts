// The files that `schemas pull` saves: `kubernetes.json` for a cluster's own kinds, and `<group>.json` for its CRDs.

import { posix } from "node:path";
import { groupBy, lazy } from "../lib/collections.ts";
import { messageOf, OperationalError } from "../lib/errors.ts";
import type { JsonObject } from "../lib/json.ts";
import { isObject, parseJson, stringAt, valueAt } from "../lib/json.ts";
import type { KubeObject, ObjectType } from "../lib/kube/object.ts";
import type { PublishedKind } from "./built-in.ts";
import { bundleFromOpenApi, selectedBy } from "./built-in.ts";
import type { Bundle, Compiled, KindSchema } from "./bundled.ts";
import { BUILT_IN_SCHEMAS, createLinker } from "./bundled.ts";
import { ANYTHING, versionsOf } from "./crds.ts";
import { resourceSchema } from "./openapi.ts";
import type { Schema } from "./schema.ts";

export interface Published {
  version: string | undefined;
  crds: readonly KubeObject[];
  components: JsonObject;
  kinds: readonly PublishedKind[];
}

/** By file name. One definition a line keeps a file small and its diffs readable. */
export function pulledFiles({ version, crds, components, kinds }: Published): Map<string, string> {
  const files = new Map([[BUILT_IN_SCHEMAS, bundleFromOpenApi(components as Record<string, Schema>, kinds)]]);
  for (const [group, own] of groupBy(crds, (crd) => stringAt(crd, "spec", "group"))) {
    const served = own.flatMap(versionsOf).filter((each) => each.served);
    const allOf = served.map(({ type }) => selectedBy(type, { $ref: `#/$defs/${definitionName(type)}` }));
    const $defs = Object.fromEntries(
      served.map(({ type, openApi }) => [
        definitionName(type),
        { "x-fleetwright-kind": type, ...resourceSchema(openApi ?? ANYTHING) },
      ]),
    );
    files.set(`${group}.json`, {
      $schema: "http://json-schema.org/draft-07/schema#",
      title: `The kinds of ${group}`,
      allOf,
      $defs,
    });
  }
  const description = `Generated from the OpenAPI of Kubernetes ${version} (Apache-2.0).`;
  return new Map(
    [...files].map(([name, { $defs, allOf, ...head }]) => {
      const lines = [
        `${JSON.stringify({ ...head, ...(name === BUILT_IN_SCHEMAS && { description }) }).slice(0, -1)},`,
        `"allOf":[\n${(allOf as Schema[]).map((each) => JSON.stringify(each)).join(",\n")}\n],`,
        `"$defs":{\n${Object.keys($defs)
          .sort()
          .map((key) => `${JSON.stringify(key)}:${JSON.stringify($defs[key])}`)
          .join(",\n")}\n}}\n`,
      ];
      return [name, lines.join("\n")];
    }),
  );
}

function definitionName({ apiVersion, kind }: ObjectType): string {
  return `${posix.basename(apiVersion)}.${kind}`;
}

/** Undefined if the text is not such a file. Its schemas are compiled on first use, and may then turn out to be broken. */
export function readPulled(
  name: string,
  text: string,
  compile: (schema: Schema) => Compiled,
): KindSchema[] | undefined {
  const bundle = parseJson(text);
  if (!isObject(valueAt(bundle, "$defs"))) return undefined;
  const { $defs } = bundle as unknown as Bundle;
  return Object.entries($defs).flatMap(([key, definition]): KindSchema[] => {
    const kind = definition?.["x-fleetwright-kind"];
    if (typeof kind?.apiVersion !== "string" || typeof kind.kind !== "string") return [];
    const compiled = lazy(() => {
      try {
        const { validate } = compile({ $ref: `#/$defs/${key}`, $defs });
        const copy = structuredClone({ $defs });
        return { validate, schema: createLinker(() => copy)("", { $ref: `#/$defs/${key}` }) };
      } catch (cause) {
        throw new OperationalError(
          `The pulled schema of ${kind.kind} in ${name} is broken: ${messageOf(cause)}. Run fleetwright schemas pull again.`,
          { cause },
        );
      }
    });
    return [{ ...kind, origin: name === BUILT_IN_SCHEMAS ? "built-in" : "crd", compiled }];
  });
}
