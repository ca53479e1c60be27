// Amends an operator's steps, so that it is installed in order and replaced without a gap.

import { lazy } from "../../lib/collections.ts";
import { stringAt } from "../../lib/json.ts";
import { idOf, kindOf, kindOfId } from "../../lib/kube/object.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import type { StepContext } from "../../model/provider.ts";
import { type Delete, isApply, isPrune, type Step, stopWrites } from "../../model/step.ts";
import { rootOf, type Unit } from "../../model/unit.ts";
import { health } from "./health.ts";
import { CSV, DEPLOYMENT } from "./kinds.ts";
import { missingApi, missingPermission } from "./requirements.ts";
import { canHandOver, meetsRequirements, newerVersion, overlap } from "./succession.ts";
import { type Installation, installationOf } from "./units.ts";

/** A refusal that trying again cannot mend, by its HTTP status. */
const UNRECOVERABLE: Readonly<Record<number, string>> = {
  400: "PatchUnsuccessful",
  403: "InsufficientPermissions",
  422: "PatchUnsuccessful",
};

export function steps(proposed: readonly Step[], context: StepContext): readonly Step[] {
  const installation = installationOf(context.unit);
  const switched = installation && modeChange(installation, context);
  if (switched) return stopWrites(proposed, "hold", switched);
  const amended = proposed.map((step) => (isPrune(step) ? afterSuccessor(step, context) : step));
  if (!installation) return amended;
  return installation.isDirect
    ? inOrder(amended.map(finalIfUnrecoverable), installation, context.live)
    : amended.map(unlessCopy).map((step) => afterNewerVersion(step, installation, context));
}

function modeChange({ isDirect }: Installation, { members }: StepContext): string | undefined {
  if (!members().some((id) => kindOfId(id) === (isDirect ? CSV : DEPLOYMENT))) return undefined;
  const [installer, mode] = isDirect ? ["OLM", "olm"] : ["fleetwright", "direct"];
  return `${installer} installed this operator, and the target's mode has changed. Set providers.olm.mode: ${mode}, or remove the operator first.`;
}

/** After a revert, the older version is created only when the newer one is gone. OLM would delete it again. */
function afterNewerVersion(step: Step, { operator }: Installation, { live, hasStep }: StepContext): Step {
  const newer = step.action === "create" && kindOfId(step.id) === CSV && newerVersion(operator, live);
  if (!newer) return step;
  const { id } = step;
  if (hasStep(idOf(newer))) {
    return {
      action: "wait",
      id,
      reason: `It is created once ${idOf(newer)}, which replaces it, is gone.`,
      awaitsDeletion: true,
    };
  }
  return {
    action: "block",
    id,
    reason: `${idOf(newer)} replaces it, and is not from git. Commit that version, or delete it.`,
  };
}

/** Versions of one operator are named alike up to the version, as in `backup.v1.2.0`. */
function packageOf(id: string): string {
  return id.replace(/\.v?\d+\.\d+[^/]*$/, "");
}

/** The wanted operator that takes the place of a dropped one. */
function successorOf({ name, unit, units, live }: StepContext): Unit | undefined {
  const old = presentObject(live.get(name));
  const follows = (each: Unit) => {
    const wanted = installationOf(each)?.operator.manifest.object;
    return (
      wanted !== undefined && (packageOf(each.name) === packageOf(name) || (old !== undefined && overlap(old, wanted)))
    );
  };
  return unit ?? units.find((each) => each.succeeds?.includes(name)) ?? units.find(follows);
}

/** Whether OLM cannot bring the successor up while this CSV exists: it is a reverted version, or a broken one. */
function standsInTheWay({ live: old }: Delete, successor: Installation, live: Live): boolean {
  if (successor.isDirect || kindOf(old) !== CSV) return false;
  if (stringAt(old, "spec", "replaces") === successor.operator.name) return true;
  const next = presentObject(live.get(successor.operator.manifest.id));
  if (!next || !meetsRequirements(next)) return false;
  // A CSV that OLM has retired in favour of a broken one is in the way too, unless it is the one to take over from.
  return !canHandOver(old) || (old.metadata.name !== successor.predecessor(live) && overlap(old, next));
}

/** What an operator leaves behind goes once the version that follows it is ready, and needs no approval. */
function afterSuccessor(step: Delete, context: StepContext): Step {
  const { live, hasStep, now } = context;
  const successor = successorOf(context);
  const installation = installationOf(successor);
  if (!successor || !installation) return step;
  if (standsInTheWay(step, installation, live)) return { ...step, routine: true };
  const root = presentObject(live.get(rootOf(successor)));
  const isReady =
    root &&
    !successor.blockedBy?.(live) &&
    health(root, successor, live, now).health === "ready" &&
    !successor.members.some(({ id }) => hasStep(id));
  return isReady
    ? { ...step, routine: true }
    : { action: "wait", id: step.id, reason: `It is removed once ${successor.name} is ready.` };
}

function finalIfUnrecoverable(step: Step): Step {
  const reason = step.action === "fail" && UNRECOVERABLE[step.status ?? 0];
  return reason
    ? { ...step, final: true, reason: `${reason}: ${step.reason} It is not tried again until the commit changes.` }
    : step;
}

/** Nothing is made before the APIs are there, and no pod starts before its account has its permissions. */
function inOrder(proposed: readonly Step[], { operator }: Installation, live: Live): Step[] {
  const api = missingApi(operator, live);
  const permission = lazy(() => missingPermission(operator, live));
  return proposed.map((step) => {
    const missing = isApply(step) && (api ?? (kindOfId(step.id) === DEPLOYMENT && permission()));
    return missing ? { action: "wait", id: step.id, reason: `It needs ${missing}.` } : step;
  });
}

/** OLM copies a CSV into every namespace that it watches. */
function unlessCopy(step: Step): Step {
  if (step.action !== "update") return step;
  const { labels, annotations, namespace } = step.live.metadata;
  const origin = labels?.["olm.copiedFrom"] ?? annotations?.["olm.operatorNamespace"] ?? namespace;
  const isCopy =
    kindOf(step.live) === CSV && (origin !== namespace || stringAt(step.live, "status", "reason") === "Copied");
  return isCopy
    ? {
        action: "block",
        id: step.id,
        reason: `The live one is OLM's copy from namespace ${origin}. Install the operator in one namespace only.`,
      }
    : step;
}
