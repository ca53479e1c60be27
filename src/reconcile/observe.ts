import { isValid, type Loader } from "../desired/load.ts";
import { type DesiredUnits, withMembers } from "../desired/units.ts";
import { groupBy } from "../lib/collections.ts";
import { ApiError, OperationalError } from "../lib/errors.ts";
import { kindOf, kindOfId, parseId, typeOfId } from "../lib/kube/object.ts";
import type { Backend, Live, ObservedType, ServedKinds } from "../model/backend.ts";
import type { Inventory } from "../model/inventory.ts";
import type { Unit } from "../model/unit.ts";
import { rootOf } from "../model/unit.ts";
import { type PlanInput, revisionOf } from "../plan/input.ts";
import { withApplied } from "../plan/next-inventory.ts";
import type { ObjectDiff } from "../plan/plan.ts";
import type { Pass } from "./context.ts";
import type { History } from "./history.ts";

export interface Observation {
  input: PlanInput;
  /** The inventory as the target has it. The input's may be a step ahead. */
  stored: Inventory | undefined;
}

/** Looks at the target, and at what is wanted there. */
export async function observe(
  pass: Pass,
  refresh: boolean,
  applied: ReadonlyMap<string, ObjectDiff>,
): Promise<Observation> {
  const { loader, target, signal } = pass;
  const served = await target.connect(refresh, signal);
  const stored = await target.loadInventory(signal).catch(inventoryFault(target, "read"));
  const current = pass.head.targets.get(pass.config.name);
  const inventory = withApplied(stored, applied, !isValid(current));
  const candidates = isValid(current)
    ? pass.history.desired(current, served)
    : await asLastApplied(pass.history, inventory, served);
  pass.onScene(candidates, inventory);
  const ids = () => [
    ...candidates.desired.keys(),
    ...(inventory?.entries.keys() ?? []),
    ...candidates.units.flatMap(({ reads = [] }) => reads),
  ];
  const live = await target.observe(typesToObserve(loader, candidates, inventory, served), signal, ids);
  const desired = isValid(current) ? settled(candidates, live) : onlyAsRecorded(settled(candidates, live), inventory);
  const { fleet, config, adopt, formerUids } = pass;
  const { providers, traits } = loader;
  return {
    stored,
    input: {
      ...desired,
      fleet,
      target: config,
      providers,
      traits,
      inventory,
      live,
      adopt,
      formerUids,
      now: pass.now(),
    },
  };
}

function typesToObserve(
  { providers, traits }: Loader,
  { units, desired }: DesiredUnits,
  inventory: Inventory | undefined,
  served: ServedKinds,
): ObservedType[] {
  const unwanted = [...(inventory?.entries.values() ?? [])].filter(({ id }) => !desired.has(id));
  const active = new Set([...units, ...unwanted].map(({ provider }) => provider));
  const observed = providers.flatMap(({ name, observes = [] }) => (active.has(name) ? observes : []));
  const listedWhole = new Set([...traits.needingKinds, ...observed.map(({ kind }) => kind)]);
  const owned = [
    ...[...desired.values()].map(({ id, object }) => ({ id, apiVersion: object.apiVersion })),
    ...unwanted,
  ];
  const byKind = groupBy(owned, ({ id }) => kindOfId(id));
  const types: ObservedType[] = [...byKind].flatMap(([kind, own]) => {
    const namespace = listedWhole.has(kind) ? undefined : soleNamespace(own);
    return [...new Set(own.map(({ apiVersion }) => apiVersion))].map((apiVersion) => ({
      ...typeOfId(own[0].id, apiVersion),
      namespace,
    }));
  });
  for (const { kind, fieldSelector } of observed) {
    const apiVersion = served(kind)?.apiVersions[0];
    if (apiVersion && !types.some((type) => kindOf(type) === kind))
      types.push({ ...typeOfId(`${kind}/`, apiVersion), fieldSelector, isOnlyRead: true });
  }
  return types;
}

/** Managing a few Secrets in one namespace is no reason to read everyone else's. */
function soleNamespace([first, ...others]: readonly [{ id: string }, ...{ id: string }[]]): string | undefined {
  const { kind, namespace } = parseId(first.id);
  const prefix = `${kind}/${namespace}/`;
  return others.every(({ id }) => id.startsWith(prefix)) ? namespace : undefined;
}

function settled(desired: DesiredUnits, live: Live): DesiredUnits {
  if (!desired.units.some((unit) => unit.renderAgainst)) return desired;
  return withMembers(
    desired.units.map((unit) => (unit.renderAgainst ? { ...unit, members: unit.renderAgainst(live) } : unit)),
  );
}

/** Each unit as git had it when its root was last applied. */
async function asLastApplied(
  history: History,
  inventory: Inventory | undefined,
  served: ServedKinds,
): Promise<DesiredUnits> {
  if (!inventory) return withMembers([]);
  const commits = new Map([...inventory.entries.values()].map((entry) => [entry.id, revisionOf(entry, inventory)]));
  const units: Unit[] = [];
  for (const commit of new Set(commits.values())) {
    for (const unit of (await history.desiredAt(commit, served))?.units ?? []) {
      if (commits.get(rootOf(unit)) === commit) units.push(unit);
    }
  }
  return withMembers(units);
}

/** Without what is half applied, or on its way out. */
function onlyAsRecorded({ units }: DesiredUnits, inventory: Inventory | undefined): DesiredUnits {
  return withMembers(
    units.flatMap((unit) => {
      const [root, ...others] = unit.members.filter(({ id }) => {
        const entry = inventory?.entries.get(id);
        return entry?.settled && !entry.removal && entry.revision === inventory?.entries.get(rootOf(unit))?.revision;
      });
      return root?.id === rootOf(unit) ? { ...unit, members: [root, ...others] as const } : [];
    }),
  );
}

/** Without its inventory, nothing on a target is safe to touch. */
export function inventoryFault({ address }: Backend, verb: string): (cause: unknown) => never {
  return (cause) => {
    throw cause instanceof ApiError
      ? new OperationalError(`Cannot ${verb} the inventory at ${address}: ${cause.message}`, { cause })
      : cause;
  };
}
