// Numbers the templates of a rendered cluster, and keeps a live name for as long as its content is right.

import { digest } from "../../../lib/digest.ts";
import { valueAt } from "../../../lib/json.ts";
import { formatId, idOf, type KubeObject, kindOf, parseId, withMetadata } from "../../../lib/kube/object.ts";
import { type Live, presentObject } from "../../../model/backend.ts";
import { referredIds } from "../../cluster-api/references.ts";
import { convert } from "../../cluster-api/shape.ts";
import { MACHINE_TEMPLATE, EKSA_NAMESPACE as namespace } from "../kinds.ts";
import type { Rendering } from "./cluster.ts";
import { isContained, opened, withLoginsAlike } from "./sameness.ts";

/** What a template was rendered as. Unlike a look at its fields, it also tells when one has been removed. */
const RENDERED = "fleetwright.dev/rendered";

function numbered(template: KubeObject, number: number): KubeObject {
  return withMetadata(template, {
    name: `${template.metadata.name}-${number}`,
    annotations: { [RENDERED]: digest(template.spec ?? {}) },
  });
}

export function isNumbered({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[RENDERED] !== undefined;
}

/** Without a cluster to look at, every template is the first. */
export const placeFirst: Rendering["place"] = (template) => numbered(template, 1);

/** A new name replaces every machine of the group, so the live one is kept for as long as its content is right. */
export function placeAmong(live: Live): Rendering["place"] {
  return (template, user) => {
    const find = (name: string) => presentObject(live.get(formatId({ kind: kindOf(template), namespace, name })));
    const owner = presentObject(live.get(formatId({ ...user, namespace })));
    const current = (owner ? referredIds(owner) : []).map(parseId).find(({ kind }) => kind === kindOf(template))?.name;
    const existing = current === undefined ? undefined : find(current);
    const suffix = numberIn(current, template);
    // If the template in use has been deleted, it is made again under its name.
    return existing
      ? (asKept(template, existing) ?? firstFitting(template, suffix + 1, live))
      : firstFitting(template, suffix || 1, live);
  };
}

/** The number at the end of a live template's name. It is 0 if that is not one of our names for this template. */
function numberIn(name: string | undefined, template: KubeObject): number {
  if (!name?.startsWith(`${template.metadata.name}-`)) return 0;
  return Number(/\d+$/.exec(name)?.[0] ?? 0);
}

/** A pass that was cut short may have left a template under the next name, with this content or another. */
function firstFitting(template: KubeObject, number: number, live: Live): KubeObject {
  const candidate = numbered(template, number);
  const taken = presentObject(live.get(idOf(candidate)));
  return taken ? (asKept(template, taken) ?? firstFitting(template, number + 1, live)) : candidate;
}

function asKept(wanted: KubeObject, existing: KubeObject): KubeObject | undefined {
  const { name, annotations } = existing.metadata;
  const stamp = annotations?.[RENDERED];
  // A machine template is immutable, and an adopted template is not ours to respell.
  const asItIs = { ...wanted, apiVersion: existing.apiVersion, spec: existing.spec ?? {} };
  if (stamp === undefined) {
    const [ours, theirs] = withLoginsAlike(
      valueAt(wanted.spec, "template", "spec"),
      valueAt(convert(existing).spec, "template", "spec"),
    );
    return isContained(opened(ours), opened(theirs)) ? withMetadata(asItIs, { name }) : undefined;
  }
  if (stamp !== digest(wanted.spec ?? {})) return undefined;
  return withMetadata(kindOf(wanted) === MACHINE_TEMPLATE ? asItIs : wanted, {
    name,
    annotations: { [RENDERED]: stamp },
  });
}
