// Follows one Application: renders each of its sources, and joins the results.

import { posix } from "node:path";
import { type Json, listAt, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { quote } from "../../lib/text.ts";
import { FOLLOWING } from "../../manifest/follow-rules.ts";
import type { FollowContext, Followed, Left, Reading } from "../../manifest/follower.ts";
import { idOfDocument, joinReadings } from "../../manifest/follower.ts";
import type { RepositoryView } from "../../manifest/renderer.ts";
import { adviceOnFolder, fromRoot } from "../../manifest/selection.ts";
import type { Document } from "../../model/document.ts";
import { type Finding, finding } from "../../model/finding.ts";
import { CHART_FILE } from "../helm/chart-tree.ts";
import type { HelmTools } from "../helm/run-helm.ts";
import { kustomizationIn } from "../kustomize/inputs.ts";
import type { Toolkit } from "../kustomize/toolkit.ts";
import { createChartRenderer, filesAskedOf } from "./chart.ts";
import { type FolderSource, readDirectory } from "./directory.ts";
import { buildKustomization } from "./kustomize.ts";
import { clusterOf, createdNamespace, policyOf } from "./policy.ts";
import { type ArgoSource, doubtfulSources, sourcesOf, whyForeign } from "./sources.ts";
import { BEFORE_ALL, orderOf, withName } from "./waves.ts";

export type FollowApplication = (entry: Document, context: FollowContext) => Promise<Followed | Left>;

export function createApplicationFollower(toolkit: Toolkit, helm: HelmTools): FollowApplication {
  const renderChart = createChartRenderer(helm);

  async function render(source: ArgoSource, entry: Document, context: FollowContext): Promise<Reading | Left> {
    const { repository } = context;
    const written = stringAt(source.value, "path");
    if (stringAt(source.value, "chart")) return renderChart(source, entry, repository);
    // A source with only a `ref` lends its files to a chart.
    if (!written && stringAt(source.value, "ref")) return joinReadings([]);

    const folder = fromRoot(written ?? "");
    if (repository.select(folder).length === 0 || repository.snapshot.has(folder))
      return missingFolder(source, entry, context);
    const left = whyFolderIsLeft({ source, entry, folder }, repository);
    if (left) return left;
    switch (typeOf(source.value, folder, repository)) {
      case "plugin":
        return { because: "a plugin renders it", at: entry.locate([...source.path, "plugin"], "key") };
      case "helm":
        return renderChart(source, entry, repository);
      case "kustomize":
        return buildKustomization({ source, entry, folder }, toolkit, repository);
      default:
        return readDirectory({ source, entry, folder }, toolkit, repository);
    }
  }

  return async (entry, context) => {
    const sources = sourcesOf(entry.value);
    const foreign = foreignSource(entry, sources, context);
    if (foreign) return foreign;
    const results = await Promise.all(sources.map((source) => render(source, entry, context)));
    const left = results.find((result) => "because" in result);
    if (left) return { ...left, remotes: results.flatMap(({ remotes = [] }) => remotes) };

    const readings = results.filter((result) => "documents" in result);
    const destination = objectAt(entry.value, "spec", "destination");
    const namespace = stringAt(destination, "namespace");
    const isEmpty = readings.every(({ documents }) => documents.length === 0);
    const created = createdNamespace(entry, namespace);
    return {
      ...joinReadings([...readings, { findings: [...ignoredFields(entry), ...doubtfulSources(entry, context)] }]),
      documents: [...created, ...lastSourceWins(readings, namespace ?? "").map(withName)],
      policy: policyOf(entry.value, isEmpty),
      sources: sources.flatMap(({ value }) => describeSource(value)),
      cluster: clusterOf(destination),
      placementOf: (document) =>
        created.includes(document)
          ? { isImplied: true, wave: BEFORE_ALL }
          : { ...(namespace && { namespace }), ...orderOf(document) },
    };
  };
}

function whyFolderIsLeft(
  { source, entry, folder }: FolderSource,
  { select, excluded }: RepositoryView,
): Left | undefined {
  if (select(folder).every((file) => excluded.has(file))) return { because: "its folder is listed under spec.exclude" };
  const override = select(folder).find((file) => posix.relative(folder, file).startsWith(".argocd-source"));
  return override
    ? { because: `${override} overrides its source`, at: entry.locate([...source.path, "path"]) }
    : undefined;
}

/** Options for a type decide. Otherwise the folder's files do. */
function typeOf(source: Json, folder: string, { snapshot }: RepositoryView): string {
  const declared = ["plugin", "helm", "kustomize", "directory"].find((type) => valueAt(source, type));
  if (declared) return declared;
  if (snapshot.has(posix.join(folder, CHART_FILE))) return "helm";
  return kustomizationIn(folder, snapshot) ? "kustomize" : "directory";
}

/** Every source is looked at, because each may show that its URL is ours. */
function foreignSource(entry: Document, sources: readonly ArgoSource[], context: FollowContext): Left | undefined {
  if (valueAt(entry.value, "spec", "sourceHydrator")) {
    return { because: "it uses the source hydrator", at: entry.locate(["spec", "sourceHydrator"], "key") };
  }
  if (sources.length === 0) return { because: "it names no source" };
  const [unknown] = entry.unknownVariables ?? [];
  if (unknown) return { because: `it depends on the variable ${unknown}, whose value is not in git` };
  const verdicts = sources.map(({ value, path }) => {
    if (stringAt(value, "chart")) return undefined;
    const paths = [stringAt(value, "path") ?? "", ...filesAskedOf(stringAt(value, "ref"), sources)];
    const at = () => entry.locate([...path, "targetRevision"]);
    return whyForeign(
      { url: stringAt(value, "repoURL") ?? "", revision: stringAt(value, "targetRevision") ?? "", paths, at },
      context,
    );
  });
  return verdicts.find((verdict) => verdict);
}

function missingFolder({ value, path }: ArgoSource, entry: Document, { repository }: FollowContext): Reading {
  const folder = fromRoot(stringAt(value, "path") ?? "");
  const fix =
    adviceOnFolder(folder, repository.paths) ??
    "Correct the path. If repoURL is another repository, list this one's URLs under spec.repository in fleetwright.yaml.";
  const message = `the folder ${quote(stringAt(value, "path") ?? "")} does not exist`;
  const findings = [finding(FOLLOWING.broken, { at: entry.locate([...path, "path"]), message, fix })];
  return joinReadings([{ findings, partial: true }]);
}

/** A later source may replace an object of an earlier one. Within one source, a repeat stays a duplicate. */
function lastSourceWins(readings: readonly Reading[], namespace: string): Document[] {
  const idOf = (document: Document) =>
    idOfDocument(document, stringAt(document.value, "metadata", "namespace") || namespace);
  return readings.flatMap(({ documents }, index) => {
    const later = new Set(readings.slice(index + 1).flatMap((reading) => reading.documents.map(idOf)));
    return documents.filter((document) => !stringAt(document.value, "metadata", "name") || !later.has(idOf(document)));
  });
}

function ignoredFields({ value, locate }: Document): Finding[] {
  if (listAt(value, "spec", "ignoreDifferences").length === 0) return [];
  const message = "ignoreDifferences is not evaluated, so a hand edit to these fields would be undone";
  const fix = "List the fields under spec.ignore in fleetwright.yaml.";
  return [finding(FOLLOWING.ignoredField, { at: locate(["spec", "ignoreDifferences"], "key"), message, fix })];
}

function describeSource(source: Json): string[] {
  const [chart, path] = [stringAt(source, "chart"), stringAt(source, "path")];
  if (chart) return [`chart ${chart} ${stringAt(source, "targetRevision") ?? ""}`.trim()];
  return path || !stringAt(source, "ref") ? [fromRoot(path ?? "")] : [];
}
