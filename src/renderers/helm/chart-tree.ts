// A chart in memory, with its subcharts, and the files by which helm gets it.

import { listAt, stringAt } from "../../lib/json.ts";
import { readYamlFile, type YamlDocument, type YamlFile } from "../../manifest/yaml-file.ts";
import { asTextFile } from "../../model/document.ts";

export const CHART_FILE = "Chart.yaml";
export const VALUES_FILE = "values.yaml";
export const SCHEMA_FILE = "values.schema.json";
/** A chart of `apiVersion: v1` lists its dependencies here. */
export const REQUIREMENTS_FILE = "requirements.yaml";

/** Bytes by their path from a chart's folder. */
export type ChartFiles = ReadonlyMap<string, Uint8Array>;

export interface Chart {
  name: string;
  version: string;
  /** Its own files, without those of its subcharts. */
  files: ChartFiles;
  /** Where those files are in the repository. Undefined for a chart that comes out of an archive. */
  folder: string | undefined;
  /** The archive that is exactly this chart. */
  archive: Uint8Array | undefined;
  /** By the name of their folder or archive under `charts/`. */
  subcharts: Map<string, Chart>;
  /** The document that lists its dependencies. */
  requirements: YamlDocument;
}

export function textOf(bytes: Uint8Array | undefined): string {
  return new TextDecoder().decode(bytes);
}

/** Helm accepts a repeated key, and published charts have them. */
export function readHelmYaml(path: string, text: string): YamlFile {
  return readYamlFile(asTextFile(path, text), { lastKeyWins: true });
}

/** The chart and all the charts below it. */
export function chartsIn(chart: Chart): Chart[] {
  return [chart, ...[...chart.subcharts.values()].flatMap(chartsIn)];
}

/** The text of each template, with those of the subcharts. */
export function templatesIn(chart: Chart): string[] {
  const files = chartsIn(chart).flatMap((each) => [...each.files]);
  return files.filter(([path]) => path.startsWith("templates/")).map(([, bytes]) => textOf(bytes));
}

/**
 * The files to write so that helm finds the chart at `path`. An archive is passed on as it is: unpacked, it would
 * lose files to the `.helmignore` of the chart around it.
 */
export function filesForHelm(chart: Chart, path: string): [path: string, Uint8Array][] {
  if (chart.archive) return [[path, chart.archive]];
  const own = [...chart.files].map(([name, bytes]): [string, Uint8Array] => [`${path}/${name}`, bytes]);
  const below = [...chart.subcharts].flatMap(([name, subchart]) => filesForHelm(subchart, `${path}/charts/${name}`));
  return [...own, ...below];
}

/** Finds a file by the name that helm gives it, such as `web/charts/cache/templates/service.yaml`. */
export function findByHelmName(root: Chart, helmName: string): { chart: Chart; path: string } | undefined {
  let chart: Chart | undefined = root;
  let steps = helmName.split("/").slice(1);
  while (chart && steps[0] === "charts") {
    chart = subchartCalled(chart, steps[1] ?? "");
    steps = steps.slice(2);
  }
  return chart && { chart, path: steps.join("/") };
}

function subchartCalled(chart: Chart, nameOrAlias: string): Chart | undefined {
  const aliased = listAt(chart.requirements.value, "dependencies").find(
    (dependency) => stringAt(dependency, "alias") === nameOrAlias,
  );
  const name = stringAt(aliased, "name") ?? nameOrAlias;
  return [...chart.subcharts.values()].find((subchart) => subchart.name === name);
}
