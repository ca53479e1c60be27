// Finds where two install-configs differ in meaning.

import { changedPaths, type Json, type JsonObject, type Path, valueAt } from "../../lib/json.ts";
import { withoutFields } from "../../lib/json-pointer.ts";
import { isEmptyCollection } from "../shared/values.ts";
import { baseDomainOf } from "./clusters.ts";
import type { Config } from "./types.ts";

const NOT_COMPARED = ["/pullSecret", "/apiVersion", "/kind", "/metadata", "/platform/*/defaultMachinePlatform"];

/** The paths in `b` at which two configs differ in what only an install reads. Secrets and spelling do not count. */
export function installDifferences(a: Config, b: Config): Path[] {
  return realChanges(comparable(a), comparable(b)).map((path) => {
    if (path[0] !== "compute") return path;
    const index = b.compute.findIndex(({ name }) => name === path[1]);
    // A pool that only `a` has is shown at the start of the list.
    return path.with(1, Math.max(0, index));
  });
}

/** Pools are keyed by name, so that their order does not count. The size of `worker` may change after an install. */
function comparable(config: Config): Json {
  return {
    ...withoutFields(config as JsonObject, NOT_COMPARED),
    baseDomain: baseDomainOf(config),
    sshKey: config.sshKey?.trim() ?? "",
    compute: Object.fromEntries(
      config.compute.map(({ replicas, ...pool }) => [pool.name, pool.name === "worker" ? pool : { ...pool, replicas }]),
    ),
  };
}

/** An empty map or list is the same as none. */
export function realChanges(a: Json | undefined, b: Json | undefined): Path[] {
  const isEmpty = (value: Json | undefined) => value === undefined || value === null || isEmptyCollection(value);
  return changedPaths(a, b, []).filter((path) => !isEmpty(valueAt(a, ...path)) || !isEmpty(valueAt(b, ...path)));
}
