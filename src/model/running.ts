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

/** What a provider sees of a group. The core fills in what is missing from the live spec and the cluster's health. */
export interface SeenGroup {
  name: string;
  ready?: number | undefined;
  /** For a target that gives no count: all of its machines are ready. */
  isReady?: boolean | undefined;
  wanted?: number | undefined;
  machines?: readonly MachineStatus[] | undefined;
}

export interface Running {
  /** The versions that the target reports. Undefined if it reports none. */
  versions?: readonly string[] | undefined;
  /** For a cluster whose version is not set in git: the version that it is to have. */
  wantedVersion?: string | undefined;
  groups: readonly SeenGroup[];
  /** The condition that best explains why the cluster is not ready. */
  condition?: ConditionStatus | undefined;
  /** Its controller is replacing machines. It may do so with no edit, as when certificates are about to expire. */
  isRolling?: boolean;
}

export const CONTROL_PLANE_GROUP = "control plane";

/** Leaves out the times and generations of a live condition, which would change a status with no news in it. */
export function conditionStatus({ type, status, reason, message }: ConditionStatus): ConditionStatus {
  return { type, status, ...(reason && { reason }), ...(message && { message }) };
}

/** A status has no field for this but the workflow's state, in the words of its controller. */
export function isFailedWorkflow(state = ""): boolean {
  return /FAILED|TIMEOUT/.test(state);
}
