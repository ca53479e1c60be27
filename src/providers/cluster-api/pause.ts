// Finds out whether Cluster API has been told to leave an object alone, and by whom.

import { valueAt } from "../../lib/json.ts";
import { ourManagerEntry } from "../../lib/kube/managed-fields.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { type Live, presentObject } from "../../model/backend.ts";

const PAUSED = "cluster.x-k8s.io/paused";

export interface Pause {
  id: string;
  byGit: boolean;
}

function pauseField({ kind, spec, metadata }: KubeObject): string[] | undefined {
  if (kind === "Cluster" && valueAt(spec, "paused") === true) return ["spec", "paused"];
  return metadata.annotations?.[PAUSED] === undefined ? undefined : ["metadata", "annotations", PAUSED];
}

/** The pause on any of a cluster's objects; one that git did not set comes first. */
export function pauseOf(ids: readonly string[], live: Live): Pause | undefined {
  const pauses = ids.flatMap((id) => {
    const object = presentObject(live.get(id));
    const field = object && pauseField(object)?.map((step) => `f:${step}`);
    const ours = object && ourManagerEntry(object)?.fieldsV1;
    return field ? { id, byGit: valueAt(ours, ...field) !== undefined } : [];
  });
  return pauses.find(({ byGit }) => !byGit) ?? pauses[0];
}

/** A MachineDeployment's own `paused` counts here. It stops rollouts only, so it does not suspend its cluster. */
export function isPaused(object: KubeObject): boolean {
  return pauseField(object) !== undefined || valueAt(object, "spec", "paused") === true;
}
