// Rules on the defaults of variables. Cluster API writes them into a Cluster once, and no later commit takes them out.

import { isObject, type Json, sameJson, valueAt } from "../../../lib/json.ts";
import type { Manifests } from "../../../model/document.ts";
import type { Context, Rule } from "../../../model/provider.ts";
import { withDefaults } from "../../../validate/defaults.ts";
import { definitionsOf, givenValue, type TopologyCluster, variableValue } from "../topology.ts";
import type { VariableDefinition } from "../types.ts";
import { keptTopologies } from "./topology-pairs.ts";

/** A variable of which a running Cluster holds more than git gives it. */
interface Stored {
  cluster: TopologyCluster;
  name: string;
  /** What the Cluster holds once git's change is applied. */
  value: Json;
  /** In the class as it is now. */
  definition: VariableDefinition | undefined;
}

export const storedDefaultRules: Rule[] = [
  {
    id: "cluster-api/stored-default-refused",
    severity: "error",
    reason: "A running Cluster keeps the defaults that it was given, and stops reconciling if its class refuses one.",
    fix: "First write the value out in the Cluster and remove the default from the class. Once that is applied, change or remove both.",
    *change(manifests, before, context) {
      for (const stored of storedDefaults(manifests, before)) {
        if (!isRefused(stored, context)) continue;
        const { cluster, name, definition } = stored;
        const verdict = definition ? "no longer accepts that value" : "no longer defines the variable";
        yield {
          ...placeOf(stored),
          message: `cluster ${cluster.cluster.name} has stored a default of variable ${name}, and class ${cluster.clusterClass?.name} ${verdict}`,
        };
      }
    },
  },
  {
    id: "cluster-api/stored-default-kept",
    severity: "warning",
    reason: "A running Cluster keeps the defaults that it was given, so another default reaches only new clusters.",
    fix: "To change a running cluster, set the variable in its Cluster.",
    *change(manifests, before, context) {
      for (const stored of storedDefaults(manifests, before)) {
        const { cluster, name, value, definition } = stored;
        if (!definition || isRefused(stored, context)) continue;
        const ofRunning = withDefaults(definition.schema.openAPIV3Schema, value);
        if (sameJson(ofRunning, valueOfNewCluster(cluster, definition))) continue;
        yield {
          ...placeOf(stored),
          message: `cluster ${cluster.cluster.name} keeps the old default of variable ${name}`,
        };
      }
    },
  },
];

function isRefused({ cluster, value, definition }: Stored, context: Context): boolean {
  if (!definition) return true;
  const subject = { document: cluster.cluster.manifest.document, base: [], value };
  const problems = context.embeddedSchema(definition.schema.openAPIV3Schema).check(subject);
  return problems.some(({ severity }) => severity !== "warning");
}

function placeOf({ cluster: { cluster, classId } }: Stored) {
  return { at: cluster.at("topology", "variables"), subjects: [cluster.id, classId] };
}

function valueOfNewCluster({ topology }: TopologyCluster, definition: VariableDefinition): Json | undefined {
  const value = variableValue(topology, definition);
  return value === undefined ? undefined : withDefaults(definition.schema.openAPIV3Schema, value);
}

function storedDefaults(manifests: Manifests, before: Manifests): Stored[] {
  return [...keptTopologies(manifests, before)].flatMap(([now, old]) => [...storedIn(now, old)]);
}

/** Only the variables whose definition has changed or gone. */
function* storedIn(now: TopologyCluster, old: TopologyCluster): Iterable<Stored> {
  if (!now.clusterClass || !old.clusterClass || now.clusterClass.manifest === old.clusterClass.manifest) return;
  const { definitions, isComplete } = definitionsOf(now.clusterClass);
  for (const former of definitionsOf(old.clusterClass).definitions) {
    const { name } = former;
    const definition = definitions.find((each) => each.name === name);
    const isKept = definition ? sameJson(definition.schema, former.schema) : !isComplete;
    if (isKept) continue;
    const given = givenValue(now.topology, {}, name);
    const value = afterApply(valueOfNewCluster(old, former), givenValue(old.topology, {}, name), given);
    if (value !== undefined && !sameJson(value, given)) yield { cluster: now, name, value, definition };
  }
}

/** An apply sets what git gives, removes what git gave before, and leaves the rest. */
function afterApply(live: Json | undefined, gave: Json | undefined, gives: Json | undefined): Json | undefined {
  if (gives === undefined) return gave === undefined ? live : undefined;
  if (!isObject(gives) || !isObject(live)) return gives;
  const fields = Object.keys({ ...live, ...gives }).flatMap((key) => {
    const value = afterApply(valueAt(live, key), valueAt(gave, key), valueAt(gives, key));
    return value === undefined ? [] : [[key, value]];
  });
  return Object.fromEntries(fields);
}
