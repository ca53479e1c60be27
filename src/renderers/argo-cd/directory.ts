// Reads a source that is a folder of plain manifests.

import { posix } from "node:path";
import picomatch from "picomatch";
import { stringAt, valueAt } from "../../lib/json.ts";
import { joinReadings, type Left, type Reading } from "../../manifest/follower.ts";
import type { RepositoryView } from "../../manifest/renderer.ts";
import type { Document } from "../../model/document.ts";
import { startOf } from "../../model/finding.ts";
import type { Toolkit } from "../kustomize/toolkit.ts";
import type { ArgoSource } from "./sources.ts";

export interface FolderSource {
  source: ArgoSource;
  entry: Document;
  folder: string;
}

const SKIP_MARK = "+argocd:skip-file-rendering";
/** In Argo CD's patterns, a star crosses slashes. */
const GLOB_OPTIONS = { bash: true, dot: true, noextglob: true, nonegate: true };

export async function readDirectory(
  { source, folder }: FolderSource,
  toolkit: Toolkit,
  repository: RepositoryView,
): Promise<Reading | Left> {
  const options = valueAt(source.value, "directory");
  const matcherOf = (field: string) => {
    const pattern = stringAt(options, field);
    return pattern ? picomatch(pattern, GLOB_OPTIONS) : undefined;
  };
  const [isIncluded = () => true, isExcluded = () => false] = [matcherOf("include"), matcherOf("exclude")];
  const files = repository.select(folder).filter((file) => {
    const name = posix.relative(folder, file);
    if (name.includes("/") && valueAt(options, "recurse") !== true) return false;
    const mayHoldObjects =
      /\.(?:ya?ml|json|jsonnet)$/.test(name) || repository.snapshot.get(file)?.type === "unreadable";
    return mayHoldObjects && isIncluded(name) && !isExcluded(name) && !repository.excluded.has(file);
  });
  const program = files.find((file) => file.endsWith(".jsonnet"));
  if (program) return { because: "it uses jsonnet", at: startOf(program) };

  const readings: Partial<Reading>[] = [];
  for (const file of files.toSorted()) {
    const { text } = await toolkit.readYaml(file, repository.snapshot);
    // Argo CD reports a file that it cannot read only if that looks like a manifest.
    const isOtherFile = text !== "" && !["apiVersion", "kind", "metadata"].every((word) => text.includes(word));
    readings.push(
      text.includes(SKIP_MARK) || isOtherFile ? { inputs: [file] } : await toolkit.readManifests(file, repository),
    );
  }
  return joinReadings(readings);
}
