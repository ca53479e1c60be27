import { digest } from "../../lib/digest.ts";
import { createContentCache } from "../../manifest/content-cache.ts";
import { readText } from "../../manifest/files.ts";
import { readYamlFile } from "../../manifest/yaml-file.ts";
import type { FileContents } from "../../model/document.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { BuildTools } from "./build.ts";
import { build } from "./build.ts";
import type { Kustomization, ReadYaml } from "./inputs.ts";
import { readKustomization } from "./inputs.ts";

/** The kustomizations of one snapshot. */
export interface Kustomizations {
  all: ReadonlyMap<string, Kustomization>;
  /** A kustomization, and then all that it builds on. */
  chainOf(root: Kustomization): [Kustomization, ...Kustomization[]];
  build(root: Kustomization): Promise<FileContents>;
}

export type Kustomizer = (snapshot: Snapshot, files: readonly string[]) => Promise<Kustomizations>;

/** A folder is built again only when one of its inputs has changed. */
export function createKustomizer(tools: BuildTools): Kustomizer {
  const parsed = createContentCache<Awaited<ReturnType<ReadYaml>>>();
  const builds = createContentCache<FileContents>((contents) => !contents.isProvisional);

  return async (snapshot, files) => {
    const idOf = (path: string) => {
      const entry = snapshot.get(path);
      return entry?.type === "file" ? entry.contentId() : "";
    };
    const readYaml: ReadYaml = (path) =>
      parsed(path, idOf(path), async () => {
        const text = await readText(path, snapshot.get(path) ?? { type: "unreadable", cause: "it does not exist" });
        return "rule" in text
          ? { text: "", documents: [], findings: [text] }
          : { text: text.text, ...readYamlFile(text) };
      });

    const all = new Map<string, Kustomization>();
    const pending = new Set(files);
    for (const file of pending) {
      const kustomization = await readKustomization(file, snapshot, readYaml);
      all.set(file, kustomization);
      for (const base of kustomization.bases) pending.add(base);
    }

    function chainOf(root: Kustomization): [Kustomization, ...Kustomization[]] {
      const chain = new Set([root]);
      for (const { bases } of chain) for (const base of bases) chain.add(all.get(base) ?? root);
      return [root, ...[...chain].slice(1)];
    }

    function buildOnce(root: Kustomization): Promise<FileContents> {
      const chain = chainOf(root);
      const inputs = digest(chain.flatMap((each) => [...each.files].map((path) => [path, idOf(path)])));
      return builds(root.file, inputs, () => build(chain, snapshot, readYaml, tools));
    }

    return { all, chainOf, build: buildOnce };
  };
}
