// Forms the unit of a cluster that is applied through Mission Control.

import { TMC_CLASS } from "../../../backends/tmc/objects.ts";
import { stringAt } from "../../../lib/json.ts";
import { formatId, idOf } from "../../../lib/kube/object.ts";
import { someOf } from "../../../lib/text.ts";
import type { Observed } from "../../../model/backend.ts";
import { indexManifests } from "../../../model/document.ts";
import type { Context, UnitContext } from "../../../model/provider.ts";
import type { Unit } from "../../../model/unit.ts";
import { CLUSTER_CLASS } from "../../cluster-api/kinds.ts";
import { variableProblems, workerClassProblems } from "../../cluster-api/rules/topology.ts";
import type { Cluster } from "../clusters.ts";
import { unitOf } from "../unit.ts";
import { renderForTmc } from "./render.ts";

export function tmcUnit(cluster: Cluster, context: UnitContext): Unit {
  const object = renderForTmc(cluster, context.target);
  const classId = formatId({
    kind: TMC_CLASS,
    namespace: object.metadata.namespace,
    name: cluster.spec.topology.clusterClass,
  });
  return {
    ...unitOf(cluster, object, context.manifests),
    reads: [classId],
    blockedBy: (live) => (live.served(TMC_CLASS) ? classObstacle(cluster, live.get(classId), context) : undefined),
  };
}

/** The class on the server has the last word, whatever copy the repository holds. */
function classObstacle(
  { twin, manifest, fullName, spec }: Cluster,
  observed: Observed,
  context: Context,
): string | undefined {
  const name = spec.topology.clusterClass;
  if (observed.state === "unknown") return `Its class ${name} cannot be read: ${observed.cause}.`;
  if (observed.state === "absent")
    return `Mission Control has no class ${name} in provisioner ${fullName.provisionerName}. Correct clusterClass.`;
  const namespace = stringAt(twin.object, "spec", "topology", "classRef", "namespace") ?? fullName.provisionerName;
  const object = { ...observed.object, apiVersion: twin.object.apiVersion, metadata: { name, namespace } };
  const view = indexManifests([twin, { ...manifest, id: idOf(object), kind: CLUSTER_CLASS, object }]);
  const problems = [...workerClassProblems(view), ...variableProblems(view, context)].filter(
    ({ severity }) => severity !== "warning",
  );
  const faults = problems.map(({ at, message }) => `${at.file}:${at.line}: ${message}`);
  return faults.length > 0 ? `It does not fit its class as Mission Control has it. ${someOf(faults)}.` : undefined;
}
