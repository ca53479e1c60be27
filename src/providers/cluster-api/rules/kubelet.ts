// Rules on the flags of a kubelet. No webhook reads them, so a mistake shows only on a machine that has been built.

import { memoized } from "../../../lib/collections.ts";
import { childrenOf, type Json, type Path, stringAt, valueAt } from "../../../lib/json.ts";
import { findFields, parsePointer } from "../../../lib/json-pointer.ts";
import type { Manifest } from "../../../model/document.ts";
import type { Location, Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { fillFields } from "../go-template.ts";
import { CLUSTER_CLASS, KUBEADM_KINDS } from "../kinds.ts";
import { type FlagFault, flagFaults } from "../kubelet-flags.ts";
import { shaped } from "../shape.ts";
import {
  type Part,
  partsOf,
  patchSelects,
  type TopologyCluster,
  templatesFor,
  topologyClusters,
  variableLists,
} from "../topology.ts";
import type { ClassSpec, Operation } from "../types.ts";

const FLAGS = "kubeletExtraArgs";
const FLAG_LISTS = ["", "/template/spec", "/kubeadmConfigSpec", "/template/spec/kubeadmConfigSpec"].map(
  (root) => `/spec${root}/*/nodeRegistration/${FLAGS}`,
);
/** A flag in the YAML of a Go template: an item of a list, as in v1beta2, or a field of a map, as in v1beta1. */
const FLAG_IN_TEXT = /^[ -]*(?:name: *["']?([\w-]+)["']?\s+value|["']?(?!name\b)([\w-]+)["']?): +([^|>#\s][^#\n]*)/gm;

interface Flag {
  name: string;
  value: string;
  /** Within the value that was searched. */
  path: Path;
}

type Found = FlagFault & {
  at: Location;
  /** It comes from a patch that may be switched off. */
  isUnsure?: boolean;
};

function kubeletRule(info: Pick<Rule, "id" | "severity" | "reason" | "fix">, isFatal: boolean): Rule {
  const problems = (all: Iterable<Found>): Problem[] =>
    [...all]
      .filter((found) => found.isFatal === isFatal)
      .map(({ at, message, fix, isUnsure }) => ({ at, message, fix, ...(isUnsure && { severity: "warning" }) }));
  return {
    ...info,
    kinds: [...KUBEADM_KINDS, CLUSTER_CLASS],
    object: (manifest) => problems(manifest.kind === CLUSTER_CLASS ? inPatches(manifest) : inConfiguration(manifest)),
    target: (manifests) => problems(topologyClusters(manifests).flatMap((each) => [...inVariables(each)])),
  };
}

export const kubeletRules: Rule[] = [
  kubeletRule(
    {
      id: "cluster-api/kubelet-arguments",
      severity: "error",
      reason: "A kubelet exits on a reserved node label or a value that it cannot read, so the machine never joins.",
      fix: "Correct the argument.",
    },
    true,
  ),
  kubeletRule(
    {
      id: "cluster-api/kubelet-units",
      severity: "warning",
      reason: "A kubelet takes an amount in the wrong unit as it is, and then reserves nothing, or everything.",
      fix: "Write memory in Mi or Gi, and CPU in cores or with a small m.",
    },
    false,
  ),
];

/** The flags in a value that stands at `place`, which may be above, at or inside a list of flags. */
function* flagsIn(value: Json | undefined, place: Path, path: Path = []): Iterable<Flag> {
  const [parent, key] = [...place, ...path].slice(-2);
  if (parent === FLAGS) {
    const [name, text] = [stringAt(value, "name"), stringAt(value, "value")];
    if (typeof value === "string") yield { name: String(key), value, path };
    else if (name && text !== undefined) yield { name, value: text, path: [...path, "value"] };
    return;
  }
  for (const [step, child] of childrenOf(value)) yield* flagsIn(child, place, [...path, step]);
}

function flagsInTemplate(text: string, place: Path): Flag[] {
  if (place.at(-2) === FLAGS && !/^[0-]$/.test(String(place.at(-1))))
    return [{ name: String(place.at(-1)), value: text.trim(), path: [] }].filter(isWhole);
  // Higher up, a field of the YAML may be a flag of another program.
  if (!place.includes(FLAGS)) return [];
  const flags = [...text.matchAll(FLAG_IN_TEXT)].map(([, item, field, value = ""]) => ({
    name: item ?? field ?? "",
    value: value.trim(),
    path: [],
  }));
  return flags.filter(isWhole);
}

/** We cannot tell what a value with a condition or a loop in it becomes. */
function isWhole({ value }: Flag): boolean {
  return !/\{\{-? *(?:if|range|with|end)\b|\{\{(?!.*\}\})|^[|>]|\n/s.test(value);
}

function faultsOf({ name, value }: Flag): FlagFault[] {
  return flagFaults(name, value).map((fault) => ({ ...fault, message: `kubelet argument ${name}: ${fault.message}` }));
}

function* inConfiguration({ object, document }: Manifest): Iterable<Found> {
  for (const list of findFields(object, FLAG_LISTS)) {
    for (const flag of flagsIn(valueAt(object, ...list), list))
      yield* faultsOf(flag).map((fault) => ({ ...fault, at: document.locate([...list, ...flag.path]) }));
  }
}

const operationsOf = memoized(({ patches = [] }: ClassSpec) =>
  patches.flatMap(({ name, enabledIf, definitions = [] }, patchIndex) =>
    definitions.flatMap((definition, definitionIndex) =>
      definition.jsonPatches.map((operation, index) => ({
        patch: name,
        definition,
        operation,
        place: parsePointer(operation.path),
        path: ["patches", patchIndex, "definitions", definitionIndex, "jsonPatches", index],
        isUnsure: Boolean(enabledIf) || /\{\{-? *(?:if|range|with)\b/.test(operation.valueFrom?.template ?? ""),
      })),
    ),
  ),
);

function* inPatches(manifest: Manifest): Iterable<Found> {
  const { spec, at } = shaped<ClassSpec>(manifest);
  for (const { operation, place, path, isUnsure } of operationsOf(spec)) {
    const { value, valueFrom: { template } = {} } = operation;
    const source = template ? ["valueFrom", "template"] : ["value"];
    for (const flag of template ? flagsInTemplate(template, place) : flagsIn(value, place))
      yield* faultsOf(flag).map((fault) => ({ ...fault, isUnsure, at: at(...path, ...source, ...flag.path) }));
  }
}

/** What a Cluster's own variables add to the faults of its class's patches. */
function* inVariables(each: TopologyCluster): Iterable<Found> {
  const spec = each.clusterClass?.spec;
  if (!spec) return;
  for (const { patch, definition, operation, place, isUnsure } of operationsOf(spec)) {
    if (!operation.valueFrom || !place.includes(FLAGS)) continue;
    const isSelected = (part: Part) => templatesFor(spec, part).some((template) => patchSelects(definition, template));
    for (const { role, name } of partsOf(each).filter(isSelected)) {
      for (const found of throughOperation(each, `${role}/${name}`, operation, place))
        yield { ...found, isUnsure, message: `through patch ${patch}, ${found.message}` };
    }
  }
}

/** The value that a Cluster gives a part for a field such as `kubelet.labels`, and where it stands. */
function givenField(each: TopologyCluster, owner: string, field: string) {
  const [name, ...steps] = field.split(".");
  const lists = variableLists(each).filter((list) => list.owner === owner || list.owner === "");
  for (const { path, variables } of lists.toReversed()) {
    const index = variables.findIndex((variable) => variable.name === name);
    if (index >= 0)
      return {
        value: valueAt(variables[index]?.value, ...steps),
        at: each.cluster.at(...path, index, "value", ...steps),
      };
  }
  return undefined;
}

function* throughOperation(
  each: TopologyCluster,
  owner: string,
  { valueFrom }: Operation,
  place: Path,
): Iterable<Found> {
  const given = valueFrom?.variable && givenField(each, owner, valueFrom.variable);
  if (given) yield* [...flagsIn(given.value, place)].flatMap(faultsOf).map((fault) => ({ ...fault, at: given.at }));

  for (const flag of flagsInTemplate(valueFrom?.template ?? "", place)) {
    const places: Location[] = [];
    const value = fillFields(flag.value, (field) => {
      const read = givenField(each, owner, field);
      if (read?.value === undefined || typeof read.value === "object") return undefined;
      places.push(read.at);
      return String(read.value);
    });
    const [at] = places;
    const ofClass = faultsOf(flag).map(({ message }) => message);
    const added = faultsOf({ ...flag, value }).filter(({ message }) => !ofClass.includes(message));
    if (at) yield* added.map((fault) => ({ ...fault, at }));
  }
}
