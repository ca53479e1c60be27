// Finds the settings that are valid, but do not do what they seem to: a canary that matches nothing, for example.

import type { Path } from "../lib/json.ts";
import { findFields } from "../lib/json-pointer.ts";
import { idMatcher, type KubeObject, kindOfId, parseId } from "../lib/kube/object.ts";
import { isMisspeltName } from "../lib/spelling.ts";
import { didYouMean, quote } from "../lib/text.ts";
import type { FleetFile } from "../manifest/fleet-config.ts";
import type { Manifests } from "../model/document.ts";
import type { Location } from "../model/finding.ts";
import { type Finding, finding, rulesOf } from "../model/finding.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import type { Unit } from "../model/unit.ts";
import { nearMisses } from "./near-selectors.ts";
import type { WorkloadCluster } from "./workload-targets.ts";

const rule = rulesOf("config");

export const SETTINGS_RULES = {
  unknownCanary: rule(
    "unknown-canary",
    "error",
    "A canary that matches no cluster turns the canary off, and every cluster goes at once.",
    "Correct the name, or remove it from rollout.first.",
  ),
  misspeltGlob: rule(
    "misspelt-glob",
    "warning",
    "A glob or a field that just misses protects or ignores nothing.",
    "Write the name as Kind.group/namespace/name, as `fleetwright render --list` shows it.",
  ),
  misspeltSelector: rule(
    "misspelt-selector",
    "warning",
    "A cluster that a selector just misses does not get those add-ons.",
    "Write the label in the same way in the cluster and in the selector.",
  ),
  windowDays: rule(
    "window-days",
    "warning",
    "If a cron expression restricts both the day of the month and the day of the week, either one opens the window.",
    "Put * in one of the two fields.",
  ),
  unusedFollow: rule(
    "unused-follow",
    "warning",
    "--follow forms targets only where the settings list none, so that a flag never changes what a listed target holds.",
    "Give each target the folders of its entry points under follow, or leave the flag out.",
  ),
  sameCluster: rule(
    "same-cluster",
    "warning",
    "Targets without a context all use the current one, and two targets on one cluster are both blocked.",
    "Give each target the context of its own cluster, or merge them. If each has a daemon of its own, turn this rule off.",
  ),
};

export interface CheckedSettings extends Pick<FleetFile, "locate"> {
  fleet: Fleet;
  target: TargetConfig;
  manifests: Manifests;
  clusters(): readonly WorkloadCluster[];
  /** The units of any target of the fleet. Undefined if its files have errors. */
  unitsOf(target: TargetConfig): readonly Unit[] | undefined;
}

export function checkSettings(settings: CheckedSettings): Finding[] {
  return [
    ...unknownCanaries(settings),
    ...misspeltGlobs(settings),
    ...misspeltFields(settings),
    ...misspeltSelectors(settings),
    ...windowDays(settings),
  ];
}

function locateInTarget({ fleet, target, locate }: CheckedSettings, ...path: Path): Location {
  return locate(["spec", "targets", fleet.targets.indexOf(target), ...path]);
}

/** Targets often share one `rollout` block, so a canary may be on any of the targets that list it. */
function* unknownCanaries(settings: CheckedSettings): Iterable<Finding> {
  const { fleet, target, unitsOf } = settings;
  const clustersOf = (config: TargetConfig) =>
    unitsOf(config)
      ?.filter((unit) => unit.machines)
      .map(({ name }) => name);
  for (const [index, glob] of (target.rollout?.first ?? []).entries()) {
    const listing = fleet.targets.filter(({ rollout }) => rollout?.first?.includes(glob));
    const mayHaveIt = (config: TargetConfig) => clustersOf(config)?.some(idMatcher([glob])) ?? true;
    if (mayHaveIt(target) || listing.some(mayHaveIt)) continue;
    const clusters = clustersOf(target) ?? [];
    const suggestions = clusters.map((name) => `*/${parseId(name).name}`);
    yield finding(SETTINGS_RULES.unknownCanary, {
      at: locateInTarget(settings, "rollout", "first", index),
      message: `the canary ${quote(glob)} in rollout.first matches no cluster of target ${target.name}`,
      fix: didYouMean(glob, [...suggestions, ...clusters]) ?? didYouMean(`*/${glob}`, suggestions),
    });
  }
}

