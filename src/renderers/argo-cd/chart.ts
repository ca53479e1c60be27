// Renders a source that is a Helm chart, in this repository or stored by `vendor`.

import { posix } from "node:path";
import { digest } from "../../lib/digest.ts";
import { type Json, listAt, objectAt, type Path, stringAt, valueAt } from "../../lib/json.ts";
import { contentIdsOf, createContentCache } from "../../manifest/content-cache.ts";
import { joinReadings, type Left, nameOf, type Reading } from "../../manifest/follower.ts";
import type { RepositoryView } from "../../manifest/renderer.ts";
import { fromRoot } from "../../manifest/selection.ts";
import type { Document } from "../../model/document.ts";
import type { Finding } from "../../model/finding.ts";
import { VENDOR_LOCK } from "../../model/remote.ts";
import { prepareChart } from "../helm/chart.ts";
import { readHelmYaml } from "../helm/chart-tree.ts";
import type { ChartRequest, Values } from "../helm/request.ts";
import type { HelmTools } from "../helm/run-helm.ts";
import { asFinal } from "../kustomize/edited-build.ts";
import { type ArgoSource, sourcesOf } from "./sources.ts";

type RenderChart = (source: ArgoSource, entry: Document, repository: RepositoryView) => Promise<Reading | Left>;

/** Captures the source's name and the path of `$name/path`. */
const IN_OTHER_SOURCE = /^\$([\w-]+)\/(.*)/;

/** The values files that the sources take from the one with this `ref`. */
export function filesAskedOf(ref: string | undefined, sources: readonly ArgoSource[]): string[] {
  return sources
    .flatMap(({ value }) => listAt(value, "helm", "valueFiles"))
    .flatMap((file) => {
      const [, name, path = ""] = IN_OTHER_SOURCE.exec(String(file)) ?? [];
      return ref && name === ref ? [path] : [];
    });
}

export function createChartRenderer(tools: HelmTools): RenderChart {
  const rendered = createContentCache<Reading>(({ isProvisional }) => !isProvisional);

  return async (source, entry, repository) => {
    const { snapshot } = repository;
    const unsupported = whyUnsupported(source, entry);
    if (unsupported) return unsupported;
    const findings: Finding[] = [];
    const request = requestFor(source, entry, findings);
    if (findings.length > 0) return joinReadings([{ findings, partial: true }]);

    const { inputs, remotes, isMissing, run } = await prepareChart(request, repository, tools);
    // Once a repository has stored any chart, a missing one is a slip. Until then, nobody has asked us to render one.
    if (isMissing && !snapshot.has(VENDOR_LOCK)) {
      const fix = "Run `fleetwright vendor --follow` to have the chart rendered and checked.";
      return { because: "its chart is not in this repository", at: request.at(), fix, remotes };
    }
    const key = digest([source.value, request.release, request.namespace ?? ""]);
    return rendered(key, digest(contentIdsOf([...inputs, request.at().file], snapshot)), async () => {
      const { isProvisional = false, documents, findings } = await run();
      const contents = asFinal(repository)({ documents, findings: [] });
      const inEntryFile = contents.documents.map((document) => ({ ...document, file: entry.file }));
      const partial = documents.length === 0 && findings.length > 0;
      return joinReadings([
        { ...contents, documents: inEntryFile },
        { inputs, remotes, findings, isProvisional, partial },
      ]);
    });
  };
}

