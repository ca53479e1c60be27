// Decides which kustomizations a target builds, and which of its files belong to a kustomization.

import type { Rendering, TargetView } from "../../manifest/renderer.ts";
import type { ConsumedBy } from "../../model/document.ts";
import type { KustomizationGraph } from "./graph.ts";
import type { Kustomization } from "./inputs.ts";

/** The kustomizations to build: those at the top that no other uses, and those that the target names. */
export function rootsOf(graph: KustomizationGraph, target: TargetView): Kustomization[] {
  const { users, chainOf } = graph;
  const inTarget = kustomizationsIn(graph, target);
  const candidates = inTarget.filter(
    ({ file, isComponent }) => !isComponent && target.isTopLevel(file) && (target.isNamed(file) || !users.has(file)),
  );
  const usedByCandidate = new Set(candidates.flatMap((candidate) => chainOf(candidate).slice(1)));
  // Kustomizations that use each other are built too, so that kustomize reports the cycle.
  const cyclic = inTarget.filter((each) => chainOf(each).some(({ bases }) => bases.includes(each.file)));
  return [...new Set([...candidates.filter((each) => !usedByCandidate.has(each)), ...cyclic])];
}

/** A kustomization stands for its whole folder, and for every file that it uses, whether it is built here or not. */
export function consumedBy(
  graph: KustomizationGraph,
  target: TargetView,
  roots: readonly Kustomization[],
): Pick<Rendering, "folders" | "files"> {
  const built = roots.flatMap(graph.chainOf);
  const folders = [...kustomizationsIn(graph, target), ...built].map(({ folder, file }) => ({
    folder,
    entry: file,
    note: `not used by ${file}`,
  }));

  const notNamed = [...target.files].filter((path) => !target.named.has(path));
  const files = new Map<string, ConsumedBy>();
  for (const path of [...notNamed, ...built.flatMap((each) => [...each.files])]) {
    const entry = graph.users.get(path);
    if (entry) files.set(path, { entry, note: `used by ${entry}` });
  }
  return { folders, files };
}

function kustomizationsIn({ all }: KustomizationGraph, { files }: TargetView): Kustomization[] {
  return [...all.values()].filter(({ file }) => files.has(file));
}
