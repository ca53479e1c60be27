// Finds the objects that a target's status reports with a MAC, an address or an endpoint that git has taken from them.

import type { DesiredTarget } from "../desired/fleet.ts";
import { withMembers } from "../desired/units.ts";
import { lazy, memoized, remember } from "../lib/collections.ts";
import { approvalLine } from "../model/approvals.ts";
import { namesOf } from "../model/fleet.ts";
import type { Identity } from "../model/identity.ts";
import { latestStatus, type TargetStatus } from "../model/status.ts";
import type { Traits } from "../model/traits.ts";
import type { Lookups, ReportedHolder } from "../plan/lookups.ts";
import type { Head, Reports } from "./context.ts";
import type { LoadCommit } from "./history.ts";

export interface HolderSources {
  head: Head;
  traits: Traits;
  loadCommit: LoadCommit;
  reports(): Reports;
}

type IdentitiesById = NonNullable<TargetStatus["identities"]>;

const membersOf = memoized((target: DesiredTarget) => withMembers(target.units()).desired);

/** The identities that git gives to the objects of a target. */
export function identitiesInGit(target: DesiredTarget | undefined, traits: Traits): IdentitiesById {
  const identities: Record<string, readonly Identity[]> = {};
  for (const { id, object } of target ? membersOf(target).values() : []) {
    const own = traits.identities(object);
    if (own.length > 0) identities[id] = own;
  }
  return identities;
}

/** The identities in `had` that git no longer gives to the same object of `target`. */
export function* givenUp(
  had: IdentitiesById,
  target: DesiredTarget | undefined,
  traits: Traits,
): Iterable<{ id: string; identity: Identity }> {
  for (const [id, identities] of Object.entries(had)) {
    const inGit = target && membersOf(target).get(id)?.object;
    const granted = inGit ? traits.identities(inGit) : [];
    for (const identity of identities) {
      if (!granted.includes(identity)) yield { id, identity };
    }
  }
}

export function createHolderLookup(sources: HolderSources): Lookups["reportedHolders"] {
  const reports = lazy(sources.reports);
  const index = lazy(() => indexHolders(sources, reports().statuses));
  return async (identity) => [
    ...((await index()).get(identity) ?? []),
    ...reports().awaited.map((target): ReportedHolder => ({ target, id: "", state: "unreported" })),
  ];
}

async function indexHolders({ head, traits, loadCommit }: HolderSources, statuses: readonly TargetStatus[]) {
  const byName = new Map(statuses.map((status) => [status.target, status]));
  const holders = new Map<Identity, ReportedHolder[]>();
  for (const status of statuses) {
    const config = head.fleet.targets.find((target) => namesOf(target).includes(status.target));
    const isSuperseded = config !== undefined && latestStatus(config, byName) !== status;
    if (isSuperseded) continue;
    // A status of an older release lists no identities, so its commit has to tell them.
    const had =
      status.identities ??
      identitiesInGit(
        (await loadCommit(status.appliedRevision ?? status.revision))?.targets.get(status.target),
        traits,
      );
    for (const { id, identity } of givenUp(had, config && head.desired.targets.get(config.name), traits)) {
      const holder: ReportedHolder = config
        ? holderIn(status, config.name, id, head)
        : { target: status.target, id, state: "unmanaged" };
      remember(holders, identity, () => []).push(holder);
    }
  }
  return holders;
}

function holderIn(status: TargetStatus, target: string, id: string, { commit }: Head): ReportedHolder {
  const isAbout = ({ object }: { object: string }) => object === id;
  if (status.remembered?.some(({ name }) => name === id)) {
    return { target, id, state: "vanished", approval: approvalLine({ target, delete: id }) };
  }
  const hasSeenCommit = commit === undefined || status.revision === commit;
  const hold = status.held.find(isAbout);
  if (hold && hasSeenCommit) return { target, id, state: "held", approval: hold.approval };
  const isStillOurs =
    status.units.some(({ name }) => name === id) ||
    [status.waiting, status.failed, status.pending].some((list) => list.some(isAbout));
  return { target, id, state: isStillOurs || !hasSeenCommit ? "leaving" : "unmanaged" };
}