function whyUnsupported({ value, path }: ArgoSource, entry: Document): Left | undefined {
  const at = (field: string) => entry.locate([...path, "helm", field], "key");
  if (listAt(value, "helm", "fileParameters").length > 0)
    return { because: "it has fileParameters", at: at("fileParameters") };
  const field = ["parameters", "valueFiles"].find((each) =>
    /\$\{?ARGOCD_/.test(JSON.stringify(listAt(value, "helm", each))),
  );
  if (field) return { because: "it uses variables of Argo CD's build environment", at: at(field) };
  const files = listAt(value, "helm", "valueFiles").map(String);
  if (files.some((file) => file.includes("://"))) return { because: "a values file is a URL", at: at("valueFiles") };
  if (files.some((file) => file.includes("*"))) return { because: "a values file is a pattern", at: at("valueFiles") };
  const refs = sourcesOf(entry.value).map((each) => stringAt(each.value, "ref"));
  const unnamed = files.map((file) => IN_OTHER_SOURCE.exec(file)?.[1]).find((name) => name && !refs.includes(name));
  return unnamed ? { because: `none of its sources has the ref ${unnamed}`, at: at("valueFiles") } : undefined;
}

/** It adds to `findings` if the inline values are no YAML. */
function requestFor(source: ArgoSource, entry: Document, findings: Finding[]): ChartRequest {
  const options = objectAt(source.value, "helm");
  const at =
    (...rest: Path) =>
    () =>
      entry.locate([...source.path, ...rest]);
  const chart = chartOf(source.value);
  const files = listAt(options, "valueFiles").map((file, index): Values => {
    const isOptional = options.ignoreMissingValueFiles === true;
    return { ...valuesFile(String(file), chart), isOptional, at: at("helm", "valueFiles", index) };
  });
  return {
    chart,
    release: stringAt(options, "releaseName") || nameOf(entry.value),
    namespace: stringAt(options, "namespace") || stringAt(entry.value, "spec", "destination", "namespace"),
    values: [...files, ...inlineValues(source, entry, findings)],
    parameters: listAt(options, "parameters").map((parameter, index) => ({
      name: stringAt(parameter, "name") ?? "",
      value: String(valueAt(parameter, "value") ?? ""),
      isString: valueAt(parameter, "forceString") === true,
      at: at("helm", "parameters", index, "value"),
    })),
    includeCrds: options.skipCrds !== true,
    skipSchema: options.skipSchemaValidation === true,
    kubeVersion: stringAt(options, "kubeVersion"),
    apiVersions: listAt(options, "apiVersions").map(String),
    at: at(chart.type === "chart" ? "chart" : "path"),
  };
}

/** A repository without a scheme is an OCI registry. */
function chartOf(source: Json): ChartRequest["chart"] {
  const name = stringAt(source, "chart");
  if (!name) return { type: "folder", folder: fromRoot(stringAt(source, "path") ?? "") };
  const url = stringAt(source, "repoURL") ?? "";
  const version = String(valueAt(source, "targetRevision") ?? "");
  return { type: "chart", repository: url.includes("://") ? url : `oci://${url}`, name, version };
}

function valuesFile(file: string, chart: ChartRequest["chart"]): { file: string; isInChart: boolean } {
  const [, , inOtherSource] = IN_OTHER_SOURCE.exec(file) ?? [];
  if (inOtherSource !== undefined) return { file: fromRoot(inOtherSource), isInChart: false };
  if (chart.type === "chart") return { file: fromRoot(file), isInChart: true };
  return { file: fromRoot(file.startsWith("/") ? file : posix.join(chart.folder, file)), isInChart: false };
}

/** `valuesObject` replaces `values`, and is not merged with it. */
function inlineValues({ value, path }: ArgoSource, entry: Document, findings: Finding[]): Values[] {
  const object = valueAt(value, "helm", "valuesObject");
  if (object)
    return [
      { inline: object, locate: (inner, part) => entry.locate([...path, "helm", "valuesObject", ...inner], part) },
    ];
  const locate = () => entry.locate([...path, "helm", "values"], "key");
  const text = stringAt(value, "helm", "values") ?? "";
  const yaml = readHelmYaml(entry.file, text);
  findings.push(...yaml.findings.map((found) => ({ ...found, ...locate() })));
  return yaml.documents.map((document) => ({ inline: document.value, locate }));
}
