// Checks before each pass that a workload cluster can be reached, and says what it means if a target cannot.

import { OperationalError } from "../lib/errors.ts";
import type { TargetStatus } from "../model/status.ts";
import type { Access } from "../model/workload.ts";
import type { Connection } from "./connection.ts";
import type { ReconcileRequest } from "./context.ts";
import { type StatusContext, statusWithoutPass } from "./status.ts";

type NoAccess = Exclude<Access, { state: "found" }>;

/** The check resolves with undefined if the pass may go on. It closes a connection whose credentials are out of date. */
export function createAccessCheck(
  findAccess: ((signal: AbortSignal) => Promise<Access>) | undefined,
  connection: Connection,
): (signal: AbortSignal) => Promise<NoAccess | undefined> {
  let key: string | undefined;
  return async (signal) => {
    const access = await findAccess?.(signal).catch((error) => {
      // An outage of the management cluster does not stop the healing of a cluster that we can still reach.
      if (error instanceof OperationalError && connection.current()) return undefined;
      throw error;
    });
    if (!access) return undefined;
    const latest = access.state === "found" ? access.key : undefined;
    if (latest !== key) await connection.close();
    key = latest;
    return access.state === "found" ? undefined : access;
  };
}

/** "silent" is for a target that does not answer. */
export function statusOutOfReach(
  context: StatusContext,
  { isBeingBuilt }: ReconcileRequest,
  { state, reason }: NoAccess | { state: "silent"; reason: string },
): TargetStatus {
  if (state === "refused") return statusWithoutPass(context, "blocked", reason);
  const { previous } = context;
  const wasReached = previous !== undefined && (previous.units.length > 0 || previous.appliedRevision !== null);
  if (wasReached || (state === "silent" && !isBeingBuilt)) return statusWithoutPass(context, "unreachable", reason);
  const message = `The cluster is still being built, and gets its objects once its API answers. ${reason}`;
  return { ...statusWithoutPass(context, "waiting", message), awaitsCluster: true };
}
