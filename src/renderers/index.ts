// The lists of renderers, followers and expanders.

import type { Expander } from "../manifest/expander.ts";
import type { Follower } from "../manifest/follower.ts";
import type { Renderer } from "../manifest/renderer.ts";
import { createArgoCd } from "./argo-cd/index.ts";
import { createClusterSets } from "./cluster-set/index.ts";
import { createFlux } from "./flux/index.ts";
import { helm } from "./helm/index.ts";
import { createKustomize } from "./kustomize/index.ts";
import { createToolkit } from "./kustomize/toolkit.ts";

/** Each finds a program and its first arguments when it is needed, or returns undefined if none is installed. */
export interface Programs {
  kustomize(): readonly string[] | undefined;
  helm(): readonly string[] | undefined;
}

/** If two renderers claim the same folder, the later one's note is shown. */
export function createRenderers(programs: Programs): Renderer[] {
  return [createKustomize(programs), helm];
}

/** If a folder has entry points of both, the first one reads it. Either follows what the other reaches. */
export function createFollowers(programs: Programs): Follower[] {
  const toolkit = createToolkit(programs);
  return [createFlux(toolkit), createArgoCd(toolkit, programs)];
}

export function createExpanders(programs: Programs): Expander[] {
  return [createClusterSets(createToolkit(programs))];
}
