// Turns a walk over entry points into the files of each cluster, with each object once.

import { groupBy, memoized, remember } from "../lib/collections.ts";
import { parseId } from "../lib/kube/object.ts";
import { didYouMean } from "../lib/text.ts";
import { FOLLOWING } from "../manifest/follow-rules.ts";
import { idOfDocument, joinReadings, namespaceOr, type Reading } from "../manifest/follower.ts";
import type { Document, FileContents } from "../model/document.ts";
import type { Trail } from "../model/entry-point.ts";
import { type Finding, finding } from "../model/finding.ts";
import { CONFIG_FILE } from "../model/fleet.ts";
import { placeOf, topOf, type Visit, type Walk } from "./follow.ts";

export interface FollowedFiles {
  /** By cluster, and then by path. The cluster that the entry points are on has an empty name. */
  clusters: ReadonlyMap<string, ReadonlyMap<string, FileContents>>;
  trails: readonly Trail[];
}

const asFollowed = memoized((document: Document): Document => ({ ...document, isFollowed: true }));

/** `namespace` is that of objects that name none. With `needsValues`, an unknown variable counts as a gap. */
export function followedFiles({ starts, visits }: Walk, namespace: string, needsValues: boolean): FollowedFiles {
  const idOf = (document: Document) => idOfDocument(document, namespaceOr(document, namespace));
  const followed = new Set(
    visits.flatMap(({ entry, id, entryPoint }) => (entryPoint ? `${entry?.cluster} ${id}` : [])),
  );
  const held = new Map<Visit, Document[]>();
  const clusters = new Map<string, Map<string, FileContents>>();
  for (const [cluster, own] of groupBy(visits, (visit) => visit.cluster)) {
    for (const visit of own) {
      const documents = withoutItself(visit);
      const isFollowed = (document: Document) => followed.has(`${cluster} ${idOf(document)}`);
      held.set(
        visit,
        documents.map((document) => (isFollowed(document) ? asFollowed(document) : document)),
      );
    }
    const dependencies = dependencyFindings(visits.filter(({ entry }) => entry?.cluster === cluster));
    clusters.set(cluster, filesOf(own, held, dependencies));
  }

  function trailOf(visit: Visit): Trail {
    const { id, label, cluster, sources, entryPoint, leftBecause, reading, children } = visit;
    const documents = held.get(visit) ?? [];
    const objects = documents.filter(({ isFollowed }) => !isFollowed).length;
    const lacksValues = needsValues && documents.some(({ unknownVariables }) => unknownVariables);
    const isIncomplete = reading.partial === true || lacksValues;
    return {
      id,
      label,
      cluster,
      sources,
      objects,
      entryPoint,
      leftBecause,
      isIncomplete,
      children: children.map(trailOf),
    };
  }

  return { clusters, trails: starts.map(trailOf) };
}

/** An entry point that holds itself is read twice. It stays as it is at the start, from where it is followed. */
function withoutItself(visit: Visit): Document[] {
  const top = topOf(visit).entry;
  return visit.reading.documents.filter((document) => !top || placeOf(document) !== placeOf(top.document));
}

function filesOf(
  visits: readonly Visit[],
  held: ReadonlyMap<Visit, readonly Document[]>,
  findings: readonly Finding[],
): Map<string, FileContents> {
  const parts = new Map<string, Partial<Reading>[]>();
  const add = (file: string, part: Partial<Reading>) => remember(parts, file, () => []).push(part);
  const files = new Map<string, FileContents>();
  for (const visit of visits) {
    const { inputs, documents: _, ...rest } = visit.reading;
    const entry = visit.entry?.document.file ?? inputs[0] ?? CONFIG_FILE;
    const consumedBy = { entry, note: `read for ${visit.label}` };
    for (const input of inputs) remember(files, input, () => ({ documents: [], findings: [], consumedBy }));
    for (const document of held.get(visit) ?? []) add(document.file, { documents: [document] });
    const hasMore = rest.findings.length > 0 || rest.remotes?.length || rest.isProvisional;
    if (hasMore) add(entry, rest);
  }
  for (const found of findings) add(found.file, { findings: [found] });
  for (const [file, contents] of parts) files.set(file, joinReadings(contents));
  return files;
}

/** `visits` are the entry points of one cluster. */
function dependencyFindings(visits: readonly Visit[]): Finding[] {
  const byId = new Map(visits.map((visit) => [visit.id ?? "", visit]));
  // An entry point that is left to its controller, or that cannot be read, may hold further ones.
  const mayHaveOthers = visits.some(({ leftBecause, reading }) => leftBecause || reading.partial);
  const shortName = (id: string) => `${parseId(id).namespace}/${parseId(id).name}`;

  return visits.flatMap(({ id = "", label, entry, entryPoint }) =>
    (entryPoint?.dependsOn ?? []).flatMap((dependency, index) => {
      if (!entry) return [];
      const at = () => ({ ...entry.document.locate(["spec", "dependsOn", index, "name"]), entryPoint: undefined });
      if (!byId.has(dependency)) {
        const fix = didYouMean(shortName(dependency), [...byId.keys()].map(shortName));
        if (mayHaveOthers && !fix) return [];
        const message = `${label} depends on ${shortName(dependency)}, which no entry point of this cluster defines`;
        return [finding(FOLLOWING.unknownDependency, { at: at(), message, fix })];
      }
      if (!dependenciesOf(dependency, byId).has(id)) return [];
      const message = `${label} depends on ${shortName(dependency)}, which waits for it in turn`;
      return [finding(FOLLOWING.dependencyCycle, { at: at(), message })];
    }),
  );
}

/** The entry point itself, and all that it waits for. */
function dependenciesOf(id: string, byId: ReadonlyMap<string, Visit>): Set<string> {
  const ids = new Set([id]);
  // The loop also visits the ids that it adds.
  for (const each of ids) {
    for (const dependency of byId.get(each)?.entryPoint?.dependsOn ?? []) ids.add(dependency);
  }
  return ids;
}
