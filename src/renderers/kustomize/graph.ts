// Reads every kustomization of a snapshot, and which files and other kustomizations each one uses.

import { createContentCache } from "../../manifest/content-cache.ts";
import { readText } from "../../manifest/files.ts";
import type { RepositoryView } from "../../manifest/renderer.ts";
import { readYamlFile } from "../../manifest/yaml-file.ts";
import { MISSING_FILE } from "../../model/snapshot.ts";
import { isKustomization, type Kustomization, type ReadYaml, readKustomization, type YamlInput } from "./inputs.ts";

export interface KustomizationGraph {
  /** By file. */
  all: ReadonlyMap<string, Kustomization>;
  /** Maps a file to a kustomization that uses it directly. */
  users: ReadonlyMap<string, string>;
  /** A kustomization, followed by all that it builds on. */
  chainOf(root: Kustomization): [Kustomization, ...Kustomization[]];
  readYaml: ReadYaml;
}

/** The reader parses a file again only when its content has changed since an earlier snapshot. */
export function createGraphReader(): (
  repository: Pick<RepositoryView, "snapshot" | "paths" | "excluded">,
) => Promise<KustomizationGraph> {
  const parsed = createContentCache<YamlInput>();

  return async ({ snapshot, paths, excluded }) => {
    const readYaml: ReadYaml = (path) => {
      const entry = snapshot.get(path) ?? MISSING_FILE;
      return parsed(path, entry.type === "file" ? entry.contentId() : "", async () => {
        const file = await readText(path, entry);
        if ("rule" in file) return { text: "", documents: [], findings: [file] };
        return { text: file.text, ...readYamlFile(file) };
      });
    };

    const all = new Map<string, Kustomization>();
    // The set grows while we go through it: an excluded kustomization is read if another builds on it.
    const toRead = new Set(paths.filter((path) => isKustomization(path) && !excluded.has(path)));
    for (const file of toRead) {
      const kustomization = await readKustomization(file, snapshot, readYaml);
      all.set(file, kustomization);
      for (const base of kustomization.bases) toRead.add(base);
    }
    return { all, users: usersIn(all), chainOf: (root) => chainOf(root, all), readYaml };
  };
}

function usersIn(all: KustomizationGraph["all"]): Map<string, string> {
  const users = new Map<string, string>();
  for (const { file, files, bases } of all.values()) {
    for (const used of [...files, ...bases]) {
      if (used !== file) users.set(used, file);
    }
  }
  return users;
}

function chainOf(root: Kustomization, all: KustomizationGraph["all"]): [Kustomization, ...Kustomization[]] {
  const chain = new Set([root]);
  for (const { bases } of chain) {
    for (const base of bases) chain.add(all.get(base) ?? root);
  }
  chain.delete(root);
  return [root, ...chain];
}
