// Loads and validates files in the test's own process, as `validate` does.

import { BACKENDS } from "../../src/backends/index.ts";
import { allRules } from "../../src/cli/wiring/rules.ts";
import { createLoader } from "../../src/desired/load.ts";
import { sha256 } from "../../src/lib/digest.ts";
import { PROVIDERS } from "../../src/providers/index.ts";
import { createExpanders, createFollowers, createRenderers } from "../../src/renderers/index.ts";
import { readWorkingTree } from "../../src/source/working-tree.ts";
import { programs, ROOT, scratch } from "./programs.ts";
import { textOf, writeFiles } from "./repo.ts";

/** `kustomize` finds the program that builds kustomizations. */
export function loaderWith({
  providers = PROVIDERS,
  reuse,
  follow,
  kustomize,
  helm = () => programs.helm && [programs.helm],
}) {
  return createLoader({
    providers,
    renderers: createRenderers({ kustomize, helm }),
    followers: createFollowers({ kustomize, helm }),
    expanders: createExpanders({ kustomize, helm }),
    follow,
    backends: BACKENDS,
    rules: allRules(),
    packageRoot: ROOT,
    reuse,
  });
}

export const loader = loaderWith({
  reuse: false,
  kustomize: () => programs.kustomize && [programs.kustomize, "build"],
});

export async function checkFolder(folder, base) {
  return loader.load(await readWorkingTree(folder), { base });
}

/** Validates files, and the change from `base` if that is given. */
export async function check(files, base) {
  return checkFolder(writeFiles(scratch(), files), base && (await check(base)));
}

export async function findings(files, base) {
  return (await check(files, base)).findings;
}

export async function errors(files, base) {
  return (await findings(files, base)).filter(({ severity }) => severity === "error");
}

/** The objects that a target would get. */
export async function objects(files, target = "default") {
  return (await check(files)).targets.get(target).manifests.all.map(({ object }) => object);
}

/** Files that never reach the disk, for tests that check thousands of them. */
export function snapshotOf(files) {
  const entry = (path, content) => ({
    type: "file",
    realPath: path,
    contentId: () => sha256(textOf(content)),
    read: async () => Buffer.from(textOf(content)),
  });
  return new Map(Object.entries(files).map(([path, content]) => [path, entry(path, content)]));
}
