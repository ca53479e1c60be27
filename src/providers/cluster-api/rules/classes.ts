import { repeats } from "../../../lib/collections.ts";
import type { Path } from "../../../lib/json.ts";
import { didYouMean, quote } from "../../../lib/text.ts";
import { compareVersions, minorsBetween, parseVersion } from "../../../lib/versions.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Context, Rule } from "../../../model/provider.ts";
import { CLUSTER_CLASS } from "../kinds.ts";
import { type Shaped, shaped } from "../shape.ts";
import { patchSelects, templatesOf } from "../topology.ts";
import type { ClassSpec, PatchDefinition } from "../types.ts";

type Fault = [path: Path, message: string, fix?: string | undefined];

const BUILT_IN_VARIABLE = /^builtin(?:\.(?:cluster|controlPlane|machineDeployment|machinePool)(?:[.[].*)?)?$/;

export const classRules: Rule[] = [
  {
    id: "cluster-api/class",
    severity: "error",
    reason: "Cluster API refuses a ClusterClass whose templates or versions do not add up.",
    fix: "Correct the ClusterClass.",
    kinds: [CLUSTER_CLASS],
    *object(manifest) {
      const { spec, at } = shaped<ClassSpec>(manifest);
      for (const part of ["infrastructure", "controlPlane"] as const)
        if (!spec[part]) yield { at: at(), message: `spec.${part} is required` };
      for (const { ref, path } of templatesOf(spec).filter((each) => !each.ref.kind?.endsWith("Template"))) {
        yield {
          at: at(...path, "kind"),
          message: `kind ${quote(ref.kind ?? "")} is no template: it must end in Template`,
        };
      }
      const versions = spec.kubernetesVersions ?? [];
      for (const [index, text] of versions.entries()) {
        const fault = orderFault(versions[index - 1], text);
        if (fault) yield { at: at("kubernetesVersions", index), message: `kubernetesVersions ${fault}` };
      }
    },
  },
  {
    id: "cluster-api/class-variable",
    severity: "error",
    reason: "Each variable needs a name of its own, and a schema that its default satisfies.",
    fix: "Correct the variable's definition.",
    kinds: [CLUSTER_CLASS],
    *object(manifest, context) {
      const clusterClass = shaped<ClassSpec>(manifest);
      const {
        spec: { variables = [] },
        at,
      } = clusterClass;
      for (const [[index, { name }]] of repeats(variables.entries(), ([, each]) => each.name)) {
        yield { at: at("variables", index, "name"), message: `duplicate variable ${name}` };
      }
      for (const [index, { name }] of variables.entries()) {
        const isReserved = name === "builtin" || name.includes(".");
        if (isReserved)
          yield {
            at: at("variables", index, "name"),
            message: `variable ${quote(name)} may not be called builtin, or have a dot in its name`,
          };
        yield* schemaProblems(clusterClass, index, context);
      }
    },
  },
  {
    id: "cluster-api/class-patch",
    severity: "error",
    reason: "Cluster API refuses a patch that selects nothing, or that it cannot apply.",
    fix: "Correct the patch.",
    kinds: [CLUSTER_CLASS],
    *object(manifest) {
      const { spec, at } = shaped<ClassSpec>(manifest);
      const { patches = [] } = spec;
      for (const [[index, { name }]] of repeats(patches.entries(), ([, each]) => each.name))
        yield { at: at("patches", index, "name"), message: `duplicate patch ${name}` };
      for (const [index, { name, definitions, external }] of patches.entries()) {
        if (!definitions === !external)
          yield {
            at: at("patches", index, "name"),
            message: `patch ${name} needs exactly one of definitions and external`,
          };
        const faults = (definitions ?? []).flatMap((definition, number) => [
          ...definitionFaults(spec, definition, ["definitions", number]),
        ]);
        for (const [path, message, fix] of faults)
          yield { at: at("patches", index, ...path), message: `patch ${name}: ${message}`, fix };
      }
    },
  },
];

function orderFault(previous: string | undefined, text: string): string | undefined {
  const [before, now] = [previous, text].map(parseVersion);
  if (!before || !now) return undefined;
  if (compareVersions(before, now) > 0 || previous === text) return `must ascend, and ${text} follows ${previous}`;
  return minorsBetween(before, now) > 1 ? `skips a minor between ${previous} and ${text}` : undefined;
}

function* schemaProblems(
  { spec, at, written, manifest }: Shaped<ClassSpec>,
  index: number,
  context: Context,
): Iterable<Problem> {
  const { name, schema } = spec.variables?.[index] ?? {};
  const path = ["variables", index, "schema", "openAPIV3Schema"];
  const embedded = context.embeddedSchema(schema?.openAPIV3Schema ?? {});
  if (embedded.fault) yield { at: at(...path), message: `variable ${name} has an invalid schema: ${embedded.fault}` };
  const value = schema?.openAPIV3Schema.default;
  const problems =
    value === undefined
      ? []
      : embedded.check({ document: manifest.document, base: written(...path, "default"), value });
  for (const problem of problems) yield { ...problem, message: `the default of variable ${name}: ${problem.message}` };
}

function* definitionFaults(spec: ClassSpec, definition: PatchDefinition, path: Path): Iterable<Fault> {
  const { kind, matchResources } = definition.selector;
  const names = [matchResources.machineDeploymentClass, matchResources.machinePoolClass].flatMap(
    (each) => each?.names ?? [],
  );
  const misplaced = names.find((name) => !/^\*?[^*]*$|^[^*]*\*$/.test(name));
  if (misplaced)
    yield [
      [...path, "selector", "matchResources"],
      `selector name ${quote(misplaced)} may have one * only, at its start or end`,
    ];
  else if (!templatesOf(spec).some((template) => patchSelects(definition, template))) {
    yield [[...path, "selector", "kind"], `its selector for ${kind} matches no template of the class`];
  }
  for (const [index, operation] of definition.jsonPatches.entries()) {
    for (const [field, ...rest] of operationFaults(spec, operation))
      yield [[...path, "jsonPatches", index, ...field], ...rest];
  }
}

function* operationFaults(
  spec: ClassSpec,
  { op, path, value, valueFrom }: PatchDefinition["jsonPatches"][number],
): Iterable<Fault> {
  const indexes = path.split("/").filter((step) => /^(?:\d+|-)$/.test(step));
  if (!/^\/spec(?:\/|$)/.test(path)) yield [["path"], `path ${quote(path)} must start with /spec`];
  if (indexes.some((index) => op !== "add" || (index !== "0" && index !== "-"))) {
    yield [["path"], `path ${quote(path)} has a list index, which may only be 0 or -, and only for add`];
  }
  if (op !== "remove" && (value === undefined) === (valueFrom === undefined))
    yield [["op"], `${op} needs exactly one of value and valueFrom`];
  if (valueFrom && !valueFrom.template === !valueFrom.variable)
    yield [["valueFrom"], "valueFrom needs exactly one of template and variable"];
  const variable = valueFrom?.variable;
  const defined = (spec.variables ?? []).map(({ name }) => name);
  const [root = ""] = variable?.split(/[.[]/) ?? [];
  if (variable && !BUILT_IN_VARIABLE.test(variable) && !defined.includes(root)) {
    yield [
      ["valueFrom", "variable"],
      `variable ${variable} is neither defined by the class nor built in`,
      didYouMean(root, defined),
    ];
  }
}
