// The names of the kinds of EKS Anywhere and Tinkerbell that have no bundled schema.

import type { ApiGroup } from "../../model/provider.ts";

const OTHER_PROVIDERS = ["CloudStack", "Nutanix", "Snow", "VSphere"];

export const DATACENTER_KINDS = ["Tinkerbell", ...OTHER_PROVIDERS, "AWS", "Docker"].map(
  (vendor) => `${vendor}DatacenterConfig`,
);

export const API_GROUPS: readonly ApiGroup[] = [
  {
    name: "anywhere.eks.amazonaws.com",
    kinds: [
      ...OTHER_PROVIDERS.flatMap((vendor) => [`${vendor}DatacenterConfig`, `${vendor}MachineConfig`]),
      ...["AWSDatacenterConfig", "DockerDatacenterConfig", "SnowIPPool"],
      ...["Bundles", "EKSARelease", "ControlPlaneUpgrade", "MachineDeploymentUpgrade", "NodeUpgrade"],
    ],
  },
  { name: "tinkerbell.org", kinds: ["Template", "Workflow", "WorkflowRuleSet"] },
  { name: "bmc.tinkerbell.org", kinds: ["Job", "Task"] },
];
