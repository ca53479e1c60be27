// Loads the schemas that ship with fleetwright, and the validators that the build has compiled from them.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { lazy, remember } from "../lib/collections.ts";
import { runBuilt } from "../lib/io/bytecode.ts";
import type { ObjectType } from "../lib/kube/object.ts";
import type { ServedKind } from "../model/backend.ts";
import { FORMATS } from "./formats.ts";
import { BUILT_IN_SCHEMAS, type Schema, type Validator } from "./schema.ts";

export const OBJECT_META = "meta.v1.ObjectMeta";

/** A schema whose references are linked, and the function that checks a value against it. */
export interface Compiled {
  schema: Schema;
  validate: Validator;
}

/** A kind in one version. Its schema is loaded on first use. */
export interface KindSchema extends ObjectType, ServedKind {
  origin: "built-in" | "provider" | "crd";
  /**
   * An object that names no namespace gets one only from a target that serves its kind, as if it had no schema.
   * Inventories, approvals and the files of a directory target hold the ids that result from that.
   */
  leavesNamespaceToTarget?: boolean;
  compiled(): Compiled;
}

/** A file under `schemas/`. A definition that is a kind says so in `x-fleetwright-kind`. */
export interface Bundle {
  $defs: Record<string, Schema & { "x-fleetwright-kind"?: ObjectType & ServedKind }>;
}

export interface BundledSchemas {
  kinds: readonly KindSchema[];
  /** Loads one definition of a schema file or, without a name, the file's root schema. */
  load(file: string, name?: string): Compiled;
}

type KindsByDefinition = Record<string, ObjectType & ServedKind>;

/** What the build writes for each compiled schema. */
interface ValidatorModule {
  create(formats: unknown): Validator;
}

/** Returns where the build puts a compiled schema, relative to the package's root. */
export function validatorPath(file: string, name = "root"): string {
  return join("dist", "validators", file.replace(/\.json$/, ""), `${name}.js`);
}

/** Returns where the build lists a schema file's kinds, so that a run parses only the schemas that it uses. */
export function kindsPath(file: string): string {
  return join("dist", "validators", file);
}

export function openBundledSchemas(packageRoot: string, files: readonly string[]): BundledSchemas {
  const bundles = new Map<string, Bundle & Schema>();
  const readBundle = (file: string): Bundle & Schema =>
    remember(bundles, file, () => JSON.parse(readFileSync(join(packageRoot, "schemas", file), "utf8")));
  const link = createLinker(readBundle);

  function load(file: string, name?: string): Compiled {
    const { create } = runBuilt(join(packageRoot, validatorPath(file, name))) as ValidatorModule;
    const root = name ? { $ref: `#/$defs/${name}` } : readBundle(file);
    return { schema: link(file, root), validate: create(FORMATS) };
  }

  const kinds: KindSchema[] = [];
  for (const file of files) {
    const origin = file === BUILT_IN_SCHEMAS ? "built-in" : "provider";
    const listed: KindsByDefinition = JSON.parse(readFileSync(join(packageRoot, kindsPath(file)), "utf8"));
    for (const [name, kind] of Object.entries(listed)) {
      kinds.push({ ...kind, origin, compiled: lazy(() => load(file, name)) });
    }
  }
  return { kinds, load };
}

/**
 * Returns a function that replaces each `$ref` in a schema by the definition that it points to. It changes the schema
 * in place. Code that walks a linked schema need not handle references, but it may meet a cycle.
 */
export function createLinker(readBundle: (file: string) => Bundle): (file: string, schema: Schema) => Schema {
  const linked = new WeakSet<Schema>();

  function link(file: string, schema: Schema): Schema {
    if (schema.$ref) {
      const [namedFile, name = ""] = schema.$ref.split("#/$defs/");
      const targetFile = namedFile || file;
      return link(targetFile, readBundle(targetFile).$defs[name] ?? {});
    }
    if (linked.has(schema)) return schema;
    linked.add(schema);
    const { items, additionalProperties, properties = {} } = schema;
    if (items) schema.items = link(file, items);
    if (typeof additionalProperties === "object") schema.additionalProperties = link(file, additionalProperties);
    for (const [key, child] of Object.entries(properties)) properties[key] = link(file, child);
    return schema;
  }

  return link;
}
