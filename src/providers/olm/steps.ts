import { lazy } from "../../lib/collections.ts";
import { stringAt } from "../../lib/json.ts";
import { kindOf, kindOfId } from "../../lib/kube/object.ts";
import type { Live } from "../../model/backend.ts";
import { presentObject } from "../../model/backend.ts";
import type { StepContext } from "../../model/provider.ts";
import type { Delete, Step } from "../../model/step.ts";
import { isApply, stopWrites } from "../../model/step.ts";
import { rootOf } from "../../model/unit.ts";
import { health } from "./health.ts";
import { CSV, DEPLOYMENT } from "./kinds.ts";
import { missingApi, missingPermission } from "./requirements.ts";
import type { Installation } from "./units.ts";
import { installationOf } from "./units.ts";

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
  const amended = proposed.map((step) => (step.action === "delete" ? afterSuccessor(step, context) : step));
  if (!installation) return amended;
  return installation.isDirect
    ? inOrder(amended.map(finalIfUnrecoverable), installation, context.live)
    : amended.map(unlessCopy);
}

function modeChange({ isDirect }: Installation, { members }: StepContext): string | undefined {
  if (!members().some((id) => kindOfId(id) === (isDirect ? CSV : DEPLOYMENT))) return undefined;
  const [installer, mode] = isDirect ? ["OLM", "olm"] : ["fleetwright", "direct"];
  return `${installer} installed this operator, and the target's mode has changed. Set providers.olm.mode: ${mode}, or remove the operator first.`;
}

/** What an operator leaves behind goes once the version that follows it is ready, and needs no approval. */
function afterSuccessor(step: Delete, { name, unit, units, live, hasStep }: StepContext): Step {
  const successor = unit ?? units.find((each) => each.succeeds?.includes(name));
  if (!successor || !installationOf(successor)) return step;
  const root = presentObject(live.get(rootOf(successor)));
  const isReady =
    root &&
    !successor.blockedBy?.(live) &&
    health(root, successor, live).health === "ready" &&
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
