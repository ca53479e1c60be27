// Works out what a target holds: each unit as it was at the commit that it was last applied from.

import { counterpartIn, type DesiredFleet, type DesiredTarget, isReadable } from "../desired/fleet.ts";
import type { Loader } from "../desired/load.ts";
import { formUnits } from "../desired/units.ts";
import { memoized } from "../lib/collections.ts";
import { indexManifests, type Manifest, type Manifests } from "../model/document.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import { latestStatus, type TargetStatus, type UnitStatus } from "../model/status.ts";
import type { Unit } from "../model/unit.ts";
import { commitsByUnit, commitsNamedBy, type Reports, usualCommit } from "./offline-reports.ts";

/** Stands for the base revision's commit id. */
export const BASE = "base";

export interface Past {
  loader: Loader;
  base: DesiredFleet;
  /** Without them, the base revision is taken for what is live. */
  reports: Reports | undefined;
}

export interface AppliedTarget {
  /** The same target in the base revision. */
  before: DesiredTarget | undefined;
  status: TargetStatus | undefined;
  /** The units of the status, by name. */
  reported: ReadonlyMap<string, UnitStatus>;
  units: readonly Unit[];
  /** Whether all units are as the base revision has them. */
  isAtBase: boolean;
  /** The commit that a unit is taken from. */
  commitOf(unit: string): string;
  /** The units that were applied from a later commit than the base, which stands in for that. */
  ahead: ReadonlySet<string>;
  /**
   * The manifests that the units come from. Rendered units may share one, and have it from different commits.
   * The version of this commit is then preferred.
   */
  manifestsFor(commit: string): Manifests;
}

/** A unit, and the target at the commit that it is taken from. */
interface Taken {
  unit: Unit;
  commit: string;
  from: DesiredTarget;
}

export function appliedTarget({ loader, base, reports }: Past, config: TargetConfig, fleet: Fleet): AppliedTarget {
  const before = counterpartIn(base, config, fleet);
  const status = reports && statusOf(reports, config, before);
  const reported = new Map(status?.units.map((unit) => [unit.name, unit]));
  // A target that has never been reached reports no units, whatever it holds.
  const isKnown = reports && status && (status.units.length > 0 || status.appliedRevision !== null);
  if (!isKnown) return atBase(before, { status, reported, ahead: new Set() });

  const versions = new Map([[BASE, before], ...readableVersions({ base, reports }, status, { config, fleet })]);
  const commits = commitsByUnit(status, unitFinder([...versions.values()]));
  const ahead = new Set<string>();
  for (const [name, commit] of commits) {
    if (commit !== null && reports.commits.get(commit) === "later") ahead.add(name);
  }
  const taken = takeUnits(versions, commits, status);
  const isAtBase = taken.every(({ commit }) => commit === BASE) && taken.length === (before?.units().length ?? 0);
  if (isAtBase) return atBase(before, { status, reported, ahead });

  const manifestsFor = memoized((commit: string) => mixedManifests(taken, before, commit), new Map());
  const commitOf = new Map(taken.map(({ unit, commit }) => [unit.name, commit]));
  return {
    before,
    status,
    reported,
    units: withMachinesFrom(loader, taken, manifestsFor(BASE)),
    isAtBase,
    commitOf: (unit) => commitOf.get(unit) ?? BASE,
    ahead,
    manifestsFor,
  };
}

/** After a rename that is not declared, the status has the base's name. */
function statusOf(
  { statuses }: Reports,
  config: TargetConfig,
  before: DesiredTarget | undefined,
): TargetStatus | undefined {
  return latestStatus(config, statuses) ?? (before && latestStatus(before.config, statuses));
}

