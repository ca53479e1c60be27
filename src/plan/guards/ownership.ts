// Taking an object over from Flux, Argo CD or another fleet.

import type { Json, Path } from "../../lib/json.ts";
import { listAt, objectAt, parseJson, valueAt } from "../../lib/json.ts";
import { toPointer, withField } from "../../lib/json-pointer.ts";
import { namesItem, owns } from "../../lib/kube/managed-fields.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { someOf } from "../../lib/text.ts";
import { ownerLabels } from "../../model/fleet.ts";
import type { Stop, Update } from "../../model/step.ts";
import type { FieldRules } from "../diff.ts";
import { fieldChanges } from "../diff.ts";
import type { PlanInput } from "../input.ts";
import { isOurs } from "../preconditions.ts";

const FLUX_LABELS = ["kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name"];
const FLUX_MANAGER = /^(?:kustomize|helm)-controller$/;
const ARGO_MANAGER = /^argocd-/;
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
/** What those tools write for themselves. */
const BOOKKEEPING =
  /toolkit\.fluxcd\.io\/|argoproj\.io\/|^meta\.helm\.sh\/|^app\.kubernetes\.io\/(?:instance|managed-by)$|last-applied-configuration$/;

/** The managers whose fields become ours. Left in place, they would keep alive what git drops. */
export function formerManagers({ metadata }: KubeObject): string[] {
  return (metadata.managedFields ?? []).flatMap(({ manager = "", subresource }) =>
    !subresource && (FLUX_MANAGER.test(manager) || ARGO_MANAGER.test(manager)) ? manager : [],
  );
}

export function managedElsewhere(input: PlanInput, id: string, live: KubeObject): Stop | undefined {
  const { metadata } = live;
  if (input.adopt) return undefined;
  if (input.target.backend === "tmc") {
    const owner = Object.entries(ownerLabels(input.target)).map(([key, ours]) => [
      metadata.labels?.[key] ?? ours,
      ours,
    ]);
    const reason = `It belongs to fleet ${owner[0]?.[0]}, target ${owner[1]?.[0]}. If that is out of date, run once with --adopt.`;
    return owner.some(([given, ours]) => given !== ours) ? { action: "hold", id, reason } : undefined;
  }
  const entry = input.inventory?.entries.get(id);
  if (entry && isOurs(entry, live)) return undefined;
  const managers = formerManagers(live);
  const byFlux =
    FLUX_LABELS.some((label) => metadata.labels?.[label]) || managers.some((name) => FLUX_MANAGER.test(name));
  if (!byFlux && managers.length === 0 && !metadata.annotations?.["argocd.argoproj.io/tracking-id"]) return undefined;
  return {
    action: "hold",
    id,
    reason: `${byFlux ? "Flux" : "Argo CD"} manages it. Suspend it there, then run fleetwright with --adopt.`,
  };
}

/** It is held for another owner, or is to be taken from one. */
export function isContested(input: PlanInput, id: string, live: KubeObject): boolean {
  return input.adopt ? formerManagers(live).length > 0 : managedElsewhere(input, id, live) !== undefined;
}

export function withOutlook(hold: Stop, { fields }: Update): Stop {
  const outlook =
    fields.length > 0
      ? `That would change ${someOf(fields.map(({ path }) => path))}.`
      : "That would change none of its fields.";
  return { ...hold, reason: `${hold.reason} ${outlook}` };
}

/** The update, with the fields that only the former managers set and that it will therefore remove. */
export function asAdoption(update: Update, rules: FieldRules): Update {
  const { live, object } = update;
  const takesOver = formerManagers(live);
  // A client-side apply also comes to own the server's defaults, which return by themselves.
  const asked = parseJson(live.metadata.annotations?.[LAST_APPLIED] ?? "");
  const [theirs, others] = [true, false].map((isFormer) =>
    (live.metadata.managedFields ?? []).filter(({ manager = "" }) => takesOver.includes(manager) === isFormer),
  );
  const paths = (theirs ?? [])
    .flatMap(({ fieldsV1, operation }) =>
      ownedButUnset(fieldsV1, { live, wanted: object, asked: operation === "Update" && asked ? asked : live }, []),
    )
    .filter((path) => !others?.some(({ fieldsV1 }) => owns(fieldsV1, live, path.map(String))))
    .filter((path) => path[0] !== "metadata" || !BOOKKEEPING.test(String(path[2])));
  const dropped = paths.flatMap((path) => fieldChanges(withField(live, path, undefined), live, rules));
  return { ...update, cause: "git", takesOver, dropped: paths.map(toPointer), fields: [...update.fields, ...dropped] };
}

type Sides = Record<"live" | "wanted" | "asked", Json | undefined>;

function ownedButUnset(fields: Json | undefined, sides: Sides, path: Path): Path[] {
  const keys = Object.keys(objectAt(fields)).filter((key) => key !== ".");
  if (sides.live === undefined || sides.asked === undefined) return [];
  if (keys.length === 0) return sides.wanted === undefined ? [path] : [];
  if (sides.wanted === undefined && typeof path.at(-1) === "number") return [path];
  return keys.flatMap((key) => {
    const step = (value: Json | undefined) =>
      key.startsWith("f:") ? key.slice(2) : listAt(value).findIndex((item) => namesItem(key, item, true));
    const child = (value: Json | undefined) => valueAt(value, step(value));
    return ownedButUnset(
      valueAt(fields, key),
      { live: child(sides.live), wanted: child(sides.wanted), asked: child(sides.asked) },
      [...path, step(sides.live)],
    );
  });
}
