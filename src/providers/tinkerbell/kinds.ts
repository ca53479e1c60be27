// Names the kinds of EKS Anywhere and Tinkerbell, as `Kind.group`.

export const HARDWARE = "Hardware.tinkerbell.org";
export const BMC_MACHINE = "Machine.bmc.tinkerbell.org";
export const EKSA_CLUSTER = "Cluster.anywhere.eks.amazonaws.com";

/** Where rows of hardware.csv always land. */
export const EKSA_NAMESPACE = "eksa-system";

export const DATACENTER_CONFIG = "TinkerbellDatacenterConfig.anywhere.eks.amazonaws.com";
export const MACHINE_CONFIG = "TinkerbellMachineConfig.anywhere.eks.amazonaws.com";
export const TEMPLATE_CONFIG = "TinkerbellTemplateConfig.anywhere.eks.amazonaws.com";
export const OIDC_CONFIG = "OIDCConfig.anywhere.eks.amazonaws.com";
export const AWS_IAM_CONFIG = "AWSIamConfig.anywhere.eks.amazonaws.com";
export const FLUX_CONFIG = "FluxConfig.anywhere.eks.amazonaws.com";
export const GITOPS_CONFIG = "GitOpsConfig.anywhere.eks.amazonaws.com";

/** What rendered mode reads, and does not apply. */
export const EKSA_KINDS = [
  EKSA_CLUSTER,
  DATACENTER_CONFIG,
  MACHINE_CONFIG,
  TEMPLATE_CONFIG,
  OIDC_CONFIG,
  AWS_IAM_CONFIG,
];

export const MACHINE_TEMPLATE = "TinkerbellMachineTemplate.infrastructure.cluster.x-k8s.io";
export const TINKERBELL_MACHINE = "TinkerbellMachine.infrastructure.cluster.x-k8s.io";
export const WORKFLOW = "Workflow.tinkerbell.org";
