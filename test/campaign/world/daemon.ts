// Keeps each target's reconciler from one sync to the next, as the daemon does, over back ends that say what has changed.

import { isDeepStrictEqual } from "node:util";
import { idOf } from "../../../src/lib/kube/object.ts";
import { createReconciler } from "../../../src/reconcile/reconciler.ts";

function objectsIn(live) {
  return new Map(live.kinds().flatMap((kind) => live.list(kind).map((object) => [idOf(object), object])));
}

async function contentsOf({ backend }) {
  return { objects: objectsIn(await backend.observe()), inventory: await backend.loadInventory() };
}

/** A folder has no watch, so this compares all its objects with those of the last look. */
function withJournal(current) {
  let objects = new Map();
  let entries = new Map();
  const forwarded = ["connect", "read", "dryRun", "apply", "remove", "contents", "whoChanged", "saveInventory"];
  return {
    ...current(),
    ...Object.fromEntries(forwarded.map((name) => [name, (...args) => current()[name](...args)])),
    async observe(...args) {
      const live = await current().observe(...args);
      const before = objects;
      objects = objectsIn(live);
      const ids = [...before.keys(), ...objects.keys()];
      const changed = ids.filter((id) => !isDeepStrictEqual(before.get(id), objects.get(id)));
      return { ...live, changed: { objects: new Set(changed) } };
    },
    // A cluster's back end returns the same entries for as long as nobody has changed them.
    async loadInventory(...args) {
      const stored = await current().loadInventory(...args);
      const kept = (entry) => (isDeepStrictEqual(entries.get(entry.id), entry) ? entries.get(entry.id) : entry);
      entries = new Map([...(stored?.entries ?? [])].map(([id, entry]) => [id, kept(entry)]));
      return stored && { ...stored, entries };
    },
  };
}

/**
 * `passes` is "full" or "incremental". The second also lets a commit pass a target that it does not touch.
 * `figures` counts the units that were `examined` of those that were `there`, and the passes that were `skipped`.
 */
export function createDaemon(passes, figures) {
  const running = new Map();

  function start(dependencies, name) {
    const target = {};
    const open = async () => withJournal(() => target.backend);
    return Object.assign(target, { reconciler: createReconciler(dependencies, { name, open }, () => {}) });
  }

  async function reconcile(target, request) {
    const isNewCommit = request.published?.revision !== request.head.commit;
    // Otherwise a watch would have asked for a pass.
    const maySkip = passes === "incremental" && isNewCommit && isDeepStrictEqual(await contentsOf(target), target.seen);
    const skipped = maySkip && target.reconciler.skipTo(request);
    if (skipped) {
      figures.skipped++;
      return { status: skipped };
    }
    const changed = passes === "full" ? "all" : { objects: new Set() };
    let result = await target.reconciler.reconcile({ ...request, changed });
    // A daemon runs many passes between two events of a history, and in those the units come to rest.
    if (!request.isSurvey && result.status.state === "synced") {
      result = await target.reconciler.reconcile({ ...request, changed, published: result.status });
    }
    figures.examined += result.outcome?.input.examined.length ?? 0;
    figures.there += result.outcome?.input.units.length ?? 0;
    target.seen = await contentsOf(target);
    return result;
  }

  async function connect(dependencies, { name, open }) {
    const backend = await open();
    // Another flag or another cluster takes a restart.
    const key = [dependencies.adopt, backend.address].join();
    if (running.get(name)?.key !== key) running.set(name, Object.assign(start(dependencies, name), { key }));
    return Object.assign(running.get(name), { backend });
  }

  return function reconcilerFor(dependencies, connectable) {
    const connecting = connect(dependencies, connectable);
    return {
      address: async () => (await connecting).reconciler.address(),
      reconcile: async (request) => reconcile(await connecting, request),
      close: async () => {},
    };
  };
}
