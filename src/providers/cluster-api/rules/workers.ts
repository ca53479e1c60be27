// Rules on worker pools and health checks, as objects of their own or as parts of a topology.

import { type Json, numberAt, sameJson, valueAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { formatSelector, type Labels, requirementsOf, selects } from "../../../lib/kube/selector.ts";
import { quote } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import {
  ALL_KINDS,
  CLUSTER_LABEL,
  DEPLOYMENT_LABEL,
  HEALTH_CHECK,
  MACHINE_DEPLOYMENT,
  MACHINE_SET,
  MAX_SIZE,
  MIN_SIZE,
  WORKERS,
} from "../kinds.ts";
import { selectorFault } from "../selectors.ts";
import { type Shaped, shaped } from "../shape.ts";
import { autoscalerBounds, ENTRIES } from "../topology.ts";
import type { HealthCheckSpec, WorkerSpec } from "../types.ts";

const HEALTH_CHECKS = ["", ...ENTRIES.map((entry) => `${entry}/healthCheck`)];
const ROLLING_UPDATES = ["", ...ENTRIES].map((entry) => `${entry}/rollout/strategy/rollingUpdate`);
const REPAIR_LIMITS = ["", "/topology/workers/*/*/healthCheck", "/workers/*/*/healthCheck"].map(
  (holder) => `${holder}/remediation/maxInFlight`,
);
const SHORTEST_STARTUP_SECONDS = 30;

/** The labels that a pool's machines get: its template's, and those that the webhook adds. */
export function machineLabels({ name, spec }: Shaped<WorkerSpec>): Labels {
  return { [DEPLOYMENT_LABEL]: name, ...spec.template.metadata?.labels, [CLUSTER_LABEL]: spec.clusterName };
}

function isCountOrPercentage(value: unknown): boolean {
  return value === undefined || typeof value === "number" || /^[+-]?\d+%$/.test(String(value));
}

export const workerRules: Rule[] = [
  {
    id: "cluster-api/worker-template",
    severity: "error",
    reason: "A pool's machines must join the pool's own cluster, and need something to boot from.",
    fix: "Correct spec.template.spec.",
    kinds: [...WORKERS, MACHINE_SET],
    *object(manifest) {
      const { spec, at } = shaped<WorkerSpec>(manifest);
      const machine = spec.template?.spec;
      if (machine && machine.clusterName !== spec.clusterName) {
        const message = `the template's clusterName ${quote(machine.clusterName)} differs from spec.clusterName ${quote(spec.clusterName)}`;
        yield { at: at("template", "spec", "clusterName"), message };
      }
      if (
        !Object.values(machine?.bootstrap.configRef ?? {}).some(Boolean) &&
        machine?.bootstrap.dataSecretName === undefined
      ) {
        yield { at: at("template", "spec", "bootstrap"), message: "bootstrap needs configRef or dataSecretName" };
      }
    },
  },
  {
    id: "cluster-api/selector-changed",
    severity: "error",
    reason:
      "A MachineDeployment builds a second set of machines if it stops selecting its own, and the old ones run on.",
    fix: "Add the label to the template first, and select it in a later commit.",
    kinds: [MACHINE_DEPLOYMENT],
    *edit(manifest, before) {
      const [pool, old] = [shaped<WorkerSpec>(manifest), shaped<WorkerSpec>(before)];
      const { selector = {}, clusterName } = pool.spec;
      const added = { [CLUSTER_LABEL]: clusterName, [DEPLOYMENT_LABEL]: pool.name };
      const labels = { ...old.spec.template.metadata?.labels, ...added };
      if (sameJson(selector as Json, (old.spec.selector ?? {}) as Json) || selects(selector, labels)) return;
      const to = formatSelector(selector);
      yield {
        at: pool.at("selector"),
        message: `selector ${to} does not match the running machines of ${pool.name}`,
        to,
      };
    },
  },
  {
    id: "cluster-api/selector",
    severity: "error",
    reason: "A MachineDeployment has to select its own machines.",
    fix: "Make spec.selector and spec.template.metadata.labels agree.",
    kinds: [MACHINE_DEPLOYMENT],
    *object(manifest) {
      const pool = shaped<WorkerSpec>(manifest);
      const { selector = {}, clusterName, template } = pool.spec;
      // The webhook overwrites the cluster's label on both sides, and adds the pool's name only to an empty selector.
      const defaulted = { ...selector, matchLabels: { ...selector.matchLabels, [CLUSTER_LABEL]: clusterName } };
      const malformed = selectorFault(defaulted);
      if (!malformed && selects(defaulted, { ...template.metadata?.labels, [CLUSTER_LABEL]: clusterName })) return;
      yield {
        at: pool.at("selector"),
        message: `selector ${formatSelector(selector)} does not match the template's labels${malformed ? `: ${malformed}` : ""}`,
      };
    },
  },
  {
    id: "cluster-api/rollout",
    severity: "error",
    reason: "A rollout that may neither add nor remove a machine can never proceed.",
    fix: 'Write a number or a percentage such as "25%", and let one of the two be above 0.',
    kinds: ALL_KINDS.filter((kind) => !kind.includes("controlplane") && kind !== MACHINE_SET),
    *object(manifest) {
      const { json, at, field } = shaped(manifest);
      for (const path of findFields(json, ROLLING_UPDATES)) {
        const odd = ["maxSurge", "maxUnavailable"].filter((name) => !isCountOrPercentage(valueAt(json, ...path, name)));
        for (const name of odd)
          yield { at: at(...path, name), message: `${field(...path, name)} must be an integer or a percentage` };
        // Only a MachineDeployment's own webhook fills in maxUnavailable.
        const isDefaulted = path[0] === "rollout" && valueAt(json, "rollout", "strategy", "type") !== "OnDelete";
        const unavailable = valueAt(json, ...path, "maxUnavailable");
        if (valueAt(json, ...path, "maxSurge") !== 0 || (unavailable ?? 0) !== 0) continue;
        yield {
          at: at(...path, "maxSurge"),
          message: "maxSurge and maxUnavailable cannot both be 0",
          ...(unavailable === undefined && !isDefaulted && { severity: "warning" }),
        };
      }
      for (const path of findFields(json, REPAIR_LIMITS)) {
        if (!isCountOrPercentage(valueAt(json, ...path)))
          yield { at: at(...path), message: `${field(...path)} must be an integer or a percentage` };
      }
    },
  },
  {
    id: "cluster-api/health-check",
    severity: "error",
    reason: "Cluster API refuses a health check that would replace healthy machines, or another cluster's.",
    fix: "Correct the health check.",
    kinds: ALL_KINDS,
    *object(manifest) {
      const check = shaped<HealthCheckSpec>(manifest);
      const { json, at, field } = check;
      if (manifest.kind === HEALTH_CHECK) yield* selectorProblems(check);
      for (const root of findFields(json, HEALTH_CHECKS)) {
        const startup = [...root, "checks", "nodeStartupTimeoutSeconds"];
        const seconds = numberAt(json, ...startup) ?? 0;
        if (seconds !== 0 && seconds < SHORTEST_STARTUP_SECONDS)
          yield { at: at(...startup), message: `${field(...startup)} must be 0 (off) or at least 30 seconds` };
        const limit = [...root, "remediation", "triggerIf", "unhealthyLessThanOrEqualTo"];
        if (!isCountOrPercentage(valueAt(json, ...limit)))
          yield { at: at(...limit), message: `${field(...limit)} must be an integer or a percentage` };
      }
    },
  },
  {
    id: "cluster-api/autoscaler",
    severity: "warning",
    reason: "The autoscaler needs both bounds, and then owns the number of replicas.",
    fix: `Set both ${MIN_SIZE} and ${MAX_SIZE}, and leave replicas out.`,
    kinds: WORKERS,
    *object(manifest) {
      const { spec, at, annotations } = shaped<WorkerSpec>(manifest);
      const { min, max } = autoscalerBounds(manifest.object.metadata);
      if (min === undefined && max === undefined) return;
      const annotation = manifest.document.locate(["metadata", "annotations", min === undefined ? MAX_SIZE : MIN_SIZE]);
      const unreadable = [MIN_SIZE, MAX_SIZE].find((key) => !/^\+?\d{1,9}$/.test(annotations[key] ?? "0"));
      if (unreadable) {
        // Without replicas, the webhook starts from the bounds, and refuses an object whose bounds it cannot read.
        const isOnlyNegative = unreadable === MAX_SIZE && /^-\d+$/.test(max ?? "");
        const isRefused = spec.replicas === undefined && min !== undefined && max !== undefined && !isOnlyNegative;
        yield {
          at: manifest.document.locate(["metadata", "annotations", unreadable]),
          message: `${unreadable} must be a number of machines, not ${quote(annotations[unreadable] ?? "")}`,
          fix: "Write a whole number, in quotes.",
          ...(isRefused && { severity: "error" }),
        };
      } else if (min === undefined || max === undefined)
        yield {
          at: annotation,
          message: `the autoscaler's ${min === undefined ? "min" : "max"}-size annotation is missing`,
        };
      else if (!(Number(min) <= Number(max)))
        yield { at: annotation, message: `the autoscaler's min-size ${min} is not at most its max-size ${max}` };
      else if (spec.replicas !== undefined)
        yield {
          at: at("replicas"),
          message: "replicas is set beside the autoscaler annotations, and counts only at creation",
        };
    },
  },
];

function* selectorProblems({ spec: { selector, clusterName }, at }: Shaped<HealthCheckSpec>) {
  const malformed = selectorFault(selector);
  if (malformed || requirementsOf(selector).length === 0)
    yield { at: at("selector"), message: `the selector is ${malformed ? `malformed: ${malformed}` : "empty"}` };
  const other = selector.matchLabels?.[CLUSTER_LABEL] ?? clusterName;
  if (other === clusterName) return;
  yield {
    at: at("selector", "matchLabels", CLUSTER_LABEL),
    message: `the selector's cluster-name label ${quote(other)} differs from clusterName ${quote(clusterName)}`,
  };
}
