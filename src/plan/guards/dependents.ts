import { groupBy } from "../../lib/collections.ts";
import { idOf, kindOfId, parseId } from "../../lib/kube/object.ts";
import { isStop, type Step, type Stop } from "../../model/step.ts";
import type { PlanInput } from "../input.ts";

// The guards that no approval lifts: an object stays while something still depends on it.

/** A unit's root goes alone and first, because its teardown may read the other members. */
export function afterTheirRoots(input: PlanInput, steps: readonly Step[]): Step[] {
  const byId = new Map(steps.map((step) => [step.id, step]));
  return steps.map((step) => {
    const unit = input.inventory?.entries.get(step.id)?.unit ?? step.id;
    const root = unit === step.id || input.desired.has(unit) ? undefined : byId.get(unit);
    if (!root || (step.action !== "delete" && step.action !== "hold")) return step;
    return behind(root, step.id, `It goes with ${unit}`);
  });
}

/** A rename is a creation and a deletion. The old object stays until the new one exists. */
export function afterTheirSuccessors(input: PlanInput, steps: readonly Step[]): Step[] {
  const unborn = steps.filter(({ id }) => input.desired.has(id) && input.live.get(id).state !== "present");
  const byFile = new Map(unborn.map(({ id }) => [input.desired.get(id)?.file, id]));
  // A slip in apiVersion or kind leaves the name as it was.
  const byName = new Map(unborn.map(({ id }) => [parseId(id).name, id]));
  return steps.map((step): Step => {
    const successor = byName.get(parseId(step.id).name) ?? byFile.get(input.inventory?.entries.get(step.id)?.file);
    if (step.action !== "delete" || successor === undefined) return step;
    return { action: "wait", id: step.id, reason: `It is deleted once ${successor}, which may replace it, exists.` };
  });
}

export function whileNeeded(input: PlanInput, steps: readonly Step[]): Step[] {
  if (!steps.some((step) => step.action === "delete")) return [...steps];
  const { traits, live } = input;
  const blind = traits.needingKinds.find((kind) => live.list(kind) === undefined);
  const objects = [
    ...traits.needingKinds.flatMap((kind) => live.list(kind) ?? []),
    ...[...input.desired.values()].map(({ object }) => object),
  ];
  const needs = objects.flatMap((object) => traits.needs(object).map((id) => ({ id, by: idOf(object) })));
  const users = groupBy(needs, ({ id }) => id);
  const byId = new Map(steps.map((step) => [step.id, step]));
  return steps.map((step): Step => {
    if (step.action !== "delete") return step;
    const { id } = step;
    if (blind) return { action: "wait", id, reason: `A ${blind} may still need it, and those cannot be read.` };
    const user = users.get(id)?.[0].by;
    if (user === undefined) return step;
    // What a controller has made, such as an old MachineSet, goes by itself.
    const isOurs = input.desired.has(user) || byId.has(user);
    return behind(isOurs ? byId.get(user) : { action: "wait", id: user, reason: "" }, id, `It is needed by ${user}`);
  });
}

/** A cluster's teardown may read anything beside it, such as credentials that nothing in git points to. */
export function afterTheirClusters({ traits, desired, inventory }: PlanInput, steps: readonly Step[]): Step[] {
  const isCluster = (id: string) => traits.of(kindOfId(id)).isCluster;
  const unitOf = (id: string) => inventory?.entries.get(id)?.unit ?? id;
  const leaving = groupBy(
    steps.filter(({ id }) => isCluster(unitOf(id)) && !desired.has(unitOf(id))),
    ({ id }) => parseId(id).namespace,
  );
  return steps.map((step) => {
    const { kind, namespace } = parseId(step.id);
    const isLoose = step.action === "delete" && unitOf(step.id) === step.id && !traits.carriesMachines(step.id);
    const parts = leaving.get(namespace) ?? [];
    const roots = parts.filter(({ id }) => isCluster(id));
    // A Secret also outlasts what the cluster leaves behind.
    const cluster =
      kind === "Secret" ? (roots[0] ?? parts[0]) : roots.find(({ action }) => action === "delete" || action === "wait");
    return isLoose && cluster ? behind(cluster, step.id, `It may be needed by ${cluster.id}`) : step;
  });
}

/** Waits for another object that is on its way out, and is held if that one stays. */
export function behind(other: Step | undefined, id: string, relation: string): Stop {
  if (other && (!isStop(other) || other.action === "wait"))
    return { action: "wait", id, reason: `${relation}, which has to go first.` };
  return { action: "hold", id, reason: `${relation}, which stays.` };
}