/** The target at each other commit that its status names, if that can be read. It is undefined where a commit lacks it. */
function readableVersions(
  { base, reports }: { base: DesiredFleet; reports: Reports },
  status: TargetStatus,
  { config, fleet }: { config: TargetConfig; fleet: Fleet },
): Map<string, DesiredTarget | undefined> {
  const versions = new Map<string, DesiredTarget | undefined>();
  for (const commit of commitsNamedBy(status)) {
    const loaded = reports.commits.get(commit);
    if (typeof loaded !== "object" || loaded === base || !loaded.fleet) continue;
    const target = counterpartIn(loaded, config, fleet);
    if (!target || isReadable(target)) versions.set(commit, target);
  }
  return versions;
}

function atBase(
  before: DesiredTarget | undefined,
  known: Pick<AppliedTarget, "status" | "reported" | "ahead">,
): AppliedTarget {
  const manifests = before?.manifests ?? indexManifests([]);
  const units = before?.units() ?? [];
  return { ...known, before, units, isAtBase: true, commitOf: () => BASE, manifestsFor: () => manifests };
}

function unitFinder(targets: readonly (DesiredTarget | undefined)[]): (id: string) => string {
  const units = targets.flatMap((target) => target?.units() ?? []);
  const names = new Map(units.flatMap(({ name, members }) => members.map(({ id }) => [id, name])));
  return (id) => names.get(id) ?? id;
}

/** `versions` are the commits that can be read. The base stands in for any other. */
function takeUnits(
  versions: ReadonlyMap<string, DesiredTarget | undefined>,
  commits: ReadonlyMap<string, string | null>,
  status: TargetStatus,
): Taken[] {
  const usual = usualCommit(status);
  const taken = new Map<string, Taken>();

  function take(commit: string, isWanted: (unit: string) => boolean): void {
    const from = versions.get(commit);
    if (!from) return;
    for (const unit of from.units()) {
      if (isWanted(unit.name)) taken.set(unit.name, { unit, commit, from });
    }
  }

  function sourceOf(unit: string): string | null {
    const commit = commits.has(unit) ? commits.get(unit) : usual;
    if (!commit) return null;
    return versions.has(commit) ? commit : BASE;
  }

  for (const commit of versions.keys()) take(commit, (unit) => sourceOf(unit) === commit);
  // A cluster or server with a UID exists, even if its commit does not show it. It must not pass for new.
  const existing = new Set(status.units.filter(({ uid }) => uid).map(({ name }) => name));
  take(BASE, (unit) => existing.has(unit) && !taken.has(unit));
  return [...taken.values()];
}

function idsOf({ members, sources = [] }: Unit): string[] {
  return [...members.map(({ id }) => id), ...sources];
}

function mixedManifests(taken: readonly Taken[], before: DesiredTarget | undefined, preferred: string): Manifests {
  // What belongs to no unit is never applied, so only the base can say what it was.
  const inUnits = new Set(before?.units().flatMap(idsOf));
  const unapplied = before?.manifests.all.filter(({ id }) => !inUnits.has(id)) ?? [];
  const byId = new Map<string, Manifest>(unapplied.map((manifest) => [manifest.id, manifest]));
  for (const { unit, from } of [...taken, ...taken.filter(({ commit }) => commit === preferred)]) {
    for (const id of idsOf(unit)) {
      const manifest = from.manifests.get(id);
      if (manifest) byId.set(id, manifest);
    }
  }
  return indexManifests([...byId.values()]);
}

/** A cluster's machines are also built from what it shares with others, such as a class, which has a commit of its own. */
function withMachinesFrom({ providers }: Loader, taken: readonly Taken[], manifests: Manifests): Unit[] {
  const context = taken[0]?.from.context;
  const formed = context ? formUnits(providers, { ...context, manifests, served: () => undefined }) : [];
  const machinesOf = new Map(formed.map(({ name, machines }) => [name, machines]));
  return taken.map(({ unit }) => {
    const machines = unit.sources ? undefined : machinesOf.get(unit.name);
    return machines ? { ...unit, machines } : unit;
  });
}
