// The embedded target as the store of a site. People and controllers edit its files.

import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { CORE_SCHEMA, load } from "js-yaml";
import { openDirectoryBackend } from "../../../src/backends/directory/index.ts";
import { memoized } from "../../../src/lib/collections.ts";
import { presentObject } from "../../../src/model/backend.ts";
import { idOf } from "../checker/objects.ts";

/** A JSON merge patch, as in RFC 7386. */
function patched(value, patch) {
  if (typeof patch !== "object" || patch === null || Array.isArray(patch)) return patch;
  const result = { ...value };
  for (const [key, child] of Object.entries(patch)) {
    if (child === null) delete result[key];
    else result[key] = patched(result[key], child);
  }
  return result;
}

function writeJson(file, value) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(value));
}

export function embeddedStore(folder) {
  const objectFile = (object) => join(folder, `${idOf(object)}.yaml`);
  const metadataFile = (object) => join(folder, ".fleetwright", "objects", `${idOf(object)}.meta`);
  const content = (object) => load(readFileSync(objectFile(object), "utf8"), { schema: CORE_SCHEMA });
  const patch = (object, change) => writeJson(objectFile(object), patched(content(object), change));
  let backend = openDirectoryBackend(folder);

  /** The embedded target deletes at once. An API server waits for finalizers, and so does this. */
  async function remove(live, exact) {
    if (live.kind !== "Namespace" && !live.metadata.finalizers?.length) return backend.remove(live, exact);
    patch(live, { metadata: { deletionTimestamp: "2030-01-01T00:00:00Z" } });
  }

  /** An API server counts the changes of a spec. Without that, a cluster would look ready just after a write. */
  async function apply(object) {
    const old = presentObject((await backend.observe()).get(idOf(object)));
    const result = await backend.apply(object);
    if (old?.status && !isDeepStrictEqual(old.spec, result.spec)) {
      patch(object, { metadata: { generation: (old.metadata.generation ?? 1) + 1 } });
    }
    return result;
  }

  /** Each round observes anew, and within a round it is enough to read a file once. */
  async function observe() {
    const live = await backend.observe();
    return { ...live, get: memoized(live.get, new Map()), list: memoized(live.list, new Map()) };
  }

  return {
    // One back end serves every sync, because it keeps the files that it has parsed.
    open: () => ({ ...backend, apply, remove, observe }),
    read(object) {
      if (!existsSync(objectFile(object))) return undefined;
      const { uid } = JSON.parse(readFileSync(metadataFile(object), "utf8"));
      return patched(content(object), { metadata: { uid } });
    },
    create(object) {
      writeJson(objectFile(object), object);
      writeJson(metadataFile(object), { uid: randomUUID() });
    },
    patch,
    setStatus: (object, status) => patch(object, { status }),
    purge(object) {
      rmSync(objectFile(object), { force: true });
      rmSync(metadataFile(object), { force: true });
    },
    loseInventory: () => rmSync(join(folder, ".fleetwright", "inventory"), { force: true }),
    empty() {
      rmSync(folder, { recursive: true, force: true });
      backend = openDirectoryBackend(folder);
    },
  };
}
