// The follower of Argo CD's Applications and ApplicationSets.

import { groupBy } from "../../lib/collections.ts";
import { stringAt } from "../../lib/json.ts";
import { kindOf } from "../../lib/kube/object.ts";
import { type Follower, joinReadings, type Root, type Start } from "../../manifest/follower.ts";
import type { RepositoryView } from "../../manifest/renderer.ts";
import { fromRoot, isWithin } from "../../manifest/selection.ts";
import type { Location } from "../../model/finding.ts";
import type { HelmTools } from "../helm/run-helm.ts";
import { kustomizationIn } from "../kustomize/inputs.ts";
import { type Toolkit, wholeRepository } from "../kustomize/toolkit.ts";
import { createApplicationFollower } from "./application.ts";
import { followSet } from "./application-set.ts";
import { sourcesOf } from "./sources.ts";

const APPLICATION = "Application.argoproj.io";
const KINDS = [APPLICATION, "ApplicationSet.argoproj.io"];

export function createArgoCd(toolkit: Toolkit, helm: HelmTools): Follower {
  const followApplication = createApplicationFollower(toolkit, helm);

  async function findRoots(repository: RepositoryView): Promise<Root[]> {
    const files = await toolkit.entryFiles(KINDS, repository.paths, repository);
    const named = files.flatMap(({ file, entries }) =>
      entries.flatMap(sourcesOf).map(({ value }) => ({ file, folder: fromRoot(stringAt(value, "path") ?? "-") })),
    );
    const homes: { path: string; file: string }[] = [];
    for (const { file } of files) {
      for (const path of await toolkit.buildersOf(file, repository)) homes.push({ path, file });
    }
    return [...groupBy(homes, ({ path }) => path)].map(([path, own]) => ({
      path,
      files: own.map(({ file }) => file),
      isBootstrapped: false,
      mayLeadHere: true,
      isLikelyReached: named.some(({ file, folder }) => isWithin(folder, path) && file !== path),
    }));
  }

  /** Nothing says that the other objects beside the entry points are applied, so the target does not hold them. */
  async function start(written: string, repository: RepositoryView, at: () => Location): Promise<Start | undefined> {
    const folder = fromRoot(written);
    const files = await toolkit.entryFiles(KINDS, await toolkit.filesUsedFrom(folder, repository), repository);
    const reading = kustomizationIn(folder, repository.snapshot)
      ? await toolkit.build({ source: wholeRepository(repository), folder, at }, repository)
      : joinReadings(await Promise.all(files.map(({ file }) => toolkit.readManifests(file, repository))));
    const documents = reading.documents.filter(({ value }) => KINDS.includes(kindOf(value)));
    // A chart in the kustomization may make entry points that no file has.
    if (documents.length === 0 && !reading.partial) return undefined;
    return { ...reading, documents, inputs: files.map(({ file }) => file) };
  }

  return {
    tool: "Argo CD",
    kinds: KINDS,
    rules: [],
    hasSeveralRoots: true,
    findRoots,
    start,
    follow: (entry, context) =>
      kindOf(entry.value) === APPLICATION
        ? followApplication(entry, context)
        : followSet(entry, context, followApplication),
  };
}
