// The Cluster API provider.

import { kindOf } from "../../lib/kube/object.ts";
import type { Provider } from "../../model/provider.ts";
import { API_GROUPS } from "./api-groups.ts";
import { GENERATED_KINDS } from "./generated.ts";
import { health } from "./health.ts";
import { CLUSTER, MACHINE, MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET } from "./kinds.ts";
import { changeRules } from "./rules/changes.ts";
import { classChangeRules } from "./rules/class-changes.ts";
import { classRules } from "./rules/classes.ts";
import { controlPlaneRules } from "./rules/control-plane.ts";
import { editRules } from "./rules/edits.ts";
import { imageRules } from "./rules/images.ts";
import { kubeadmRules } from "./rules/kubeadm.ts";
import { kubeletRules } from "./rules/kubelet.ts";
import { linkRules } from "./rules/links.ts";
import { machineRules } from "./rules/machines.ts";
import { namingRules } from "./rules/naming.ts";
import { objectRules } from "./rules/objects.ts";
import { patchRules } from "./rules/patches.ts";
import { resourceSetRules } from "./rules/resource-sets.ts";
import { storedDefaultRules } from "./rules/stored-defaults.ts";
import { topologyRules } from "./rules/topology.ts";
import { variableSchemaRules } from "./rules/variable-schemas.ts";
import { versionChangeRules } from "./rules/version-changes.ts";
import { workerRules } from "./rules/workers.ts";
import { running } from "./running.ts";
import { steps } from "./steps.ts";
import { KINDS, traitsByName } from "./traits.ts";
import { units } from "./units.ts";

/** By Cluster API's contract, whichever provider defines them. */
const NAMESPACED = /(?:Template|Cluster|Machine|MachinePool|ControlPlane|Config)\.\w+\.cluster\.x-k8s\.io$/;

/** Any cluster that ends in a `cluster.x-k8s.io` Cluster, whatever its infrastructure. */
export const clusterApi: Provider = {
  name: "cluster-api",
  schemas: "cluster-api.json",
  apiGroups: API_GROUPS,
  rules: [
    ...objectRules,
    ...workerRules,
    ...classRules,
    ...controlPlaneRules,
    ...kubeadmRules,
    ...kubeletRules,
    ...namingRules,
    ...machineRules,
    ...variableSchemaRules,
    ...patchRules,
    ...resourceSetRules,
    ...imageRules,
    ...linkRules,
    ...topologyRules,
    ...editRules,
    ...versionChangeRules,
    ...changeRules,
    ...classChangeRules,
    ...storedDefaultRules,
  ],
  kinds: KINDS,
  traitsByName,
  protects: [
    ...[MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET, MACHINE].map((kind) => `${kind}/*`),
    "*ControlPlane.controlplane.cluster.x-k8s.io/*",
    ...["Cluster", "Machine", "MachinePool"].map((suffix) => `*${suffix}.infrastructure.cluster.x-k8s.io/*`),
  ],
  carriesMachines: [`${CLUSTER}/*`],
  namespaceOf: ({ value }, fallback) => (NAMESPACED.test(kindOf(value)) ? fallback : undefined),
  // Until a rollout is over, the old MachineSet still needs the old template.
  observes: [{ kind: MACHINE_SET }, ...GENERATED_KINDS],
  units,
  steps,
  health,
  running,
};
