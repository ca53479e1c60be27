// How one version of an operator follows another under OLM, which knows only one way: a good upgrade, one step ahead.

import { type JsonObject, listAt, objectAt, stringAt } from "../../lib/json.ts";
import { ourManagerEntry } from "../../lib/kube/managed-fields.ts";
import { formatId, idOf, type KubeObject } from "../../lib/kube/object.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import { CSV } from "./kinds.ts";
import type { Operator } from "./operators.ts";

const phaseOf = (csv: KubeObject) => stringAt(csv, "status", "phase");
const replacesOf = (csv: KubeObject | undefined) => stringAt(csv, "spec", "replaces");

function liveCsv({ namespace }: Operator, name: string | undefined, live: Live): KubeObject | undefined {
  return name === undefined ? undefined : presentObject(live.get(formatId({ kind: CSV, namespace, name })));
}

/** The other CSVs of the operator's namespace, without OLM's copies. */
function neighbours({ name, namespace }: Operator, live: Live): KubeObject[] {
  return (live.list(CSV) ?? []).filter(
    ({ metadata }) =>
      metadata.namespace === namespace && metadata.name !== name && !metadata.labels?.["olm.copiedFrom"],
  );
}

/** A live CSV that replaces the wanted one. While it exists, OLM retires the wanted one, or deletes it at once. */
export function newerVersion(operator: Operator, live: Live): KubeObject | undefined {
  return neighbours(operator, live).find((csv) => replacesOf(csv) === operator.name);
}

/** OLM never takes a CSV out of `Replacing`, not even when the CSV that was to replace it has gone. */
export function isStranded(operator: Operator, live: Live): boolean {
  const csv = liveCsv(operator, operator.name, live);
  return csv !== undefined && phaseOf(csv) === "Replacing" && !newerVersion(operator, live);
}

/** OLM hands over only from a CSV that has succeeded. */
export function canHandOver(csv: KubeObject): boolean {
  return ["Succeeded", "Replacing", "Deleting"].includes(phaseOf(csv) ?? "");
}

/**
 * The name of the live CSV that the operator must replace, which need not be the one that git names. A fix for a broken
 * upgrade takes over from the last good version. A CSV that names no live one takes over from a CSV of ours that has its
 * APIs or its Deployment, and that git has dropped. `isWanted` tells whether git still wants a CSV.
 */
export function predecessorOf(operator: Operator, live: Live, isWanted: (id: string) => boolean): string | undefined {
  const { replaces } = operator.spec;
  const named = liveCsv(operator, replaces, live);
  if (named && canHandOver(named)) return replaces;
  const candidates = neighbours(operator, live).filter(
    (csv) => canHandOver(csv) && ourManagerEntry(csv) && !isWanted(idOf(csv)) && replacesOf(csv) !== operator.name,
  );
  return candidates.find((csv) => overlap(csv, operator.manifest.object))?.metadata.name ?? replaces;
}

/** Two CSVs that own one CRD or one Deployment cannot run side by side. */
export function overlap(a: KubeObject, b: KubeObject): boolean {
  const claimsOf = (csv: KubeObject) =>
    [
      ...listAt(csv, "spec", "customresourcedefinitions", "owned"),
      ...listAt(csv, "spec", "install", "spec", "deployments"),
    ].map((each) => stringAt(each, "name"));
  return a.metadata.namespace === b.metadata.namespace && claimsOf(a).some((name) => claimsOf(b).includes(name));
}

/** Whether OLM has looked at the CSV, and has found all that it requires. */
export function meetsRequirements(csv: KubeObject): boolean {
  return phaseOf(csv) !== undefined && unmetRequirements(csv).length === 0;
}

/** The entries of a live CSV's `requirementStatus` that OLM has not found. */
export function unmetRequirements(csv: KubeObject): JsonObject[] {
  return listAt(csv, "status", "requirementStatus")
    .map((each) => objectAt(each))
    .filter(({ status }) => status !== "Present" && status !== "DeploymentFound");
}
