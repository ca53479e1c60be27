// Finds the Helm charts that nothing declares. Each gets a warning, and none of its files is applied.

import { posix } from "node:path";
import { memoized } from "../../lib/collections.ts";
import type { Renderer, RenderJob, RepositoryView } from "../../manifest/renderer.ts";
import { template } from "../../manifest/templates.ts";
import { startOf } from "../../model/finding.ts";
import { CHART_FILE } from "./chart-tree.ts";
import { CHART } from "./rules.ts";

const chartsIn = memoized(({ paths, select }: RepositoryView) => {
  const hasFolder = (chart: string, name: string) => select(posix.join(posix.dirname(chart), name)).length > 0;
  return paths
    .filter((path) => path === CHART_FILE || path.endsWith(`/${CHART_FILE}`))
    .filter((chart) => hasFolder(chart, "templates") || hasFolder(chart, "charts"));
});

export const helm: Renderer = {
  name: "helm",
  rules: Object.values(CHART),
  entryPoints: async (repository) => chartsIn(repository),
  async find({ repository, files, isTopLevel }) {
    const charts = chartsIn(repository).filter((chart) => files.has(chart) && isTopLevel(chart));
    return {
      jobs: charts.map(warningFor),
      folders: charts.map((entry) => ({
        folder: posix.dirname(entry),
        entry,
        note: `part of the Helm chart ${entry}`,
        isSkipped: true,
      })),
      files: new Map(),
    };
  },
};

function warningFor(chart: string): RenderJob {
  return {
    entry: chart,
    inputs: [],
    parameters: {},
    run: async () => template(startOf(chart), `${posix.dirname(chart)}/ is a Helm chart`),
  };
}
