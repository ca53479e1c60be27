// Checks edits of the objects of Google Cloud against what the provider refuses or ignores.

import { digest } from "../../../lib/digest.ts";
import {
  changedPaths,
  formatPath,
  type Json,
  listAt,
  type Path,
  sameJson,
  startsWith,
  stringAt,
  valueAt,
} from "../../../lib/json.ts";
import { maskFields } from "../../../lib/json-pointer.ts";
import type { KubeObject } from "../../../lib/kube/object.ts";
import type { Manifest } from "../../../model/document.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { NEW_NAME } from "../../cluster-api/rules/edits.ts";
import {
  CLUSTER_KINDS,
  GCP_CLUSTER,
  GCP_CLUSTER_TEMPLATE,
  GCP_MACHINE,
  GCP_MACHINE_TEMPLATE,
  MACHINE_KINDS,
} from "../kinds.ts";
import { normalize, SUPPLIED_KEYS, specPath } from "../specs.ts";
import { info } from "./define.ts";

const FIXED_IN_CLUSTER = ["project", "region", "credentialsRef", "loadBalancer"];
const LOOSE_IN_MACHINE = ["providerID", "additionalLabels", "additionalNetworkTags"];

const WAY_OUT: Readonly<Record<string, string>> = {
  [GCP_CLUSTER]: "Keep the old value, or build a new cluster.",
  [GCP_MACHINE]: "Keep the old value, or add a new Machine and GCPMachine, and then retire these.",
  [GCP_CLUSTER_TEMPLATE]: NEW_NAME,
  [GCP_MACHINE_TEMPLATE]: `${NEW_NAME} That replaces the machines.`,
};

function normalizedSpec(object: KubeObject): Json | undefined {
  return valueAt(normalize(object), "spec");
}

/** The changed fields of `spec`. `field` is the first step within the cluster's or machine's own fields. */
function editsOf({ object, document }: Manifest, before: Manifest) {
  const [now, old] = [object, before.object].map(normalizedSpec);
  const base = specPath(object);
  // A waiver is public, so it holds no digest of a key.
  const masked = maskFields(object, SUPPLIED_KEYS);
  return changedPaths(old, now, ["spec"]).map((path) => ({
    field: startsWith(path, base) ? String(path[base.length]) : "",
    name: formatPath(path),
    at: document.locate(path),
    to: digest(valueAt(masked, ...path) ?? null),
  }));
}

export const changeRules: Rule[] = [
  {
    ...info(
      "immutable",
      "error",
      "The provider's webhook refuses the edit, and nothing is deleted to get round that.",
      "Keep the old value, or make a new object under another name.",
    ),
    refused: "always",
    kinds: [...CLUSTER_KINDS, ...MACHINE_KINDS],
    replaces: "cluster-api/machine-template-edited",
    edit(manifest, before) {
      const { kind, object } = manifest;
      const isFixed = (field: string) =>
        kind === GCP_CLUSTER
          ? FIXED_IN_CLUSTER.includes(field)
          : kind === GCP_CLUSTER_TEMPLATE || !LOOSE_IN_MACHINE.includes(field);
      return editsOf(manifest, before)
        .filter(({ field }) => isFixed(field))
        .map(({ name, at, to }) => ({
          at,
          to,
          message: `${name} of ${object.kind} ${object.metadata.name} is immutable`,
          fix: WAY_OUT[kind],
        }));
    },
  },
  {
    ...info(
      "no-effect",
      "warning",
      "The controller creates what is missing, and never updates what exists.",
      "Make the same change in Google Cloud by hand, or add a new entry under another name.",
    ),
    kinds: [GCP_CLUSTER, GCP_MACHINE_TEMPLATE],
    edit: (manifest, before) =>
      manifest.kind === GCP_CLUSTER
        ? idleClusterEdits(manifest, before)
        : editsOf(manifest, before)
            .filter(({ field }) => LOOSE_IN_MACHINE.includes(field))
            .map(({ name, at }) => ({
              at,
              message: `${name} changes no running VM, and the provider refuses the edit up to release 1.12 at least`,
              fix: WAY_OUT[GCP_MACHINE_TEMPLATE],
            })),
  },
];

function* idleClusterEdits({ object, document }: Manifest, before: Manifest): Iterable<Problem> {
  const [now, old] = [object, before.object].map(normalizedSpec);
  const at = (...path: Path) => document.locate(["spec", ...path]);
  const differs = (path: Path) => !sameJson(valueAt(now, ...path), valueAt(old, ...path));
  for (const path of [
    ["network", "name"],
    ["network", "hostProject"],
  ].filter(differs)) {
    const message = `with another ${formatPath(path)}, new VMs use a second network while running ones stay in the first`;
    yield { at: at(...path), message, fix: WAY_OUT[GCP_CLUSTER] };
  }
  for (const path of [["network", "mtu"], ["network", "autoCreateSubnetworks"], ["additionalLabels"]].filter(differs))
    yield { at: at(...path), message: `the change to ${formatPath(path)} does not reach what exists already` };

  const lists = {
    subnet: ["network", "subnets"],
    "firewall rule": ["network", "firewall", "firewallRules"],
    "failure domain": ["failureDomains"],
  };
  const nameOf = (item: Json) => (typeof item === "string" ? item : (stringAt(item, "name") ?? "without a name"));
  for (const [what, path] of Object.entries(lists)) {
    const items = listAt(now, ...path);
    for (const item of listAt(old, ...path).filter((each) => !items.some((other) => sameJson(other, each)))) {
      const index = items.findIndex((other) => nameOf(other) === nameOf(item));
      if (index < 0) {
        yield { at: at(...path), message: `${what} ${nameOf(item)} is removed, but what was made for it stays` };
        continue;
      }
      const [field = []] = changedPaths(item, items[index], []);
      const message = `the change to ${formatPath(field)} of ${what} ${nameOf(item)} is never carried out`;
      yield { at: at(...path, index, ...field), message };
    }
  }
}
