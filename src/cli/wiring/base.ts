import type { DesiredFleet, Loader } from "../../desired/load.ts";
import { readBaseRevision } from "../../source/base-revision.ts";
import { mergeBase } from "../../source/checkout.ts";

/** The revision that `--base` stands for. */
export async function checkBase(loader: Loader, folder: string, revision: string): Promise<DesiredFleet> {
  return loader.load(await readBaseRevision(folder, await mergeBase(folder, revision)));
}
