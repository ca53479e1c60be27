// Reads CRDs and compiles their schemas.
// This needs ajv's compiler, RE2 and CEL, which are slow to load, so it is imported only when a target needs it.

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
import { type SchemaProblem, schemaProblems } from "./crd-problems.ts";
import { withRoundedIntegers } from "./defaults.ts";
import { createEmbeddedSchema } from "./embedded.ts";
import { convertSchema, resourceSchema } from "./openapi.ts";
import { SHAPE } from "./rules.ts";
import type { Schema } from "./schema.ts";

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

/** The kinds that one CRD or one file of pulled schemas defines, and what is wrong with their schemas. */
export interface SchemaSource {
  kinds: KindSchema[];
  findings: Finding[];
}

export interface CrdSupport {
  /** Reads a well-typed CRD. The result lists only the versions that it serves, but has findings for all of them. */
  read(crd: Manifest): SchemaSource;
  compile(schema: Schema): Compiled;
  celFindings(schema: Schema, subject: CelSubject): Finding[];
  embeddedSchema(openApi: Json): EmbeddedSchema;
}

/** This schema accepts any object. It takes the place of a schema that is missing or broken. */
export const ANY_OBJECT: Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

/** The API server reads a `pattern` as RE2, whose syntax differs from JavaScript's. */
function compileRe2(source: string) {
  const pattern = RE2JS.compile(source);
  // ajv caches compiled patterns by the result of `toString`.
  return { test: (text: string) => pattern.test(text), toString: () => source };
}

/** Lists every version of a CRD, whether it is served or not. */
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
  // ajv requires a `code` property on the function that compiles patterns.
  const regExp = Object.assign((source: string) => compileRe2(source), { code: "re2" });
  const embeddedSchemas = new Map<string, EmbeddedSchema>();

  function compile(schema: Schema): Compiled {
    const ajv = createAjv({ optimize: false, regExp });
    return { schema, validate: ajv.compile(schema) };
  }

  function problemsOf(openApi: Schema | undefined, path: Path): SchemaProblem[] {
    if (!openApi) return [{ path, message: "is required" }];
    return [...schemaProblems(cel, openApi, path)];
  }

  function read({ object, document }: Manifest): SchemaSource {
    const kinds: KindSchema[] = [];
    const findings: Finding[] = [];
    for (const [index, { type, openApi, served }] of versionsOf(object).entries()) {
      const root: Path = ["spec", "versions", index, "schema", "openAPIV3Schema"];
      const problems = problemsOf(openApi, root);
      for (const { path, message } of problems) {
        // The message names the field from `openAPIV3Schema` on.
        const field = formatPath(path.slice(root.length - 1));
        findings.push(finding(SHAPE.invalidCrd, { at: document.locate(path), message: `${field} ${message}` }));
      }
      if (!served) continue;
      // A broken schema is reported once, on the CRD. The objects of that kind then get no findings from it.
      const usable = openApi && problems.length === 0 ? openApi : ANY_OBJECT;
      kinds.push({ ...type, origin: "crd", compiled: lazy(() => compile(resourceSchema(usable))) });
    }
    return { kinds, findings };
  }

  function embeddedSchema(openApi: Json): EmbeddedSchema {
    const compileEmbedded = () => compile(convertSchema(withRoundedIntegers(openApi) as Schema));
    return remember(embeddedSchemas, canonicalJson(openApi), () => createEmbeddedSchema(cel, compileEmbedded));
  }

  return { read, compile, celFindings: (schema, subject) => celFindings(cel, schema, subject), embeddedSchema };
}
