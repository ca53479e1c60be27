// Reads the fields of a GCPCluster, a GCPMachine or a template of one, and gives two spellings the same value.

import { memoized } from "../../lib/collections.ts";
import { isObject, type Json, mapChildren, type Path, valueAt } from "../../lib/json.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import type { Manifest } from "../../model/document.ts";
import type { Location } from "../../model/finding.ts";

/** The fields of an object, or of what a template makes. */
export interface Fields<Spec> {
  manifest: Manifest;
  name: string;
  isTemplate: boolean;
  spec: Spec;
  at(...path: Path): Location;
}

export function specPath({ kind }: KubeObject): string[] {
  return kind.endsWith("Template") ? ["spec", "template", "spec"] : ["spec"];
}

/** Undefined if it has no `spec`, which the schema allows. */
export const fieldsOf = memoized(readFields) as <Spec>(manifest: Manifest) => Fields<Spec> | undefined;

function readFields(manifest: Manifest): Fields<unknown> | undefined {
  const { object, document } = manifest;
  const base = specPath(object);
  const spec = valueAt(object, ...base);
  const at = (...path: Path) => document.locate([...base, ...path]);
  return spec && manifest.wellTyped
    ? { manifest, name: object.metadata.name, isTemplate: base.length > 1, spec, at }
    : undefined;
}

/** What the API server fills in, or Go cannot tell from absent. `publicIP: false` is neither. */
const SAYS_NOTHING = new Map<string | number, Json>([
  ["mtu", 1460],
  ["minPortsPerVm", 64],
  ["purpose", "PRIVATE_RFC_1918"],
  ["stackType", "IPV4_ONLY"],
  ["defaultRulesManagement", "Managed"],
  ["direction", "Ingress"],
  ["priority", 1000],
  ["internalAccess", "Regional"],
  ["ipForwarding", "Enabled"],
  ["preemptible", false],
  ["rootDeviceSize", 0],
]);

const USERS_MAPS = ["additionalLabels", "secondaryCidrBlocks", "labels", "annotations"];
const ABSENT_IF_EMPTY = [...USERS_MAPS, "network", "firewall", "loadBalancer", "metadata"];

function withoutDefaults(value: Json): Json {
  return mapChildren(value, (child, key) => {
    const inner = USERS_MAPS.includes(String(key)) ? child : withoutDefaults(child);
    const canBeEmpty = Array.isArray(inner) || (isObject(inner) && ABSENT_IF_EMPTY.includes(String(key)));
    const isEmpty = inner === null || (canBeEmpty && Object.keys(inner).length === 0);
    return isEmpty || SAYS_NOTHING.get(key) === inner ? undefined : inner;
  });
}

export function normalize(object: KubeObject): Json {
  return { ...object, spec: withoutDefaults(object.spec ?? {}) };
}

export const SUPPLIED_KEYS = ["/spec", "/spec/template/spec"].flatMap((base) =>
  ["rootDiskEncryptionKey", "additionalDisks/*/encryptionKey"].map((key) => `${base}/${key}/suppliedKey/*`),
);
