export const HARDWARE = "Hardware.tinkerbell.org";
export const BMC_MACHINE = "Machine.bmc.tinkerbell.org";
export const EKSA_CLUSTER = "Cluster.anywhere.eks.amazonaws.com";

/** Where rows of hardware.csv always land. */
export const EKSA_NAMESPACE = "eksa-system";
