// The provider for Cluster API on Google Compute Engine.

import { stringAt } from "../../lib/json.ts";
import { formatId, type KubeObject } from "../../lib/kube/object.ts";
import type { Identity } from "../../model/identity.ts";
import type { Provider } from "../../model/provider.ts";
import { GENERATED_KINDS } from "../cluster-api/generated.ts";
import { MACHINE_SET } from "../cluster-api/kinds.ts";
import { running } from "../cluster-api/running.ts";
import { steps } from "../cluster-api/steps.ts";
import { endpointOf } from "../cluster-api/traits.ts";
import { controlledInSpec } from "../shared/field-owners.ts";
import { health } from "./health.ts";
import { API_VERSION, EVENT, GCP_CLUSTER, GCP_CLUSTER_TEMPLATE, GCP_MACHINE, GCP_MACHINE_TEMPLATE } from "./kinds.ts";
import { changeRules } from "./rules/changes.ts";
import { firewallRules } from "./rules/firewall.ts";
import { fleetRules } from "./rules/fleet.ts";
import { machineRules } from "./rules/machines.ts";
import { nameRules } from "./rules/names.ts";
import { placementRules } from "./rules/placement.ts";
import { normalize, SUPPLIED_KEYS, specPath } from "./specs.ts";
import { units } from "./units.ts";

/** Google Cloud knows a cluster's resources by its name alone, whichever namespace or target it is in. */
function identities(cluster: KubeObject): Identity[] {
  return [...endpointOf(cluster), `name ${cluster.metadata.name} in project ${stringAt(cluster, "spec", "project")}`];
}

/** The teardown signs in with these credentials. */
function needs(object: KubeObject): string[] {
  const [name, namespace] = ["name", "namespace"].map((key) =>
    stringAt(object, ...specPath(object), "credentialsRef", key),
  );
  return name ? [formatId({ kind: "Secret", namespace, name })] : [];
}

export const gcp: Provider = {
  name: "gcp",
  schemas: "gcp.json",
  apiGroups: [
    {
      name: "infrastructure.cluster.x-k8s.io",
      kinds: ["GCPMachinePool", "GCPManagedCluster", "GCPManagedControlPlane", "GCPManagedMachinePool"],
      isShared: true,
    },
  ],
  rules: [...machineRules, ...placementRules, ...firewallRules, ...nameRules, ...fleetRules, ...changeRules],
  kinds: {
    [GCP_CLUSTER]: { normalize, needs, identities, controlledFields: controlledInSpec("controlPlaneEndpoint") },
    [GCP_CLUSTER_TEMPLATE]: { normalize, needs },
    [GCP_MACHINE]: {
      normalize,
      holdsMachines: true,
      secretFields: SUPPLIED_KEYS,
      controlledFields: controlledInSpec("providerID"),
    },
    [GCP_MACHINE_TEMPLATE]: { normalize, secretFields: SUPPLIED_KEYS },
  },
  observes: [
    ...GENERATED_KINDS,
    ...[MACHINE_SET, GCP_CLUSTER, GCP_MACHINE].map((kind) => ({ kind })),
    { kind: EVENT, fieldSelector: `type=Warning,involvedObject.apiVersion=${API_VERSION}` },
  ],
  units,
  steps,
  health,
  running,
};
