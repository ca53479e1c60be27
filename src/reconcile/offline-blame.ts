// Tells what a pull request does from what was merged before it and has not been applied yet.

import type { JudgeChange } from "../desired/findings.ts";
import { type DesiredTarget, isValid } from "../desired/fleet.ts";
import type { Loader } from "../desired/load.ts";
import { withMembers } from "../desired/units.ts";
import type { ChangeFinding } from "../desired/waivers.ts";
import { compareVersions, parseLooseVersion } from "../lib/versions.ts";
import { type Finding, isError } from "../model/finding.ts";
import { versionOfGroup } from "../model/machines.ts";
import type { Cancellation, Change } from "../model/offline-plan.ts";
import type { Unit } from "../model/unit.ts";
import { changesBetween } from "../plan/changes.ts";
import { type AppliedTarget, appliedTarget, BASE, type Past } from "./offline-applied.ts";

/** The changes that the base revision asks for and that are not live. */
export interface Backlog {
  before: DesiredTarget;
  /** By unit. */
  changes: ReadonlyMap<string, Change>;
  /** The findings of the rules on those changes. */
  findings: readonly ChangeFinding[];
  /** The units that the pull request itself edits. */
  edited: ReadonlySet<string>;
}

/** A base with errors has no backlog: nothing of it is applied, so the pull request that mends it sets all of it off. */
export function backlogOf(loader: Loader, applied: AppliedTarget, target: DesiredTarget): Backlog | undefined {
  const { before } = applied;
  if (applied.isAtBase || !isValid(before)) return undefined;
  const { name } = target.config;
  const atBase = withMembers(before.units());
  const changes = changesBetween(loader, name, withMembers(applied.units), atBase);
  const edits = changesBetween(loader, name, atBase, withMembers(target.units()));
  return {
    before,
    changes: new Map(changes.map((change) => [change.unit, change])),
    findings: findingsSince(applied, before),
    edited: new Set(edits.map(({ unit }) => unit)),
  };
}

/** Runs the rules on a change from what is live. What the base breaks in a unit that is not edited is left out. */
export function judgeFromApplied(past: Past): JudgeChange {
  return (target, fleet) => {
    const applied = appliedTarget(past, target.config, fleet);
    const findings = withoutEffectsOfDowngrades(findingsSince(applied, target));
    const backlog = backlogOf(past.loader, applied, target);
    if (!backlog) return findings;
    const keyOf = ({ rule, message, units }: ChangeFinding) => JSON.stringify([rule, message, units[0]]);
    const earlier = new Set(backlog.findings.map(keyOf));
    return findings.filter((found) => backlog.edited.has(found.units[0] ?? "") || !earlier.has(keyOf(found)));
  };
}

/** The findings of the rules on the change from what is live to `target`. */
export function findingsSince(applied: AppliedTarget, target: DesiredTarget): ChangeFinding[] {
  const rendered = new Set(applied.units.filter(({ sources }) => sources).map(({ name }) => name));
  const viewOf = (unit = "") => (rendered.has(unit) ? applied.commitOf(unit) : BASE);
  return [...new Set([BASE, ...[...rendered].map(viewOf)])].flatMap((commit) =>
    target.changeFrom({ manifests: applied.manifestsFor(commit) }).filter(({ units }) => viewOf(units[0]) === commit),
  );
}

/** The errors that say that a cluster cannot go back. */
export function downgradesIn<Found extends Finding>(findings: readonly Found[]): Found[] {
  return findings.filter((found) => isError(found) && found.pin !== undefined);
}

/** A downgrade never starts, so a warning of the machines that it would replace only misleads. */
function withoutEffectsOfDowngrades(findings: readonly ChangeFinding[]): ChangeFinding[] {
  const lowered = new Set(downgradesIn(findings).map(({ units }) => units[0]));
  return findings.filter((found) => isError(found) || !lowered.has(found.units[0]));
}

/** `remaining` are the changes from what is live to the pull request's files. */
export function cancellationsOf(
  backlog: Backlog,
  applied: AppliedTarget,
  remaining: readonly Change[],
): Cancellation[] {
  const stillChanging = new Set(remaining.map(({ unit }) => unit));
  const live = new Map(applied.units.map((unit) => [unit.name, unit]));
  const merged = new Map(backlog.before.units().map((unit) => [unit.name, unit]));
  return [...backlog.changes.values()]
    .filter(({ unit }) => backlog.edited.has(unit) && !stillChanging.has(unit))
    .map(({ target, unit, action }) => {
      if (action !== "update") return { target, unit, what: action === "create" ? "creation" : "deletion" };
      const [version, wanted] = [versionOf(live.get(unit)), versionOf(merged.get(unit))];
      const [from, to] = [parseLooseVersion(version), parseLooseVersion(wanted)];
      const isUpgrade = version && from && to && compareVersions(to, from) > 0;
      return isUpgrade ? { target, unit, what: "upgrade", staysAt: version } : { target, unit, what: "change" };
    });
}

function versionOf(unit: Unit | undefined): string | undefined {
  return versionOfGroup(unit?.machines?.()[0]);
}
