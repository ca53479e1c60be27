// Loads the revision that `--base` stands for: the merge base of that revision and the checkout.

import type { DesiredFleet } from "../../desired/fleet.ts";
import type { Loader } from "../../desired/load.ts";
import { readBaseRevision } from "../../source/base-revision.ts";
import { mergeBase } from "../../source/checkout.ts";

export async function loadBase(loader: Loader, folder: string, revision: string): Promise<DesiredFleet> {
  return loader.load(await readBaseRevision(folder, await mergeBase(folder, revision)));
}
