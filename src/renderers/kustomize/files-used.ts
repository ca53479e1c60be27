// Lists the files of another repository that one of its kustomizations needs, so that `vendor` stores no others.

import type { Snapshot } from "../../model/snapshot.ts";
import { createGraphReader } from "./graph.ts";
import { kustomizationIn } from "./inputs.ts";

/** Undefined if the folder has no kustomization. */
export async function filesUsedBy(folder: string, snapshot: Snapshot): Promise<string[] | undefined> {
  const root = kustomizationIn(folder, snapshot);
  if (!root) return undefined;
  const { all } = await createGraphReader()({ snapshot, paths: [root], excluded: new Set() });
  return [...new Set([...all.values()].flatMap(({ files }) => [...files]))];
}