/** A glob may well match nothing on one target. We warn only if another spelling of its kind would match. */
function* misspeltGlobs({ fleet, locate, manifests }: CheckedSettings): Iterable<Finding> {
  const globs = [
    ...fleet.deletion.protect.map((glob, index) => ({ glob, path: ["spec", "deletion", "protect", index] })),
    ...fleet.ignore.map(({ objects }, index) => ({ glob: objects, path: ["spec", "ignore", index, "objects"] })),
  ];
  if (globs.length === 0) return;
  const kinds = [...new Set(manifests.all.map(({ kind }) => kind))];
  const matchesAny = (glob: string) => manifests.all.map(({ id }) => id).some(idMatcher([glob]));
  for (const { glob, path } of globs) {
    const written = kindOfId(glob);
    if (written.includes("*") || kinds.includes(written)) continue;
    const meant = kinds.find((kind) => isSlipFor(written, kind) && matchesAny(glob.replace(written, kind)));
    if (!meant) continue;
    yield finding(SETTINGS_RULES.misspeltGlob, {
      at: locate(path),
      message: `${quote(glob)} matches no object`,
      fix: `Did you mean ${quote(glob.replace(written, meant))}?`,
    });
  }
}

/** An ignored field need not be in git. We warn only if git has a field of nearly that name in its place. */
function* misspeltFields({ fleet, locate, manifests }: CheckedSettings): Iterable<Finding> {
  for (const [ruleIndex, { objects, fields }] of fleet.ignore.entries()) {
    const matches = idMatcher([objects]);
    const matched = manifests.all.filter(({ id }) => matches(id)).map(({ object }) => object);
    for (const [index, pointer] of fields.entries()) {
      const meant = pointer.startsWith("/spec/") ? likelyPointer(pointer, matched) : undefined;
      if (!meant) continue;
      yield finding(SETTINGS_RULES.misspeltGlob, {
        at: locate(["spec", "ignore", ruleIndex, "fields", index]),
        message: `${quote(pointer)} matches no field`,
        fix: `Did you mean ${quote(meant)}?`,
      });
    }
  }
}

function likelyPointer(pointer: string, objects: readonly KubeObject[]): string | undefined {
  if (objects.some((object) => findFields(object, [pointer]).length > 0)) return undefined;
  const cut = pointer.lastIndexOf("/");
  const [parent, name] = [pointer.slice(0, cut), pointer.slice(cut + 1)];
  const siblings = objects.flatMap((object) => findFields(object, [`${parent}/*`]).map((path) => String(path.at(-1))));
  const meant = siblings.find((sibling) => isSlipFor(name, sibling) || isMisspeltName(name, sibling));
  return meant && `${parent}/${meant}`;
}

/** The usual slips are another letter case, a plural, and a missing group. */
function isSlipFor(written: string, kind: string): boolean {
  const bare = (text: string) => text.toLowerCase().replace(/s(?=\.|$)/, "");
  return bare(written) === bare(kind) || bare(written) === bare(kind.split(".")[0] ?? "");
}

function* misspeltSelectors(settings: CheckedSettings): Iterable<Finding> {
  const { addons } = settings.target;
  if (!addons?.some(({ selector }) => selector)) return;
  for (const { index, message } of nearMisses(addons, settings.clusters())) {
    const at = locateInTarget(settings, "addons", index, "selector");
    yield finding(SETTINGS_RULES.misspeltSelector, { at, message });
  }
}

function* windowDays(settings: CheckedSettings): Iterable<Finding> {
  for (const [index, { start }] of (settings.target.windows ?? []).entries()) {
    // The expression may begin with a field for seconds.
    const [dayOfMonth, , dayOfWeek] = start.trim().split(/\s+/).slice(-3);
    if (dayOfWeek === undefined || dayOfMonth === "*" || dayOfWeek === "*") continue;
    yield finding(SETTINGS_RULES.windowDays, {
      at: locateInTarget(settings, "windows", index, "start"),
      message: `${quote(start)} opens on days ${dayOfMonth} of the month, and also on every weekday ${dayOfWeek}`,
    });
  }
}

/** This is for the review only, and is in no target's status: a pass compares the clusters' real addresses. */
export function targetsOnOneCluster(fleet: Fleet, locate: FleetFile["locate"]): Finding[] {
  // A cluster has room for one inventory. A back end that goes by labels can serve several targets.
  const [first, ...others] = fleet.targets.filter(
    ({ context, ownership }) => context === undefined && ownership === "inventory",
  );
  return others.map((target) =>
    finding(SETTINGS_RULES.sameCluster, {
      at: locate(["spec", "targets", fleet.targets.indexOf(target), "name"]),
      message: `targets ${first?.name} and ${target.name} name no context, so one daemon would find them on the same cluster`,
    }),
  );
}

export function unusedFollowFlag(
  isGiven: boolean | undefined,
  { fleet, locate }: Pick<CheckedSettings, "fleet" | "locate">,
): Finding[] {
  if (!isGiven || fleet.targets.some(({ declared, follow }) => !declared || follow)) return [];
  const message = "--follow has no effect, because the settings list targets, and none of them has follow";
  return [finding(SETTINGS_RULES.unusedFollow, { at: locate(["spec", "targets"], "key"), message })];
}
