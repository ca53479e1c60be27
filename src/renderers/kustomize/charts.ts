// Reads the `helmCharts` of a kustomization as requests for the chart renderer. kustomize itself never runs helm.

import { posix } from "node:path";
import { isObject, type Json, listAt, objectAt, type Path, stringAt, valueAt } from "../../lib/json.ts";
import { didYouMean, quote } from "../../lib/text.ts";
import type { YamlDocument } from "../../manifest/yaml-file.ts";
import { finding, type Location } from "../../model/finding.ts";
import { VENDOR_FOLDER } from "../../model/remote.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type ReadChart, readChart } from "../helm/chart.ts";
import { CHART_FILE, VALUES_FILE } from "../helm/chart-tree.ts";
import type { ChartRequest, Values } from "../helm/request.ts";
import { mergeValues } from "./merge-values.ts";
import { foldCase, keyLike } from "./references.ts";
import { KUSTOMIZATION } from "./rules.ts";
import { findTarget, isInside, localTarget, type Needs, rootOf } from "./targets.ts";

export interface DeclaredChart extends Pick<ReadChart, "renderTwice"> {
  /** Without one, it gets that of the nearest kustomization which has one. */
  namespace: string | undefined;
  skipTests: boolean;
}

type FieldType = "text" | "true or false" | "a list of text" | "a map";

const CHART_FIELDS = {
  name: "text",
  version: "text",
  repo: "text",
  releaseName: "text",
  nameTemplate: "text",
  namespace: "text",
  valuesFile: "text",
  additionalValuesFiles: "a list of text",
  valuesInline: "a map",
  valuesMerge: "text",
  includeCRDs: "true or false",
  skipHooks: "true or false",
  skipTests: "true or false",
  apiVersions: "a list of text",
  kubeVersion: "text",
  debug: "true or false",
  devel: "true or false",
} satisfies Record<string, FieldType>;
/** `configHome` holds a user's settings for helm, and is never read. */
const GLOBAL_FIELDS = { chartHome: "text", configHome: "text" } satisfies Record<string, FieldType>;

const HAS_TYPE: Record<FieldType, (value: Json) => boolean> = {
  text: (value) => typeof value === "string",
  "true or false": (value) => typeof value === "boolean",
  "a list of text": (value) => Array.isArray(value) && value.every((item) => typeof item === "string"),
  "a map": isObject,
};
const MERGE_MODES = ["override", "merge", "replace"];
/** What `helm template` calls a release without a name. */
const DEFAULT_RELEASE = "release-name";
const ANY_VERSION = ">0.0.0-0";

interface Context {
  needs: Needs;
  snapshot: Snapshot;
  document: YamlDocument;
}

/** A map whose fields have their types. Its keys may be in any letter case. */
interface Fields<Name> {
  get(name: Name): Json | undefined;
  text(name: Name): string | undefined;
  at(name: Name, path?: Path, part?: "key"): Location;
}
type ChartFields = Fields<keyof typeof CHART_FIELDS>;

export async function readCharts(document: YamlDocument, needs: Needs, snapshot: Snapshot): Promise<DeclaredChart[]> {
  const context = { needs, snapshot, document };
  const key = keyLike(document.value, "helmCharts");
  const entries = valueAt(document.value, key) ?? [];
  const globals = readFields(context, [keyLike(document.value, "helmGlobals")], GLOBAL_FIELDS);
  if (!Array.isArray(entries)) refuse(context, document.locate([key]), "helmCharts must be a list");
  if (!globals || listAt(entries).length === 0) return [];
  const home = localTarget({ text: globals.text("chartHome") ?? "charts", at: () => globals.at("chartHome") }, needs);
  if (home === undefined) return [];

  const charts: DeclaredChart[] = [];
  for (const index of listAt(entries).keys()) {
    const fields = readFields(context, [key, index], CHART_FIELDS);
    const request = fields && (await requestFor(context, fields, home));
    if (!request) continue;
    const { inputs, remotes, renderTwice } = await readChart(request, snapshot);
    if (!inputs.every((path) => isInside(rootOf(needs.folder), path) || path.startsWith(VENDOR_FOLDER))) {
      refuse(context, request.at(), "a dependency of the chart lies outside its own repository");
      continue;
    }
    for (const path of inputs) needs.files.add(path);
    needs.remotes.push(...remotes);
    charts.push({ renderTwice, namespace: request.namespace, skipTests: fields.get("skipTests") === true });
  }
  return charts;
}

function refuse({ needs }: Context, at: Location, message: string, fix?: string): undefined {
  needs.findings.push(finding(KUSTOMIZATION, { at, message, fix }));
  return undefined;
}

