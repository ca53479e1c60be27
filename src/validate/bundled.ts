import { readFileSync } from "node:fs";
import { join } from "node:path";
import { lazy, remember } from "../lib/collections.ts";
import { runBuilt } from "../lib/io/bytecode.ts";
import type { ObjectType } from "../lib/kube/object.ts";
import type { ServedKind } from "../model/backend.ts";
import { FORMATS } from "./formats.ts";
import type { Schema, Validator } from "./schema.ts";

export const BUILT_IN_SCHEMAS = "kubernetes.json";
export const OBJECT_META = "meta.v1.ObjectMeta";

export interface Compiled {
  schema: Schema;
  validate: Validator;
}

/** A kind in one version. Its schema is loaded on first use. */
export interface KindSchema extends ObjectType, ServedKind {
  origin: "built-in" | "provider" | "crd";
  compiled(): Compiled;
}

/** A file under `schemas/`. A definition that is a kind says so in `x-fleetwright-kind`. */
export interface Bundle {
  $defs: Record<string, Schema & { "x-fleetwright-kind"?: ObjectType & ServedKind }>;
}

export interface BundledSchemas {
  kinds: readonly KindSchema[];
  /** One definition; without a name, the file's root. */
  load(file: string, name?: string): Compiled;
}

/** Where the build puts a compiled schema, from the package's root. */
export function validatorPath(file: string, name = "root"): string {
  return join("dist", "validators", file.replace(/\.json$/, ""), `${name}.js`);
}

export function openBundledSchemas(packageRoot: string, files: readonly string[]): BundledSchemas {
  const bundles = new Map<string, Bundle & Schema>();
  const bundle = (file: string): Bundle & Schema =>
    remember(bundles, file, () => JSON.parse(readFileSync(join(packageRoot, "schemas", file), "utf8")));
  const link = createLinker(bundle);

  function load(file: string, name?: string): Compiled {
    const { create } = runBuilt(join(packageRoot, validatorPath(file, name))) as {
      create(formats: unknown): Validator;
    };
    return { schema: link(file, name ? { $ref: `#/$defs/${name}` } : bundle(file)), validate: create(FORMATS) };
  }

  const kinds = files.flatMap((file) =>
    Object.entries(bundle(file).$defs).flatMap(([name, { "x-fleetwright-kind": kind }]): KindSchema[] => {
      const origin = file === BUILT_IN_SCHEMAS ? "built-in" : "provider";
      return kind ? [{ ...kind, origin, compiled: lazy(() => load(file, name)) }] : [];
    }),
  );
  return { kinds, load };
}

/** Replaces references by what they point to, in place, so that walks need not know of them. */
export function createLinker(bundle: (file: string) => Bundle): (file: string, schema: Schema) => Schema {
  const linked = new WeakSet<Schema>();

  function link(file: string, schema: Schema): Schema {
    if (schema.$ref) {
      const [other, name = ""] = schema.$ref.split("#/$defs/");
      return link(other || file, bundle(other || file).$defs[name] ?? {});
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
