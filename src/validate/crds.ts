import type { CodeOptions } from "ajv";
import { RE2JS } from "re2js";
import { lazy, remember } from "../lib/collections.ts";
import { canonicalJson, formatPath, type Json, type Path } from "../lib/json.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import { apiVersionOf } from "../lib/kube/object.ts";
import { type Manifest, specOf } from "../model/document.ts";
import { type Finding, finding } from "../model/finding.ts";
import type { EmbeddedSchema } from "../model/provider.ts";
import { createAjv } from "./ajv.ts";
import type { Compiled, KindSchema } from "./bundled.ts";
import { createCel } from "./cel.ts";
import { type CelSubject, celFindings } from "./cel-findings.ts";
import { schemaFaults } from "./crd-problems.ts";
import { withRoundedIntegers } from "./defaults.ts";
import { embeddedSchema } from "./embedded.ts";
import { convertSchema, resourceSchema } from "./openapi.ts";
import { SHAPE } from "./rules.ts";
import type { Schema } from "./schema.ts";

// Everything that only repositories with CRDs need: ajv's compiler, RE2 and CEL. It is imported on demand.

interface CrdSpec {
  group: string;
  scope: string;
  names: { kind: string };
  versions: {
    name: string;
    served: boolean;
    schema?: { openAPIV3Schema?: Schema };
    subresources?: { status?: object };
  }[];
}

export interface CrdSupport {
  /** The kinds that a sound CRD serves, and what is wrong with their schemas. */
  read(crd: Manifest): { kinds: KindSchema[]; findings: Finding[] };
  compile(schema: Schema): Compiled;
  celFindings(schema: Schema, subject: CelSubject): Finding[];
  embeddedSchema(openApi: Json): EmbeddedSchema;
}

export const ANYTHING: Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

function re2(source: string) {
  const pattern = RE2JS.compile(source);
  // ajv keys its compiled patterns by their text.
  return { test: (text: string) => pattern.test(text), toString: () => source };
}

export function versionsOf(crd: KubeObject) {
  const { group, names, scope, versions } = specOf<CrdSpec>(withRoundedIntegers(crd) as KubeObject);
  return versions.map(({ name, served, schema, subresources }) => ({
    type: {
      apiVersion: apiVersionOf(group, name),
      kind: names.kind,
      namespaced: scope !== "Cluster",
      hasStatus: subresources?.status !== undefined,
    },
    openApi: schema?.openAPIV3Schema,
    served,
  }));
}

export function createCrdSupport(): CrdSupport {
  const cel = createCel();
  const regExp: CodeOptions["regExp"] = Object.assign((source: string) => re2(source), { code: "re2" });
  const compile = (schema: Schema) => ({ schema, validate: createAjv({ optimize: false, regExp }).compile(schema) });
  const embedded = new Map<string, EmbeddedSchema>();

  function read({ object, document }: Manifest) {
    const findings: Finding[] = [];
    const kinds = versionsOf(object).flatMap(({ type, openApi, served }, index): KindSchema[] => {
      const root: Path = ["spec", "versions", index, "schema", "openAPIV3Schema"];
      const faults = openApi ? [...schemaFaults(cel, openApi, root)] : [[root, "is required"] as const];
      for (const [path, fault] of faults) {
        const field = formatPath(path.slice(root.length - 1));
        findings.push(finding(SHAPE.invalidCrd, { at: document.locate(path), message: `${field} ${fault}` }));
      }
      const kind: KindSchema = {
        ...type,
        origin: "crd",
        // The fault is in the CRD, so its objects get no findings of their own.
        compiled: lazy(() => compile(resourceSchema(openApi && faults.length === 0 ? openApi : ANYTHING))),
      };
      return served ? [kind] : [];
    });
    return { kinds, findings };
  }

  return {
    read,
    compile,
    celFindings: (schema, subject) => celFindings(cel, schema, subject),
    embeddedSchema: (openApi) =>
      remember(embedded, canonicalJson(openApi), () =>
        embeddedSchema(cel, () => compile(convertSchema(withRoundedIntegers(openApi) as Schema))),
      ),
  };
}
