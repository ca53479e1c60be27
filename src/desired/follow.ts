// Follows a target's entry points, and those that they lead to, until it knows what each cluster gets.

import { availableParallelism } from "node:os";
import pMap from "p-map";
import { type KubeObject, kindOf } from "../lib/kube/object.ts";
import { quote } from "../lib/text.ts";
import { FOLLOWING } from "../manifest/follow-rules.ts";
import type { FollowContext, Followed, Follower, Left, Reading, Start } from "../manifest/follower.ts";
import { idOfDocument, joinReadings, nameOf } from "../manifest/follower.ts";
import type { RepositoryView } from "../manifest/renderer.ts";
import type { Document } from "../model/document.ts";
import type { EntryPoint, Trail } from "../model/entry-point.ts";
import { type Finding, finding, type Location } from "../model/finding.ts";
import type { Fleet } from "../model/fleet.ts";
import { createKnowledge, type Knowledge } from "./follow-knowledge.ts";
import { entryPointOf, labelOf, placed } from "./placing.ts";

/** By id: objects that git does not have, as the cluster has them. */
export type LiveObjects = ReadonlyMap<string, KubeObject | "absent">;

export interface FollowRequest {
  followers: readonly Follower[];
  repository: RepositoryView;
  fleet: Fleet;
  paths: readonly { path: string; at(): Location }[];
  /** For objects that name none. */
  namespace: string;
  /** The cluster that `live` is of. */
  cluster: string;
  live?: LiveObjects | undefined;
}

/** One path or entry point, and what it holds. */
export interface Visit extends Trail {
  /** The entry point's own document, and the cluster that it is on. */
  entry: { document: Document; cluster: string } | undefined;
  parent: Visit | undefined;
  root: Document | undefined;
  reading: Reading;
  children: Visit[];
}

export interface Walk {
  /** One for each path. */
  starts: readonly Visit[];
  /** Each comes after its parent. */
  visits: readonly Visit[];
  /** The ids of the objects that were looked for in the cluster. */
  liveIds: readonly string[];
}

const DEEPEST = 16;
const MOST_ENTRY_POINTS = 5000;
/** A source or a variable may be defined by the very entry points that use it. Each walk finds one more such layer. */
const MOST_WALKS = 6;

export async function followEntryPoints(request: FollowRequest): Promise<Walk> {
  const starts = await pMap(request.paths, (path) => readStart(request, path), { concurrency: availableParallelism() });
  const ownSources = new Set<string>();
  const reachedLater = new Set<string>();
  let knowledge = createKnowledge(request.namespace, undefined);
  for (let walks = 1; ; walks++) {
    const learnedBefore = ownSources.size + reachedLater.size;
    const walk = await walkOnce(request, starts, { knowledge, ownSources, reachedLater });
    const hasLearned = ownSources.size + reachedLater.size > learnedBefore;
    if ((!hasLearned && knowledge.wasRight()) || walks === MOST_WALKS) return walk;
    knowledge = createKnowledge(request.namespace, knowledge);
  }
}

async function readStart({ followers, repository }: FollowRequest, { path, at }: FollowRequest["paths"][number]) {
  for (const follower of followers) {
    const start = await follower.start(path, repository, at);
    if (start) return { path, ...start };
  }
  const tools = followers.map(({ tool }) => tool).join(" or ");
  const problem = repository.select(path).length > 0 ? `holds no entry point of ${tools}` : "matches no file";
  const fix = "Correct the path, or list plain manifests under paths. `fleetwright init` finds the entry points.";
  const findings = [finding(FOLLOWING.broken, { at: at(), message: `${quote(path)} under follow ${problem}`, fix })];
  return { path, ...joinReadings([{ findings, partial: true }]) };
}

interface Progress {
  knowledge: Knowledge;
  ownSources: Set<string>;
  /** The entry points at a start that another one turns out to hold. They are followed from there alone. */
  reachedLater: Set<string>;
}

interface Pending {
  follower: Follower;
  document: Document;
  id: string;
  parent: Visit;
}

