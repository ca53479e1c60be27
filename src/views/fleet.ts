// The front page's data: what needs a person, what is under way, and every cluster and target.

import { groupBy } from "../lib/collections.ts";
import { someOf } from "../lib/text.ts";
import { isOpen } from "../model/rollout.ts";
import { shortNamer } from "../model/short-names.ts";
import type { TargetStatus, UnitStatus } from "../model/status.ts";
import { leadOf, sentences, summaryOf } from "../report/concern-text.ts";
import { type Concern, type ConcernKind, concernsOf, hasTrouble, isTrouble, worstFirst } from "../report/concerns.ts";
import { applyingLabel, machinesReady, newestCommit, runningVersions, wantedVersion } from "../report/facts.ts";
import { namesIn, withShortIds } from "../report/names.ts";
import { unitRows } from "../report/rows.ts";
import { byUrgency } from "../report/tally.ts";
import {
  activeIn,
  type CommitLink,
  commitLink,
  type Fleet,
  type SourceLink,
  sourceLink,
  type UnitLink,
  unitIn,
} from "./links.ts";
import { causeOfAiling, causeOfHealth, nextStepOn } from "./next-steps.ts";

export interface ConcernView {
  kind: ConcernKind;
  /** Its target, or the first few of them. */
  target: string;
  /** Such as "Cluster store-05 has failed". */
  lead: string;
  cause: string;
  nextStep: string;
  since?: string | undefined;
  /** The first few of its subjects. */
  units: UnitLink[];
  source?: SourceLink | undefined;
  commit?: CommitLink | undefined;
}

export interface UnitRowView extends UnitLink, Pick<UnitStatus, "health"> {
  running: string;
  wanted: string;
  machines: string;
  /** Why it has this health, if that needs saying. */
  note: string;
  /** Such as "change held". */
  applying: string;
  since?: string | undefined;
}

export interface TargetView {
  name: string;
  state: TargetStatus["state"] | "retired";
  summary: string;
  commit: CommitLink;
  isApplied: boolean;
}

export interface FleetView {
  attention: ConcernView[];
  activity: ConcernView[];
  /** How many concerns of each list are left out. */
  omitted: { attention: number; activity: number };
  clusters: UnitRowView[];
  operators: UnitRowView[];
  /** A cluster's add-ons are listed here only while they need a person. */
  targets: TargetView[];
}

const MOST_CONCERNS = 200;
const MOST_LINKS = 8;

export function fleetView(fleet: Fleet): FleetView {
  const active = activeIn(fleet);
  const concerns = concernsIn(fleet);
  const byTrouble = groupBy(concerns, ({ concern }) => isTrouble(concern));
  const [attention, activity] = [byTrouble.get(true) ?? [], byTrouble.get(false) ?? []];
  const viewsOf = (some: typeof concerns) =>
    some
      .slice(0, MOST_CONCERNS)
      .map(({ concern, status, targets }) => ({ ...concernView(concern, status, fleet), target: someOf(targets) }));
  return {
    attention: viewsOf(attention),
    activity: viewsOf(activity),
    omitted: {
      attention: Math.max(0, attention.length - MOST_CONCERNS),
      activity: Math.max(0, activity.length - MOST_CONCERNS),
    },
    clusters: rowsOf(active, "cluster"),
    operators: rowsOf(active, "operator"),
    targets: byUrgency(fleet.statuses)
      .filter((status) => !status.parent || hasTrouble(status))
      .map((status) => targetView(status, fleet)),
  };
}

/** The worst comes first. An error in a shared file is one concern, however many targets it stops. */
export function concernsIn(fleet: Fleet): { concern: Concern; status: TargetStatus; targets: string[] }[] {
  const all = activeIn(fleet).flatMap((status) =>
    concernsOf(status)
      .filter((concern) => !isPartOfRollout(concern, status))
      .map((concern) => ({ concern, status })),
  );
  const alike = groupBy(all, ({ concern, status }) => {
    const { kind, subjects, cause } = concern;
    return kind === "invalid" || kind === "error" ? [status.path, kind, subjects, cause].join("\n") : concern;
  });
  return [...alike.values()]
    .map((group) => ({ ...group[0], targets: group.map(({ status }) => status.target) }))
    .sort((a, b) => worstFirst(a.concern, b.concern));
}

/** The rollout's own card names the clusters that it has under way. */
function isPartOfRollout({ kind, subjects }: Concern, { rollouts = [] }: TargetStatus): boolean {
  if (kind !== "unready") return false;
  const turns = rollouts.filter(isOpen).flatMap(({ clusters }) => clusters);
  const underWay = new Set(turns.filter(({ state }) => state === "running").map(({ name }) => name));
  return subjects.every((id) => underWay.has(id));
}

function concernView(concern: Concern, status: TargetStatus, fleet: Fleet): Omit<ConcernView, "target"> {
  const { kind, subjects, cause, since, commit } = concern;
  const names = namesIn([status]);
  const isOneAiling = (kind === "failed" || kind === "degraded") && subjects.length === 1;
  const ailing = isOneAiling ? unitIn(status, subjects[0] ?? "") : undefined;
  const error =
    kind === "error" ? status.findings.find(({ file, line }) => `${file}:${line}` === subjects[0]) : undefined;
  const unitOf = (id: string) =>
    [...status.held, ...status.failed, ...status.drift].find(({ object }) => object === id)?.unit ?? id;
  const ids = new Set(subjects.slice(0, MOST_LINKS).map((id) => (unitIn(status, id) ? id : unitOf(id))));
  return {
    kind,
    lead: leadOf(concern, names),
    cause: withShortIds(ailing ? causeOfAiling(ailing) : cause, subjects[0] ?? ""),
    nextStep: nextStepOn(concern, status),
    since,
    units: [...ids]
      .filter((id) => unitIn(status, id))
      .map((id) => ({ target: status.target, id, label: names.one(id) })),
    source: error && sourceLink(error, status, fleet),
    commit: commit && commitLink(commit, fleet),
  };
}

function rowsOf(statuses: readonly TargetStatus[], category: "cluster" | "operator"): UnitRowView[] {
  const rows = unitRows(statuses, category);
  const shortName = shortNamer(rows.map(({ name }) => name));
  const drifted = new Set(
    statuses.flatMap(({ target, drift }) =>
      drift.filter(({ corrected }) => !corrected).map(({ object, unit }) => `${target} ${unit ?? object}`),
    ),
  );
  const noteOn = (row: (typeof rows)[number]) => {
    const note = causeOfHealth(row);
    return drifted.has(`${row.target} ${row.name}`) ? sentences(note, "Drift: it was changed by hand") : note;
  };
  return rows.map((row) => ({
    target: row.target,
    id: row.name,
    label: shortName(row.name),
    health: row.health,
    running: runningVersions(row),
    wanted: wantedVersion(row) ?? "",
    machines: machinesReady(row),
    note: noteOn(row),
    applying: applyingLabel(row),
    since: row.since,
  }));
}

export function targetView(status: TargetStatus, fleet: Fleet): TargetView {
  return {
    name: status.target,
    state: status.retired ? "retired" : status.state,
    summary: summaryOf(status),
    commit: commitLink(newestCommit(status), fleet),
    isApplied: status.appliedRevision === status.revision,
  };
}
