// Notes which live objects each unit's status was made from, beside the unit's own members.

import { remember } from "../lib/collections.ts";
import { idOf, kindOfId } from "../lib/kube/object.ts";
import { type Live, type LiveIndex, objectsWith, presentObject } from "../model/backend.ts";
import type { PlanInput } from "../plan/input.ts";

export interface LiveReads {
  /** The same live objects. Whatever is read through the result is noted for the unit. */
  notingFor(unit: string, input: PlanInput): Live;
  /** The units that have read this object, or that would read it now. */
  readersOf(id: string, live: Live): string[];
}

/** Notes are never taken back. One that is out of date only causes a needless look, until the next full pass. */
export function createLiveReads(): LiveReads {
  /** The keys are ids, kinds, and what `groupName` gives. */
  const readers = new Map<string, Set<string>>();
  const indexesByKind = new Map<string, Set<LiveIndex>>();
  const groupName = (kind: string, key: string) => `${kind} ${key}`;

  return {
    notingFor(unit, { live, unitOf }) {
      function note(subject: string): void {
        remember(readers, subject, () => new Set()).add(unit);
      }
      function noteObject(id: string): void {
        if (unitOf(id).unit !== unit) note(id);
      }
      return {
        ...live,
        get(id, apiVersion) {
          noteObject(id);
          return live.get(id, apiVersion);
        },
        list(kind) {
          note(kind);
          return live.list(kind);
        },
        select(kind, index, key) {
          const objects = objectsWith(live, kind, index, key);
          // The key finds an object that joins the group later. Only its id finds one that leaves.
          remember(indexesByKind, kind, () => new Set()).add(index);
          note(groupName(kind, key));
          for (const object of objects) noteObject(idOf(object));
          return objects;
        },
      };
    },
    readersOf(id, live) {
      const kind = kindOfId(id);
      const object = presentObject(live.get(id));
      const keys = [...(indexesByKind.get(kind) ?? [])].flatMap((index) => (object && index(object)) ?? []);
      const subjects = [id, kind, ...keys.map((key) => groupName(kind, key))];
      return subjects.flatMap((subject) => [...(readers.get(subject) ?? [])]);
    },
  };
}
