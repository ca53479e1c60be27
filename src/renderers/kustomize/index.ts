// The kustomize renderer: one job for each kustomization that a target builds.

import { memoized } from "../../lib/collections.ts";
import type { Renderer, RenderJob, RepositoryView } from "../../manifest/renderer.ts";
import { type BuildPrograms, build } from "./build.ts";
import { consumedBy, rootsOf } from "./entry-points.ts";
import { createGraphReader, type KustomizationGraph } from "./graph.ts";
import type { Kustomization } from "./inputs.ts";
import { KUSTOMIZATION } from "./rules.ts";

export function createKustomize(programs: BuildPrograms): Renderer {
  const graphOf = memoized(createGraphReader());

  function jobFor(root: Kustomization, graph: KustomizationGraph, repository: RepositoryView): RenderJob {
    const { snapshot, interpret, decrypt } = repository;
    const chain = graph.chainOf(root);
    return {
      entry: root.file,
      inputs: chain.flatMap(({ files }) => [...files]),
      parameters: {},
      run: () => build(chain, snapshot, graph.readYaml, { ...programs, interpret, decrypt }),
    };
  }

  return {
    name: "kustomize",
    rules: [KUSTOMIZATION],
    entryPoints: async (repository) => [...(await graphOf(repository)).all.keys()],
    async find(target) {
      const graph = await graphOf(target.repository);
      const roots = rootsOf(graph, target);
      return { jobs: roots.map((root) => jobFor(root, graph, target.repository)), ...consumedBy(graph, target, roots) };
    },
  };
}
