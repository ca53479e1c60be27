// The names of the kinds of EKS Anywhere and Tinkerbell that have no bundled schema.

import type { ApiGroup } from "../../model/provider.ts";

const OTHER_PROVIDERS = ["CloudStack", "Nutanix", "Snow", "VSphere"];

export const API_GROUPS: readonly ApiGroup[] = [
  {
    name: "anywhere.eks.amazonaws.com",
    kinds: [
      ...OTHER_PROVIDERS.flatMap((vendor) => [`${vendor}DatacenterConfig`, `${vendor}MachineConfig`]),
      ...["AWSDatacenterConfig", "DockerDatacenterConfig", "SnowIPPool"],
      ...["AWSIamConfig", "OIDCConfig", "FluxConfig", "GitOpsConfig"],
      ...["Bundles", "EKSARelease", "ControlPlaneUpgrade", "MachineDeploymentUpgrade", "NodeUpgrade"],
    ],
  },
  { name: "tinkerbell.org", kinds: ["Template", "Workflow", "WorkflowRuleSet"] },
  { name: "bmc.tinkerbell.org", kinds: ["Job", "Task"] },
];
