import type { Engine, Revision } from "../reconcile/revision.ts";
import { readBaseRevision } from "../source/base-revision.ts";
import { mergeBase } from "../source/checkout.ts";

/** The revision that `--base` stands for. */
export async function checkBase(engine: Engine, folder: string, revision: string): Promise<Revision> {
  return engine.check(await readBaseRevision(folder, await mergeBase(folder, revision)));
}
