// Stands between fleetwright and its back ends during one sync, and notes each write with the objects around it.

import { ApiError } from "../../../src/lib/errors.ts";
import { idOf } from "../checker/objects.ts";

export function objectsBySite(sites) {
  return Object.fromEntries(sites.map(({ name, objects }) => [name, objects]));
}

/** `rival` is called after each write, and may undo it. */
export function createRecorder({ sites, clock }, rival) {
  const requests = [];
  let queue = Promise.resolve();

  /** Writes run one at a time, so that each has a before and an after of its own. */
  function inTurn(work) {
    const result = queue.then(work);
    queue = result.catch(() => {});
    return result;
  }

  async function record(site, verb, object, send) {
    const id = idOf(object);
    const request = { site: site.name, verb, id, at: clock.now().getTime(), before: objectsBySite(sites) };
    const refuses = site.refusing.get(id);
    if (refuses === "everything" || (refuses && verb !== "dry run")) {
      requests.push({ ...request, isRefused: true });
      throw new ApiError(403, 'admission webhook "policy.example.com" denied the request');
    }
    const result = await send();
    if (verb === "dry run") return result;
    await site.readBack(object);
    requests.push({ ...request, isRefused: false, after: objectsBySite(sites) });
    await rival?.(site, id);
    return result;
  }

  function open(site) {
    const backend = site.store.open();
    return {
      ...backend,
      // A daemon would hear of the rival's edits through its watch.
      connect: (refresh, signal) => backend.connect(refresh || rival !== undefined, signal),
      dryRun: (object, signal) => record(site, "dry run", object, () => backend.dryRun(object, signal)),
      apply: (object, signal) => inTurn(() => record(site, "apply", object, () => backend.apply(object, signal))),
      remove: (live, exact, signal) =>
        inTurn(() => record(site, "delete", live, () => backend.remove(live, exact, signal))),
    };
  }

  return { requests, open };
}
