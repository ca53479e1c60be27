// Renders a chart for whoever declares it, from the files of a snapshot alone.

import { setTimeout as sleep } from "node:timers/promises";
import type { RepositoryView } from "../../manifest/renderer.ts";
import { type Finding, isError } from "../../model/finding.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { chartsIn, SCHEMA_FILE, templatesIn, textOf, VALUES_FILE } from "./chart-tree.ts";
import { isUnusedHook, markGenerated, pairRenderings, type Renderings } from "./generated.ts";
import { loadChart } from "./load-chart.ts";
import { readOutput } from "./output.ts";
import type { ChartJob, ChartRequest } from "./request.ts";
import { type Failure, type HelmTools, type Release, runHelm } from "./run-helm.ts";
import { readValues } from "./values.ts";

/** For a caller that changes the objects further, and so has to compare the two renderings after that. */
export interface ReadChart extends Omit<ChartJob, "run"> {
  /** `namespace` replaces that of the request. */
  renderTwice(tools: HelmTools, namespace?: string): Promise<(Renderings & { warnings: Finding[] }) | Failure>;
}

/** Matches a template action that reads the clock. */
const READS_CLOCK = /\{\{[^}]{0,200}\bnow\b/;

/** Reads files, and runs no program until `run` is called. */
export async function prepareChart(
  request: ChartRequest,
  repository: Pick<RepositoryView, "snapshot">,
  tools: HelmTools,
): Promise<ChartJob> {
  const { renderTwice, ...needs } = await readChart(request, repository.snapshot);
  return {
    ...needs,
    async run() {
      const result = await renderTwice(tools);
      if ("findings" in result) return { documents: [], ...result };
      const { documents, findings } = markGenerated(result);
      return {
        documents: documents.filter(({ value }) => !isUnusedHook(value)),
        findings: [...result.warnings, ...findings],
      };
    },
  };
}

export async function readChart(request: ChartRequest, snapshot: Snapshot): Promise<ReadChart> {
  const { chart, inputs, remotes, findings: chartFindings } = await loadChart(request, snapshot);
  const values = await readValues(request, chart, snapshot);
  const findings = [...chartFindings, ...values.findings];
  return {
    inputs: [...new Set([...inputs, ...values.inputs])],
    remotes,
    isMissing: request.chart.type === "chart" && !chart,
    async renderTwice(tools, namespace = request.namespace) {
      if (!chart || findings.length > 0) return { findings, isProvisional: false };
      return render({ request: { ...request, namespace }, chart, values }, tools);
    },
  };
}

async function render(release: Release, tools: HelmTools): ReturnType<ReadChart["renderTwice"]> {
  const warnings = await schemaFindings(release, tools);
  if ("findings" in warnings) return warnings;
  if (warnings.some(isError)) return { findings: warnings, isProvisional: false };

  const firstOutput = await runHelm(release, tools);
  if (typeof firstOutput !== "string") return firstOutput;
  const first = readOutput(firstOutput, release);
  if (first.findings.length > 0) return { findings: first.findings, isProvisional: false };

  const secondOutput = await runHelm(release, tools, await atAnotherTime(release));
  if (typeof secondOutput !== "string") return secondOutput;
  const second = secondOutput === firstOutput ? first : readOutput(secondOutput, release);
  const paired = pairRenderings(first.documents, second.documents, release.request);
  return "rule" in paired ? { findings: [paired], isProvisional: false } : { ...paired, warnings };
}

async function schemaFindings(release: Release, tools: HelmTools): Promise<Finding[] | Failure> {
  if (release.request.skipSchema || !chartsIn(release.chart).some(({ files }) => files.has(SCHEMA_FILE))) return [];
  const { checkValues } = await import("./schema.ts");
  return checkValues(release, tools);
}

/**
 * Two quick renderings would agree on the time, and the next pass would not. So if the chart reads the clock, this
 * waits for the next second, and returns a time zone in which it is another day.
 */
async function atAnotherTime({ chart, values }: Release): Promise<string | undefined> {
  // A template may run a value as a template too.
  const defaults = chartsIn(chart).map(({ files }) => textOf(files.get(VALUES_FILE)));
  if (![...templatesIn(chart), ...defaults, ...values.texts].some((text) => READS_CLOCK.test(text))) return undefined;
  await sleep(1000 - (Date.now() % 1000));
  return new Date().getUTCHours() < 11 ? "Etc/GMT+12" : "Etc/GMT-14";
}
