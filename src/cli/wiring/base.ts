import type { Engine, Revision } from "../../desired/load.ts";
import { readBaseRevision } from "../../source/base-revision.ts";
import { mergeBase } from "../../source/checkout.ts";

/** The revision that `--base` stands for. */
export async function checkBase(engine: Engine, folder: string, revision: string): Promise<Revision> {
  return engine.check(await readBaseRevision(folder, await mergeBase(folder, revision)));
}
