// What a cluster really runs, as its provider sees it on the target. These types are stored in status.json.

/** A condition of a live object, as Kubernetes reports it. */
export interface ConditionStatus {
  type: string;
  status: string;
  reason?: string;
  message?: string;
}

export interface MachineStatus {
  name: string;
  ready: boolean;
  /** Its controller's word for it, such as Provisioning, Running or Deleting. */
  phase?: string;
  version?: string;
  /** The name of the server that it is installed on. */
  server?: string;
  /** The state of the workflow that installs it. */
  workflow?: string;
  /** Why it is not ready. */
  condition?: ConditionStatus;
}

/** A control plane or a worker pool. */
export interface GroupStatus {
  name: string;
  /** The machines that are known to be ready. */
  ready: number;
  wanted: number;
  /** Absent if the target does not show single machines. */
  machines?: readonly MachineStatus[];
}

export interface Running {
  /** The versions that the target reports. Undefined if it reports none. */
  versions?: readonly string[] | undefined;
  /** The version that the live objects ask for. A cluster that is ready runs it. */
  specVersion?: string | undefined;
  /** The control plane comes first. `wanted` is what the live objects ask for. */
  groups: readonly GroupStatus[];
  /** The condition that best explains why the cluster is not ready. */
  condition?: ConditionStatus | undefined;
}
