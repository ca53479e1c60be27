// Amends a server's steps, so that one which is in use is left alone.

import { someOf } from "../../lib/text.ts";
import { presentObject } from "../../model/backend.ts";
import type { StepContext } from "../../model/provider.ts";
import { changesNothing, type Step, type Update } from "../../model/step.ts";
import { claimantOf, outOfService } from "./servers.ts";

const RETIRE =
  "To retire the server, annotate its Cluster API Machine with cluster.x-k8s.io/delete-machine and lower its group's count.";

/** A claimed server is never changed or pruned. Its Machine and Secret may change, so that passwords can be rotated. */
export function serverSteps(proposed: readonly Step[], { name, live }: StepContext): Step[] {
  const own = proposed.find((step) => step.id === name);
  // The very object that was compared, as that is the one whose resourceVersion guards the write.
  const hardware = own && "live" in own ? own.live : presentObject(live.get(name));
  const claimant = hardware && claimantOf(hardware);
  const needed = proposed.filter((step) => !(claimant && step === own && changesNothing(step)));
  return needed.map((step): Step => {
    if (step.action !== "delete" && !(step.action === "update" && step.id === name)) return step;
    // A claim can land at any time.
    if (step.action === "update" && isChangeOfService(step)) return { ...step, exact: true };
    if (!claimant) return step.id === name ? { ...step, exact: true } : step;
    const reason =
      step.action === "delete"
        ? `The server is claimed by ${claimant}, so it is kept. ${RETIRE}`
        : `The server is claimed by ${claimant}, so ${someOf(step.fields.map((field) => field.path))} cannot change. Undo the edit, or wait until it is released.`;
    return { action: "block", id: step.id, reason };
  });
}

/** A claim does not rest on the server's own labels, so those may go and come back while it is claimed. */
function isChangeOfService({ live, predicted, fields }: Update): boolean {
  const isMarked = outOfService(live) !== undefined || outOfService(predicted) !== undefined;
  const isOnlyMetadata = fields.every(({ path }) => /^\/metadata\/(?:labels|annotations)/.test(path));
  return isMarked && isOnlyMetadata && claimantOf(predicted) === claimantOf(live);
}
