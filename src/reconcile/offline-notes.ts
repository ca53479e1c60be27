// The notes of an offline plan: what happens to whole targets, and what the plan cannot know.

import { counterpartIn, type DesiredTarget } from "../desired/fleet.ts";
import { quote, shortRevision, someOf } from "../lib/text.ts";
import { isApproved } from "../model/approvals.ts";
import { CONFIG_FILE, type Fleet, namesOf, type TargetConfig } from "../model/fleet.ts";
import { describeId } from "../model/short-names.ts";
import { downgradesIn } from "./offline-blame.ts";
import type { Revisions, TargetMerge } from "./offline-merge.ts";
import { commitsNamedBy, type Reports } from "./offline-reports.ts";

const UNSEEN = "It cannot see hand edits, other owners, or what pods use. The diff command does.";
const MAY_NOT_HAVE_MOVED =
  "If this calls off an upgrade that has not reached every cluster, plan with --status, which knows the clusters that have moved.";

export function notesOf(revisions: Revisions, merges: readonly TargetMerge[]): string[] {
  const { head, reports } = revisions;
  const notes = [...notesOnTargets(revisions), ...notesOnWorkloads(revisions), ...notesOnRepairs(revisions)];
  if (reports) notes.push(...merges.flatMap((merge) => notesOnStatus(merge, reports)));
  else if (downgradesIn(head.findings).length > 0) notes.push(MAY_NOT_HAVE_MOVED);
  if (merges.some(({ changes }) => changes.length > 0)) {
    const source = reports ? `${reports.ref} for what is applied` : "the base revision for what is live";
    notes.push(`This plan takes ${source}. ${UNSEEN}`);
  }
  return [...new Set(notes)];
}

function notesOnStatus({ config, applied, changes }: TargetMerge, { ref, commits }: Reports): string[] {
  const { status, before, ahead } = applied;
  if (!status) {
    return before
      ? [`${ref} has no readable status for target ${config.name}, so the base is taken for what is live there.`]
      : [];
  }
  const notes: string[] = [];
  if (status.state === "unreachable") {
    notes.push(`Target ${config.name} is unreachable, so nothing is applied there for now. ${status.message}`);
  }
  for (const commit of commitsNamedBy(status).filter((each) => commits.get(each) === "missing")) {
    notes.push(
      `This checkout lacks commit ${shortRevision(commit)}, so the base stands in for what was applied from it. Fetch the config branch's whole history.`,
    );
  }
  const overtaken = changes.filter(({ unit }) => ahead.has(unit)).map(({ unit }) => describeId(unit));
  if (overtaken.length > 0) {
    notes.push(
      `Target ${config.name} has applied commits that this branch lacks, so the base stands in for ${someOf(overtaken)}. Update the branch for an exact plan.`,
    );
  }
  return notes;
}

/** Says which `formerNames` are missing, if the target's inventory would have a name that is no longer its own. */
export function missingFormerNames(
  fleet: Fleet,
  config: TargetConfig,
  before: DesiredTarget | undefined,
): string | undefined {
  if (!before || before.units().length === 0) return undefined;
  const { fleet: oldFleet, name: oldName } = before.config;
  const missing: string[] = [];
  if (!namesOf(fleet).includes(oldFleet)) missing.push(`formerNames: [${quote(oldFleet)}] under spec`);
  if (!namesOf(config).includes(oldName)) missing.push(`formerNames: [${quote(oldName)}] to target ${config.name}`);
  return missing.length > 0 ? `Add ${missing.join(" and ")}, or run once with --adopt.` : undefined;
}

function notesOnWorkloads({ base, head }: Revisions): string[] {
  const continued = new Set([...head.targets.values()].flatMap(({ config }) => namesOf(config)));
  const gone = [...base.targets.values()]
    .map(({ config }) => config)
    .filter(({ name, parent }) => parent && !parent.getsNothing && !continued.has(name));
  return gone.length > 0
    ? [
        `These workload clusters stop being targets, and nothing in them is pruned: ${someOf(gone.map(({ name }) => name))}.`,
      ]
    : [];
}

/** Git does not have the machines, so this cannot be played. */
function notesOnRepairs({ base, fleet }: Revisions): string[] {
  const added = fleet.approvals.filter(
    (approval) => approval.replace && !(base.fleet && isApproved(base.fleet, approval)),
  );
  return added.map(
    ({ replace = "" }) =>
      `The machine on ${describeId(replace)} is deleted and built anew, if the server is out of service, a spare is free, and etcd keeps its quorum.`,
  );
}

function notesOnTargets({ base, fleet }: Revisions): string[] {
  const notes: string[] = [];
  const continued = new Set<DesiredTarget | undefined>();
  for (const config of fleet.targets) {
    const before = counterpartIn(base, config, fleet);
    continued.add(before);
    const advice = base.snapshot.has(CONFIG_FILE) ? undefined : missingFormerNames(fleet, config, before);
    if (advice) notes.push(`If the base revision has been synced, target ${config.name} is renamed. ${advice}`);
    if (before && before.config.context !== config.context) {
      notes.push(
        `Target ${config.name} gets another context. If that is another cluster, the old one is left as it is, and clusters and servers are held on the new one.`,
      );
    }
  }
  for (const target of base.targets.values()) {
    if (continued.has(target) || !target.config.declared) continue;
    notes.push(
      `Target ${target.config.name} is no longer listed. Nothing on it is deleted, and nothing is watched any more.`,
    );
  }
  return notes;
}