function readFields<Name extends string>(context: Context, base: Path, types: Record<Name, FieldType>) {
  const { value, locate } = context.document;
  const map = valueAt(value, ...base) ?? {};
  if (!isObject(map)) return refuse(context, locate(base), `${base[0]} must hold a map here`);
  const names = Object.keys(types) as Name[];
  for (const [key, given] of Object.entries(map)) {
    const name = names.find((known) => foldCase(known) === foldCase(key));
    const at = () => locate([...base, key], "key");
    if (!name) return refuse(context, at(), `unknown field ${quote(key)} in ${base[0]}`, didYouMean(key, names));
    if (given === null || HAS_TYPE[types[name]](given)) continue;
    return refuse(
      context,
      at(),
      `${key} must be ${types[name]}`,
      types[name] === "text" ? "Put it in quotes." : undefined,
    );
  }
  const fields: Fields<Name> = {
    get: (name) => valueAt(map, keyLike(map, name)),
    text: (name) => stringAt(map, keyLike(map, name)) || undefined,
    at: (name, path = [], part = undefined) => locate([...base, keyLike(map, name), ...path], part),
  };
  return fields;
}

async function requestFor(context: Context, fields: ChartFields, home: string): Promise<ChartRequest | undefined> {
  const nameTemplate = fields.text("nameTemplate");
  if (nameTemplate?.includes("{{") || (nameTemplate && fields.text("releaseName"))) {
    const message = "nameTemplate must be a plain name, and cannot stand beside releaseName";
    return refuse(context, fields.at("nameTemplate"), message, "Give only releaseName.");
  }
  if (!MERGE_MODES.includes(fields.text("valuesMerge") ?? "override")) {
    return refuse(context, fields.at("valuesMerge"), `valuesMerge must be one of ${MERGE_MODES.join(", ")}`);
  }
  const chart = chartOf(context, fields, home);
  const values = await valuesOf(context, fields);
  if (!chart || !values) return undefined;
  return {
    chart,
    release: fields.text("releaseName") ?? nameTemplate ?? DEFAULT_RELEASE,
    namespace: fields.text("namespace"),
    values,
    parameters: [],
    includeCrds: fields.get("includeCRDs") === true,
    skipSchema: false,
    skipHooks: fields.get("skipHooks") === true,
    kubeVersion: fields.text("kubeVersion"),
    apiVersions: listAt(fields.get("apiVersions")).map(String),
    at: () => fields.at("name"),
  };
}

/** Like kustomize, it prefers a copy in the place where kustomize would have downloaded the chart to. */
function chartOf(context: Context, fields: ChartFields, home: string): ChartRequest["chart"] | undefined {
  const [name, repository, version] = [fields.text("name"), fields.text("repo"), fields.text("version")];
  if (!name) return refuse(context, fields.at("name"), "the chart has no name");
  const folder = posix.join(home, repository && version ? `${name}-${version}` : "", name);
  if (!isInside(rootOf(context.needs.folder), folder)) {
    return refuse(context, fields.at("name"), `the chart ${quote(name)} lies outside the repository`);
  }
  if (!repository || context.snapshot.has(posix.join(folder, CHART_FILE))) return { type: "folder", folder };
  return { type: "chart", repository, name, version: version ?? (fields.get("devel") ? ANY_VERSION : "") };
}

/** kustomize makes one file of `valuesFile`, or else the chart's own values, and `valuesInline`. */
async function valuesOf({ needs, snapshot }: Context, fields: ChartFields): Promise<Values[] | undefined> {
  async function fileOf(text: string, at: () => Location): Promise<Values | undefined> {
    const file = await findTarget({ text, mayBeGit: false, at }, needs, snapshot);
    return file === undefined ? undefined : { file, isInChart: false, isOptional: false, at };
  }

  const values: (Values | undefined)[] = [];
  const inline = objectAt(fields.get("valuesInline"));
  const hasInline = Object.keys(inline).length > 0;
  const mode = fields.text("valuesMerge");
  if (!hasInline || mode !== "replace") {
    const file = fields.text("valuesFile");
    const own = { file: VALUES_FILE, isInChart: true, isOptional: true, at: () => fields.at("name") };
    values.push(file ? await fileOf(file, () => fields.at("valuesFile")) : own);
  }
  if (hasInline) {
    const mergeInto = (earlier: Json) =>
      mode === "merge" ? mergeValues(inline, earlier) : mergeValues(earlier, inline);
    const locate: YamlDocument["locate"] = (path, part) => fields.at("valuesInline", path, part);
    values.push(mode === "replace" ? { inline, locate } : { inline, locate, mergeInto });
  }
  for (const [index, file] of listAt(fields.get("additionalValuesFiles")).entries()) {
    values.push(await fileOf(String(file), () => fields.at("additionalValuesFiles", [index])));
  }
  return values.every((each) => each !== undefined) ? values : undefined;
}
