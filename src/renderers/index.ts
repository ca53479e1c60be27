// The list of renderers.

import type { Renderer } from "../manifest/renderer.ts";
import { helm } from "./helm/index.ts";
import { createKustomize } from "./kustomize/index.ts";

/** Each finds a program and its first arguments when it is needed, or returns undefined if none is installed. */
export interface Programs {
  kustomize(): readonly string[] | undefined;
  helm(): readonly string[] | undefined;
}

/** If two renderers claim the same folder, the later one's note is shown. */
export function createRenderers(programs: Programs): Renderer[] {
  return [createKustomize(programs), helm];
}
