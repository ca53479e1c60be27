// Rules on the patches of a ClusterClass: what they select, their operations and their Go templates.

import { repeats } from "../../../lib/collections.ts";
import { type Path, stringAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { checkLabelKey } from "../../../lib/kube/names.ts";
import { didYouMean, quote } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import { parseTemplate } from "../go-template.ts";
import { CLUSTER_CLASS } from "../kinds.ts";
import { BUILT_IN_VARIABLES, isBuiltInField, PATCH_FUNCTIONS } from "../patch-names.ts";
import { type Shaped, shaped } from "../shape.ts";
import { definitionsOf, patchSelects, templatesOf } from "../topology.ts";
import type { ClassSpec, Operation, Patch, PatchDefinition } from "../types.ts";
import { type Fault, problemsAt } from "./fault.ts";

type Parts = PatchDefinition["selector"]["matchResources"];

const GO_TEMPLATES = ["/patches/*/enabledIf", "/patches/*/definitions/*/jsonPatches/*/valueFrom/template"];

export const patchRules: Rule[] = [
  {
    id: "cluster-api/class-patch",
    severity: "error",
    reason: "Cluster API refuses a patch that selects nothing, or that it cannot apply.",
    fix: "Correct the patch.",
    kinds: [CLUSTER_CLASS],
    *object(manifest) {
      const clusterClass = shaped<ClassSpec>(manifest);
      const { spec, at } = clusterClass;
      const { patches = [] } = spec;
      for (const [[index, { name }]] of repeats(patches.entries(), ([, each]) => each.name))
        yield { at: at("patches", index, "name"), message: `duplicate patch ${name}` };
      const isOld = manifest.object.apiVersion.endsWith("/v1beta1");
      for (const [index, written] of patches.entries()) {
        // The conversion from v1beta1 drops an empty list.
        const { definitions, ...withoutDefinitions } = written;
        const patch = isOld && definitions?.length === 0 ? withoutDefinitions : written;
        for (const problem of problemsAt(clusterClass, ["patches", index], patchFaults(spec, patch)))
          yield { ...problem, message: `patch ${patch.name}: ${problem.message}` };
      }
      for (const { path, patch, fault } of goTemplatesOf(clusterClass)) {
        if (fault) yield { at: at(...path), message: `patch ${patch}: ${path.at(-1)} does not parse: ${fault}` };
      }
    },
  },
  {
    id: "cluster-api/patch-reads-nothing",
    severity: "warning",
    reason: 'In a Go template, a variable that does not exist counts as false, and is written out as "<no value>".',
    fix: "Correct the name, or define the variable in the class.",
    kinds: [CLUSTER_CLASS],
    *object(manifest) {
      const clusterClass = shaped<ClassSpec>(manifest);
      const { definitions, isComplete } = definitionsOf(clusterClass);
      const defined = definitions.map(({ name }) => name);
      for (const { path, patch, fields } of goTemplatesOf(clusterClass)) {
        for (const field of new Set(fields)) {
          const [root = ""] = field.split(".");
          const isBuiltIn = root === "builtin";
          if (isBuiltIn ? isBuiltInField(field) : defined.includes(root) || !isComplete) continue;
          yield {
            at: clusterClass.at(...path),
            message: `patch ${patch} reads .${field}, which is neither defined by the class nor built in`,
            fix: isBuiltIn ? didYouMean(field, BUILT_IN_VARIABLES) : didYouMean(root, defined),
          };
        }
      }
    },
  },
];

function goTemplatesOf({ json }: Shaped<ClassSpec>) {
  return findFields(json, GO_TEMPLATES).map((path) => ({
    path,
    patch: stringAt(json, ...path.slice(0, 2), "name"),
    ...parseTemplate(stringAt(json, ...path) ?? "", PATCH_FUNCTIONS),
  }));
}

function* under(root: Path, faults: Iterable<Fault>): Iterable<Fault> {
  for (const [path, ...rest] of faults) yield [[...root, ...path], ...rest];
}

function* patchFaults(spec: ClassSpec, { name, definitions, external }: Patch): Iterable<Fault> {
  if (name === "inline") yield [["name"], "that name is reserved"];
  if (!definitions === !external) yield [["name"], "it needs exactly one of definitions and external"];
  if (external && !external.generatePatchesExtension && !external.validateTopologyExtension)
    yield [["external"], "external needs an extension that generates patches or validates the topology"];
  for (const [index, definition] of (definitions ?? []).entries()) {
    yield* under(["definitions", index, "selector"], selectorFaults(spec, definition));
    for (const [number, operation] of definition.jsonPatches.entries())
      yield* under(["definitions", index, "jsonPatches", number], operationFaults(spec, operation));
  }
}

/** Each part that a selector names, as a selector of its own. */
function* partsNamedBy(parts: Parts): Iterable<{ path: Path; only: Parts; label: string; name?: string }> {
  for (const part of ["controlPlane", "infrastructureCluster"] as const)
    if (parts[part]) yield { path: [part], only: { [part]: true }, label: part };
  for (const part of ["machineDeploymentClass", "machinePoolClass"] as const) {
    for (const [index, name] of (parts[part]?.names ?? []).entries())
      yield { path: [part, "names", index], only: { [part]: { names: [name] } }, label: `${part} ${name}`, name };
  }
}

function isValidPattern(name: string): boolean {
  if (!name.includes("*")) return true;
  return /^\*[^*]*$|^[^*]*\*$/.test(name) && !checkLabelKey(name.replace("*", "a"));
}

function* selectorFaults(spec: ClassSpec, definition: PatchDefinition): Iterable<Fault> {
  const { apiVersion, kind, matchResources } = definition.selector;
  const parts = [...partsNamedBy(matchResources)];
  if (parts.length === 0) yield [["matchResources"], `its selector for ${kind} names no part of the class`];
  for (const { path, only, label, name = "" } of parts) {
    const narrowed = { ...definition, selector: { apiVersion, kind, matchResources: only } };
    const ofKind = templatesOf(spec).filter((template) => patchSelects(narrowed, template));
    if (!isValidPattern(name)) {
      yield [["matchResources", ...path], `selector name ${quote(name)} must be a name with one * at its start or end`];
    } else if (ofKind.length === 0) {
      yield [["matchResources", ...path], `its selector for ${kind} matches no template of ${label}`];
    } else if (!ofKind.some(({ ref }) => ref.apiVersion === apiVersion)) {
      const fix = "Write the same apiVersion in the selector and in the class's reference.";
      yield [["apiVersion"], `its selector has ${apiVersion}, but ${label} has ${ofKind[0]?.ref.apiVersion}`, { fix }];
    }
  }
}

function* operationFaults(spec: ClassSpec, { op, path, value, valueFrom }: Operation): Iterable<Fault> {
  const indexes = path.split("/").filter((step) => /^[+-]?\d+$/.test(step));
  if (!path.startsWith("/spec")) yield [["path"], `path ${quote(path)} must start with /spec`];
  if (indexes.some((index) => op !== "add" || Number(index) !== 0))
    yield [["path"], `path ${quote(path)} has a list index, which may only be 0 or -, and only for add`];
  if (op === "remove") return;
  if ((value === undefined) === (valueFrom === undefined))
    yield [["op"], `${op} needs exactly one of value and valueFrom`];
  if (valueFrom && !valueFrom.template === !valueFrom.variable)
    yield [["valueFrom"], "valueFrom needs exactly one of template and variable"];

  const variable = valueFrom?.variable;
  if (!variable) return;
  const isBuiltIn = variable.startsWith("builtin.");
  const known = isBuiltIn ? BUILT_IN_VARIABLES : (spec.variables ?? []).map(({ name }) => name);
  const name = isBuiltIn ? variable : (variable.split(/[.[]/).find(Boolean) ?? "");
  if (known.includes(name)) return;
  const message = `variable ${variable} is neither defined by the class nor built in`;
  yield [["valueFrom", "variable"], message, { fix: didYouMean(name, known) }];
}
