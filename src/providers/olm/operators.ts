// Reads a ClusterServiceVersion (CSV), and follows its chain of `replaces`.

import type { SemVer } from "semver";
import parse from "semver/functions/parse.js";
import { memoized } from "../../lib/collections.ts";
import { type Path, stringAt } from "../../lib/json.ts";
import { formatId, groupKind } from "../../lib/kube/object.ts";
import { type Manifest, type Manifests, specOf } from "../../model/document.ts";
import type { Location } from "../../model/finding.ts";
import { CSV } from "./kinds.ts";
import type { CrdDescription, CsvSpec, Permission, StrategyDeployment } from "./types.ts";

const PERMISSION_LISTS = ["permissions", "clusterPermissions"] as const;
export const STRATEGY = ["install", "spec"];

/** A ClusterServiceVersion. */
export interface Operator {
  manifest: Manifest;
  name: string;
  namespace: string;
  spec: CsvSpec;
  deployments: readonly StrategyDeployment[];
  /** Both lists, each entry with its path within `spec`. */
  permissions: readonly (Permission & { isClusterWide: boolean; path: Path })[];
  ownedCrds: readonly CrdDescription[];
  /** Within `spec`. */
  at(...path: Path): Location;
}

export const operatorOf = memoized((manifest: Manifest): Operator => {
  const spec = specOf<CsvSpec>(manifest.object);
  const { name, namespace = "" } = manifest.object.metadata;
  return {
    manifest,
    name,
    namespace,
    spec,
    deployments: spec.install.spec?.deployments ?? [],
    permissions: PERMISSION_LISTS.flatMap((list) =>
      (spec.install.spec?.[list] ?? []).map((entry, index) => ({
        ...entry,
        isClusterWide: list === "clusterPermissions",
        path: [...STRATEGY, list, index],
      })),
    ),
    ownedCrds: spec.customresourcedefinitions?.owned ?? [],
    at: (...path) => manifest.document.locate(["spec", ...path]),
  };
});

export function operatorsIn(manifests: Manifests): Operator[] {
  return manifests.ofKind(CSV).map(operatorOf);
}

/** The ids of the CSVs that it replaces, directly or through others in the repository. A cycle ends with its own. */
export function ancestorsOf(operator: Operator, manifests: Manifests): string[] {
  const ids = new Set<string>();
  let { replaces } = operator.spec;
  while (replaces) {
    const id = formatId({ kind: CSV, namespace: operator.namespace, name: replaces });
    if (ids.has(id)) break;
    ids.add(id);
    replaces = stringAt(manifests.get(id)?.object, "spec", "replaces");
  }
  return [...ids];
}

/** Only the head of a chain is wanted: OLM deletes the others, and we would create them again for ever. */
export function currentOperators(manifests: Manifests): Operator[] {
  const all = operatorsIn(manifests);
  const replaced = new Set(
    all.flatMap(({ name, namespace, spec }) => (spec.replaces === name ? [] : `${namespace}/${spec.replaces}`)),
  );
  return all.filter(({ name, namespace }) => !replaced.has(`${namespace}/${name}`));
}

/** Whether `old` is the same CSV as `now`, one that it replaces, or one with its CRDs or deployments. */
export function isEarlierVersion(old: Operator, now: Operator, ancestors: readonly string[]): boolean {
  const shares = (list: "ownedCrds" | "deployments") =>
    now[list].some(({ name }) => old[list].some((each) => each.name === name));
  return (
    old.namespace === now.namespace &&
    (old.name === now.name || ancestors.includes(old.manifest.id) || shares("ownedCrds") || shares("deployments"))
  );
}

export function supportedModes({ spec }: Operator): string[] {
  return (spec.installModes ?? []).filter(({ supported }) => supported).map(({ type }) => type);
}

/** As `Kind.group/version`. */
export function ownedApis({ ownedCrds, spec }: Operator): string[] {
  const fromCrds = ownedCrds.map(({ name, ...rest }) => ({ ...rest, group: name.slice(name.indexOf(".") + 1) }));
  return [...fromCrds, ...(spec.apiservicedefinitions?.owned ?? [])].map(
    ({ group, kind, version }) => `${groupKind(group, kind)}/${version}`,
  );
}

/** As leniently as OLM reads it: `v1.2.0`, `1.2` and `01.2.0` all pass. A suffix needs all three numbers. */
export function parseOperatorVersion(text = ""): SemVer | undefined {
  const [, numbers, suffix = ""] = /^v?(\d+(?:\.\d+){0,2})([-+].*)?$/.exec(text.trim()) ?? [];
  if (!numbers) return undefined;
  const parts = numbers.split(".").map(Number);
  if (suffix && parts.length < 3) return undefined;
  const [major, minor = 0, patch = 0] = parts;
  return parse(`${major}.${minor}.${patch}${suffix}`) ?? undefined;
}
