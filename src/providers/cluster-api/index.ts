import type { Provider } from "../../model/provider.ts";
import { health } from "./health.ts";
import {
  CLUSTER,
  CLUSTER_CLASS,
  CONTROL_PLANE,
  MACHINE,
  MACHINE_DEPLOYMENT,
  MACHINE_POOL,
  MACHINE_SET,
} from "./kinds.ts";
import { referredIds } from "./references.ts";
import { units } from "./units.ts";

const REFERRING = [CLUSTER, CLUSTER_CLASS, CONTROL_PLANE, MACHINE_DEPLOYMENT, MACHINE_POOL];

export const clusterApi: Provider = {
  name: "cluster-api",
  rules: [],
  kinds: Object.fromEntries(REFERRING.map((kind) => [kind, { needs: referredIds }])),
  protects: [
    ...[MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET, MACHINE].map((kind) => `${kind}/*`),
    "*ControlPlane.controlplane.cluster.x-k8s.io/*",
    ...["Cluster", "Machine", "MachinePool"].map((suffix) => `*${suffix}.infrastructure.cluster.x-k8s.io/*`),
  ],
  carriesMachines: [`${CLUSTER}/*`],
  units,
  health,
};
