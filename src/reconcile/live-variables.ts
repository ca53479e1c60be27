// Completes a target whose entry points take variables from ConfigMaps or Secrets that only its cluster has.

import { counterpartIn, type DesiredFleet, type DesiredTarget } from "../desired/fleet.ts";
import type { LiveObjects } from "../desired/follow.ts";
import { memoized } from "../lib/collections.ts";
import { ApiError, orApiError } from "../lib/errors.ts";
import { canonicalJson, objectAt } from "../lib/json.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import type { Backend } from "../model/backend.ts";
import type { Redactor } from "../report/redact.ts";
import type { ReconcileRequest } from "./context.ts";
import type { Complete } from "./history.ts";

/** The name of one source may depend on a variable from another. */
const MOST_LAYERS = 4;

/** The result keeps its work from pass to pass. Each pass calls it, and so reads each source once. */
export function createCompleter(redactor: Redactor): (backend: Backend, request: ReconcileRequest) => Complete {
  const completed = new WeakMap<DesiredFleet, { values: string; ids: readonly string[]; desired: DesiredFleet }>();

  return (backend, { target: config, head, signal }) => {
    /** Undefined for a source that we may not read. The objects that need it are then blocked. */
    const readSource = memoized(async (id: string) => {
      await backend.connect(false, signal);
      const object = backend.read ? await orApiError(backend.read(id, "v1", signal)) : undefined;
      if (!backend.read || object instanceof ApiError) return undefined;
      const secrets = object?.kind === "Secret" ? Object.values(objectAt(object, "data")) : [];
      for (const secret of secrets) redactor.learn(Buffer.from(String(secret), "base64").toString());
      return object ?? "absent";
    }, new Map());

    async function read(ids: readonly string[]): Promise<LiveObjects> {
      const live = new Map<string, KubeObject | "absent">();
      for (const id of ids) {
        const object = await readSource(id);
        if (object) live.set(id, object);
      }
      return live;
    }

    return async (desired) => {
      const written = counterpartIn(desired, config, head.fleet);
      if (!written?.withLive || !written.followed?.liveIds.length) return desired;
      const known = completed.get(desired);
      if (known && known.values === valuesIn(await read(known.ids))) return known.desired;

      let target: DesiredTarget = written;
      let ids: readonly string[] = [];
      for (let layer = 0; layer < MOST_LAYERS && target.followed?.liveIds.some((id) => !ids.includes(id)); layer++) {
        ids = [...new Set([...ids, ...target.followed.liveIds])];
        target = await written.withLive(await read(ids));
      }
      const result = { ...desired, targets: new Map([...desired.targets, [written.config.name, target]]) };
      completed.set(desired, { values: valuesIn(await read(ids)), ids, desired: result });
      return result;
    };
  };
}

function valuesIn(live: LiveObjects): string {
  return canonicalJson([...live].map(([id, object]) => [id, object === "absent" ? null : objectAt(object, "data")]));
}