async function walkOnce(
  request: FollowRequest,
  readings: readonly (Start & { path: string })[],
  progress: Progress,
): Promise<Walk> {
  const { knowledge, reachedLater } = progress;
  const liveIds = new Set<string>();
  const seen = new Set<string>();
  const starts = readings.map((start) => startVisit(start, reachedLater));
  for (const { documents, beside = [] } of readings) knowledge.add("", [...beside, ...documents]);
  const visits = [...starts];

  function entriesIn(parent: Visit): Pending[] {
    return parent.reading.documents.flatMap((document) => {
      const follower = request.followers.find(({ kinds }) => kinds.includes(kindOf(document.value)));
      const id = idOfDocument(document, knowledge.namespaceOf(document));
      if (!follower || seen.has(`${parent.cluster} ${id}`)) return [];
      seen.add(`${parent.cluster} ${id}`);
      return [{ follower, document, id, parent }];
    });
  }

  function contextFor({ cluster, root }: Visit): FollowContext {
    function findLive(id: string) {
      if (cluster !== request.cluster) return undefined;
      liveIds.add(id);
      return request.live?.get(id);
    }
    const { repository, fleet } = request;
    return { repository, fleet, root, ownSources: progress.ownSources, findLive, ...knowledge.of(cluster) };
  }

  async function visit(pending: Pending): Promise<Visit> {
    const context = contextFor(pending.parent);
    const result = await pending.follower.follow(pending.document, context);
    const label = labelOf(pending.document, context.namespaceOf(pending.document));
    return "because" in result ? leftVisit(pending, label, result) : followedVisit(pending, label, result);
  }

  let level = starts;
  for (let depth = 1; level.length > 0; depth++) {
    const pending = level.flatMap(entriesIn);
    const [first] = pending;
    if (first && (depth > DEEPEST || seen.size > MOST_ENTRY_POINTS)) {
      first.parent.reading = joinReadings([first.parent.reading, { findings: [tooMany(first)], partial: true }]);
      break;
    }
    level = await pMap(pending, visit, { concurrency: availableParallelism() + 1 });
    for (const each of level) {
      each.parent?.children.push(each);
      knowledge.add(each.cluster, each.reading.documents);
    }
    visits.push(...level);
  }
  noteReachedLater(starts, visits, reachedLater);
  return { starts, visits, liveIds: [...liveIds] };
}

const NOTHING_YET = { objects: 0, entryPoint: undefined, leftBecause: undefined, isIncomplete: false };

function startVisit(start: Start & { path: string }, reachedLater: ReadonlySet<string>): Visit {
  const { path, self, documents } = start;
  // What `self` makes of the path replaces what was read to find it.
  const own = self ? [self] : documents.filter((document) => !reachedLater.has(placeOf(document)));
  return {
    ...NOTHING_YET,
    id: undefined,
    label: path,
    cluster: "",
    sources: [],
    entry: undefined,
    parent: undefined,
    root: self,
    reading: { ...start, documents: own, ...(self && { findings: [] }) },
    children: [],
  };
}

function visitOf({ document, id, parent }: Pending, label: string): Omit<Visit, "reading"> {
  const { cluster, root } = parent;
  return { ...NOTHING_YET, id, label, cluster, sources: [], entry: { document, cluster }, parent, root, children: [] };
}

function leftVisit(pending: Pending, label: string, { because, at, fix, remotes = [] }: Left): Visit {
  const message = `${label} is left to ${pending.follower.tool}, because ${because}`;
  const findings = at ? [finding(FOLLOWING.left, { at: { ...at, entryPoint: undefined }, message, fix })] : [];
  return {
    ...visitOf(pending, label),
    leftBecause: `left to ${pending.follower.tool}, because ${because}`,
    reading: joinReadings([{ findings, remotes }]),
  };
}

function followedVisit(pending: Pending, label: string, followed: Followed): Visit {
  const { document, id, parent } = pending;
  const entryPoint: EntryPoint = entryPointOf(document, { id, label }, followed);
  return {
    ...visitOf(pending, label),
    cluster: [parent.cluster, followed.cluster].filter(Boolean).join("."),
    sources: followed.sources,
    entryPoint,
    reading: placed(followed, entryPoint, document),
  };
}

function tooMany({ document }: Pending): Finding {
  const message = `entry points are nested more than ${DEEPEST} deep, or there are more than ${MOST_ENTRY_POINTS}`;
  const fix = "Check whether one reaches itself under a new name each time.";
  return finding(FOLLOWING.broken, { at: document.locate(["metadata", "name"]), message, fix });
}

/** Equal for a document as it is written, and as any entry point renders it. */
export function placeOf({ file, value }: Document): string {
  return `${file} ${kindOf(value)} ${nameOf(value)}`;
}

/** The visit of the entry point at the start, from which this one was reached. */
export function topOf(visit: Visit): Visit {
  return visit.parent?.entry ? topOf(visit.parent) : visit;
}

function noteReachedLater(starts: readonly Visit[], visits: readonly Visit[], reachedLater: Set<string>): void {
  const atStart = new Set(starts.flatMap(({ children }) => children.flatMap(placeOfEntry)));
  for (const visit of visits.filter(({ entry }) => entry)) {
    const [topPlace = ""] = placeOfEntry(topOf(visit));
    // Of two entry points that hold each other, the first stays at the start.
    if (reachedLater.has(topPlace)) continue;
    for (const place of visit.reading.documents.map(placeOf)) {
      if (atStart.has(place) && place !== topPlace) reachedLater.add(place);
    }
  }
}

function placeOfEntry({ entry }: Visit): string[] {
  return entry ? [placeOf(entry.document)] : [];
}
