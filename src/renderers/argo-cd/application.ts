// Follows one Application: renders each of its sources, and reads where and how the result is to be applied.

import { posix } from "node:path";
import { type Json, type JsonObject, listAt, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { type KubeObject, PRUNE_ANNOTATION } from "../../lib/kube/object.ts";
import { quote } from "../../lib/text.ts";
import { FOLLOWING } from "../../manifest/follow-rules.ts";
import type { FollowContext, Followed, Left, Reading } from "../../manifest/follower.ts";
import { idOfDocument, joinReadings } from "../../manifest/follower.ts";
import type { RepositoryView } from "../../manifest/renderer.ts";
import { adviceOnFolder, fromRoot } from "../../manifest/selection.ts";
import type { Document } from "../../model/document.ts";
import type { Policy } from "../../model/entry-point.ts";
import { type Finding, finding } from "../../model/finding.ts";
import { CREATE_ONLY_ANNOTATION, isMarkedToKeep } from "../../model/marks.ts";
import type { HelmTools } from "../helm/run-helm.ts";
import { kustomizationIn } from "../kustomize/inputs.ts";
import type { Toolkit } from "../kustomize/toolkit.ts";
import { createChartRenderer, filesAskedOf } from "./chart.ts";
import { type FolderSource, readDirectory } from "./directory.ts";
import { buildKustomization } from "./kustomize.ts";
import { type ArgoSource, doubtfulSources, sourcesOf, whyForeign } from "./sources.ts";
import { BEFORE_ALL, orderOf, withName } from "./waves.ts";

export type FollowApplication = (entry: Document, context: FollowContext) => Promise<Followed | Left>;

const SKIP_RECONCILE = "argocd.argoproj.io/skip-reconcile";
const OWN_CLUSTER = /^(?:in-cluster|https:\/\/kubernetes\.default\.svc(?:\.cluster\.local)?(?::443)?\/?)$/;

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
    const created = createdNamespace(entry, namespace);
    return {
      ...joinReadings([...readings, { findings: [...ignoredFields(entry), ...doubtfulSources(entry, context)] }]),
      documents: [...created, ...lastSourceWins(readings, namespace ?? "").map(withName)],
      policy: policyOf(
        entry.value,
        readings.every(({ documents }) => documents.length === 0),
      ),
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
  if (snapshot.has(posix.join(folder, "Chart.yaml"))) return "helm";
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

/** Argo CD never deletes such a Namespace, and edits it only for `managedNamespaceMetadata`. */
function createdNamespace(entry: Document, name: string | undefined): Document[] {
  const syncPolicy = valueAt(entry.value, "spec", "syncPolicy");
  if (!name || !listAt(syncPolicy, "syncOptions").includes("CreateNamespace=true")) return [];
  const managed = objectAt(syncPolicy, "managedNamespaceMetadata");
  const marks = {
    [PRUNE_ANNOTATION]: "false",
    ...(Object.keys(managed).length === 0 && { [CREATE_ONLY_ANNOTATION]: "true" }),
  };
  const metadata = { ...managed, name, annotations: { ...objectAt(managed, "annotations"), ...marks } };
  const locate = () => entry.locate(["spec", "destination", "namespace"]);
  return [{ file: entry.file, value: { apiVersion: "v1", kind: "Namespace", metadata }, sensitive: false, locate }];
}

function ignoredFields({ value, locate }: Document): Finding[] {
  if (listAt(value, "spec", "ignoreDifferences").length === 0) return [];
  const message = "ignoreDifferences is not evaluated, so a hand edit to these fields would be undone";
  const fix = "List the fields under spec.ignore in fleetwright.yaml.";
  return [finding(FOLLOWING.ignoredField, { at: locate(["spec", "ignoreDifferences"], "key"), message, fix })];
}

/** Only an Application with Argo CD's finalizer takes its objects along when it goes. */
function policyOf(value: Document["value"], isEmpty: boolean): Policy {
  const finalizers = listAt(value, "metadata", "finalizers").map(String);
  const cascades = finalizers.some((name) => name.startsWith("resources-finalizer.argocd.argoproj.io"));
  const automated = objectAt(value, "spec", "syncPolicy", "automated");
  const options = listAt(value, "spec", "syncPolicy", "syncOptions");
  const confirm = ["Prune=confirm", "Delete=confirm"].find((option) => options.includes(option));
  const isRefusedAsEmpty = isEmpty && automated.allowEmpty !== true;
  const isSkipped = stringAt(value, "metadata", "annotations", SKIP_RECONCILE) === "true";
  return {
    dependsOn: [],
    awaits: "all",
    keepsDropped: automated.prune !== true || automated.enabled === false || options.includes("Prune=false"),
    keepsOrphans: !cascades || options.includes("Delete=false") || isMarkedToKeep(value as KubeObject),
    ...(confirm && { asksBeforePruning: `has the sync option ${confirm}` }),
    ...(isRefusedAsEmpty && { asksBeforePruning: "has no object left, and does not set allowEmpty" }),
    ...(isSkipped && { suspension: `has the annotation ${SKIP_RECONCILE} in git. Remove that to have this applied` }),
  };
}

function describeSource(source: Json): string[] {
  const [chart, path] = [stringAt(source, "chart"), stringAt(source, "path")];
  if (chart) return [`chart ${chart} ${stringAt(source, "targetRevision") ?? ""}`.trim()];
  return path || !stringAt(source, "ref") ? [fromRoot(path ?? "")] : [];
}

function clusterOf(destination: JsonObject): string | undefined {
  const name = stringAt(destination, "name") || stringAt(destination, "server");
  if (!name || OWN_CLUSTER.test(name)) return undefined;
  return name.replace(/^\w+:\/\/(?:[^/]*@)?/, "");
}
