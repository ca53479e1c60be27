// The follower of Flux's Kustomizations: where a cluster's root is, and what that root holds.

import { posix } from "node:path";
import { groupBy } from "../../lib/collections.ts";
import { kindOf } from "../../lib/kube/object.ts";
import { type Follower, nameOf, type Root, type Start } from "../../manifest/follower.ts";
import type { RepositoryView } from "../../manifest/renderer.ts";
import { fromRoot, isWithin } from "../../manifest/selection.ts";
import type { Document } from "../../model/document.ts";
import type { Location } from "../../model/finding.ts";
import { kustomizationIn } from "../kustomize/inputs.ts";
import type { EntryFile, Toolkit } from "../kustomize/toolkit.ts";
import { buildFolder } from "./build.ts";
import { folderOf, followKustomization } from "./kustomization.ts";
import { KUSTOMIZATION_KIND } from "./policy.ts";
import { PARTIAL_IMAGE, VARIABLES } from "./rules.ts";
import { packed } from "./source.ts";

const KINDS = [KUSTOMIZATION_KIND];
const BOOTSTRAP_NAME = "flux-system";
/** Captures the folder into which `flux bootstrap` has written its files. */
const BOOTSTRAP_FILE = /^(?:(.*)\/)?flux-system\/gotk-[^/]*$/;

export function createFlux(toolkit: Toolkit): Follower {
  async function findRoots(repository: RepositoryView): Promise<Root[]> {
    const files = await toolkit.entryFiles(KINDS, repository.paths, repository);
    const bootstrapped = bootstrappedFolders(files, repository);
    const parents = new Set(bootstrapped.map(posix.dirname));
    const existsHere = (folder: string) => repository.select(folder).length > 0;
    const homes: (EntryFile & { path: string })[] = [];
    for (const { file, entries } of files) {
      for (const builder of await toolkit.buildersOf(file, repository)) {
        const isAlone = builder === file && !kustomizationIn(posix.dirname(file), repository.snapshot);
        // The repository's own root has too much else in it to be applied as a whole.
        homes.push({ path: isAlone && file.includes("/") ? posix.dirname(file) : builder, file, entries });
      }
    }
    const named = files.flatMap(({ file, entries }) => entries.map((entry) => ({ file, folder: folderOf(entry) })));
    const others = [...groupBy(homes, ({ path }) => path)]
      // Beside clusters that were bootstrapped, a folder elsewhere is more likely a leftover or a skeleton.
      .filter(
        ([path]) => bootstrapped.length === 0 || (parents.has(posix.dirname(path)) && !bootstrapped.includes(path)),
      )
      .map(([path, own]) => ({
        path,
        files: own.map(({ file }) => file),
        isBootstrapped: false,
        mayLeadHere: own.some(({ entries }) => entries.length === 0 || entries.map(folderOf).some(existsHere)),
        isLikelyReached: named.some(({ file, folder }) => isWithin(folder, path) && !isWithin(path, file)),
      }));
    return [
      ...bootstrapped.map((path) => ({
        path,
        files: [],
        isBootstrapped: true,
        isLikelyReached: false,
        mayLeadHere: true,
      })),
      ...others,
    ];
  }

  async function start(written: string, repository: RepositoryView, at: () => Location): Promise<Start | undefined> {
    const path = fromRoot(written);
    const used = await toolkit.filesUsedFrom(path, repository);
    const isBootstrapped = used.some((file) => BOOTSTRAP_FILE.test(file));
    if (!isBootstrapped && (await toolkit.entryFiles(KINDS, used, repository)).length === 0) return undefined;
    const reading = repository.snapshot.has(path)
      ? await toolkit.readManifests(path, repository)
      : await buildFolder(
          { source: await packed(repository), folder: path, entry: undefined, at },
          toolkit,
          repository,
        );
    return { ...reading, self: reading.documents.find((document) => appliesItself(document, path)) };
  }

  return {
    tool: "Flux",
    kinds: KINDS,
    rules: [...Object.values(VARIABLES), PARTIAL_IMAGE],
    hasSeveralRoots: false,
    findRoots,
    start,
    follow: (entry, context) => followKustomization(entry, context, toolkit),
  };
}

/** Any repository has the path `./`, so a Kustomization with that path has to be the bootstrap's own. */
function appliesItself({ value }: Document, path: string): boolean {
  if (kindOf(value) !== KUSTOMIZATION_KIND) return false;
  const folder = folderOf(value);
  return nameOf(value) === BOOTSTRAP_NAME ? isWithin(folder, path) : folder === path && path !== ".";
}

/** The bootstrap's own Kustomization is often not in git, or is an empty placeholder. */
function bootstrappedFolders(files: readonly EntryFile[], { paths, excluded }: RepositoryView): string[] {
  const declared = files.flatMap(({ file, entries }) =>
    entries.filter((entry) => nameOf(entry) === BOOTSTRAP_NAME && isWithin(folderOf(entry), file)).map(folderOf),
  );
  const written = paths.flatMap((path) => {
    const match = excluded.has(path) ? null : BOOTSTRAP_FILE.exec(path);
    const isDeclared = declared.some((folder) => isWithin(folder, path));
    const folder = match?.[1] ?? ".";
    return match && !isDeclared && files.some(({ file }) => isWithin(folder, file)) ? [folder] : [];
  });
  return [...new Set([...declared, ...written])];
}
