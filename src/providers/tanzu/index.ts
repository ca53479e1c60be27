// The provider for Tanzu Mission Control's cluster manifest.

import { TMC_CLUSTER } from "../../backends/tmc/objects.ts";
import type { Provider } from "../../model/provider.ts";
import { GENERATED_KINDS } from "../cluster-api/generated.ts";
import { CLUSTER_CLASS } from "../cluster-api/kinds.ts";
import { imageFieldsBelow } from "../cluster-api/workload.ts";
import { health } from "./health.ts";
import { recognize, TANZU_CLUSTER } from "./manifest.ts";
import { groupsOfTmcCluster, OF_CLUSTER, OF_NODES } from "./mission-control/machines.ts";
import { changeRules } from "./rules/changes.ts";
import { clusterRules, SUPERVISORS_CLUSTER } from "./rules/cluster.ts";
import { running } from "./running.ts";
import { steps } from "./steps.ts";
import { units } from "./units.ts";

/** Tanzu Mission Control's cluster manifest, applied through its API or as a Cluster API Cluster. */
export const tanzu: Provider = {
  name: "tanzu",
  schemas: "tanzu.json",
  recognize,
  rules: [...clusterRules, ...changeRules],
  kinds: {
    // Mission Control's class, with its schemas, comes from the server.
    [TANZU_CLUSTER]: {
      embedsSchemas: true,
      versionFields: ["/spec/topology/version"],
      imageFields: (cluster) => imageFieldsBelow(cluster, ["spec", "topology", "variables"]),
    },
    [TMC_CLUSTER]: {
      isCluster: true,
      machineGroups: groupsOfTmcCluster,
      controlledFields: () => ["/spec/tmcManaged"],
      replacingFields: [
        ...OF_CLUSTER,
        "controlPlane/osImage",
        "controlPlane/overrides",
        ...OF_NODES.map((field) => `nodePools/*/${field}`),
      ].map((field) => `/spec/topology/${field}`),
    },
  },
  carriesMachines: [`${SUPERVISORS_CLUSTER}/*`, `${TMC_CLUSTER}/*`],
  inputKinds: ({ backend }) => [TANZU_CLUSTER, ...(backend === "tmc" ? [CLUSTER_CLASS] : [])],
  observes: [{ kind: "Secret", fieldSelector: "type=cluster.x-k8s.io/secret" }, ...GENERATED_KINDS],
  units,
  steps,
  health,
  running,
};
