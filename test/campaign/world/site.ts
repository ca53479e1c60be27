// One management cluster: what people and controllers can do to it, and a copy of its objects for the checker.

import { idOf } from "../checker/objects.ts";

/** Every change is read back from the `store`, so `objects` is never what a writer only believes. */
export function createSite(name, store, clock) {
  const site = {
    name,
    store,
    clock,
    /** By id. A change makes a new Map, so an earlier one shows the site as it was then. */
    objects: new Map(),
    /** By id: `writes` if a webhook refuses that object's writes, and `everything` if it refuses dry runs too. */
    refusing: new Map(),
    /** The clusters that are replacing machines, and those that have failed. */
    rolling: new Set(),
    failed: new Set(),

    async readBack(object) {
      const live = await store.read(object);
      site.objects = new Map(site.objects);
      if (live) site.objects.set(idOf(object), live);
      else site.objects.delete(idOf(object));
    },
    async create(object, manager = "human") {
      await store.create(object, manager);
      await site.readBack(object);
    },
    /** `change` is a JSON merge patch. */
    async patch(object, change) {
      await store.patch(object, change);
      await site.readBack(object);
    },
    async setStatus(object, status) {
      await store.setStatus(object, status);
      await site.readBack(object);
    },
    /** Deletes the object, whatever its finalizers say. */
    async purge(object) {
      await store.purge(object);
      await site.readBack(object);
    },
    async empty() {
      await store.empty();
      site.objects = new Map();
      site.rolling.clear();
      site.failed.clear();
    },
  };
  return site;
}
