// Answers what entry points ask about other objects while a walk is under way, and tells whether the answers held.

import { remember } from "../lib/collections.ts";
import { sameJson } from "../lib/json.ts";
import { kindOf, kindOfId } from "../lib/kube/object.ts";
import { type FollowContext, idOfDocument, namespaceOr } from "../manifest/follower.ts";
import type { Document } from "../model/document.ts";

export interface Knowledge extends Pick<FollowContext, "namespaceOf"> {
  /** The first document of an id counts. */
  add(cluster: string, documents: readonly Document[]): void;
  of(cluster: string): Pick<FollowContext, "namespaceOf" | "find" | "ofKind">;
  /** What this walk has found so far, by id. */
  found(cluster: string, kind: string): ReadonlyMap<string, Document>;
  /** Whether the finished walk would give the same answers. If not, it has to be repeated. */
  wasRight(): boolean;
}

/** What an `earlier` walk has found stands in for what this one has not reached yet. */
export function createKnowledge(defaultNamespace: string, earlier: Knowledge | undefined): Knowledge {
  const byKind = new Map<string, Map<string, Document>>();
  const checks: (() => boolean)[] = [];
  const found = (cluster: string, kind: string) => remember(byKind, `${cluster} ${kind}`, () => new Map());
  const namespaceOf = (document: Document) => namespaceOr(document, defaultNamespace);

  function find(cluster: string, id: string): Document | undefined {
    const kind = kindOfId(id);
    const answer = earlier?.found(cluster, kind).get(id) ?? found(cluster, kind).get(id);
    checks.push(() => sameJson(answer?.value, found(cluster, kind).get(id)?.value));
    return answer;
  }

  function ofKind(cluster: string, kind: string): Document[] {
    const answer = [...new Map([...found(cluster, kind), ...(earlier?.found(cluster, kind) ?? [])])];
    checks.push(() => answer.length === found(cluster, kind).size);
    return answer.flatMap(([id]) => find(cluster, id) ?? []);
  }

  return {
    namespaceOf,
    found,
    add(cluster, documents) {
      for (const document of documents) {
        const known = found(cluster, kindOf(document.value));
        remember(known, idOfDocument(document, namespaceOf(document)), () => document);
      }
    },
    of: (cluster) => ({ namespaceOf, find: (id) => find(cluster, id), ofKind: (kind) => ofKind(cluster, kind) }),
    wasRight: () => checks.every((check) => check()),
  };
}
