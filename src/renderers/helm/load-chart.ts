// Reads a chart out of a snapshot, from a folder or from the vendor store, and adds the dependencies that it lacks.

import { posix } from "node:path";
import ignore from "ignore";
import { groupBy, memoized } from "../../lib/collections.ts";
import { listAt, stringAt, valueAt } from "../../lib/json.ts";
import { quote } from "../../lib/text.ts";
import { fitsRange } from "../../lib/version-ranges.ts";
import { readText } from "../../manifest/files.ts";
import { createSelector } from "../../manifest/selection.ts";
import { notStored, readStored } from "../../manifest/vendored.ts";
import { type Finding, finding, isError, type Location, startOf } from "../../model/finding.ts";
import { describeRemote, type Remote, type RemoteChart, showableUrl } from "../../model/remote.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { MISSING_FILE } from "../../model/snapshot.ts";
import { type UnpackBudget, unpack, unpackBudget } from "./archive.ts";
import { CHART_FILE, type Chart, type ChartFiles, REQUIREMENTS_FILE, readHelmYaml, textOf } from "./chart-tree.ts";
import type { ChartRequest } from "./request.ts";
import { CHART } from "./rules.ts";

export interface LoadedChart {
  /** It is complete only if there are no findings. */
  chart: Chart | undefined;
  inputs: Set<string>;
  remotes: Remote[];
  findings: Finding[];
}

/** The functions below fill in `result`. */
interface Context {
  result: LoadedChart;
  snapshot: Snapshot;
  budget: UnpackBudget;
  /** How many more charts may be read. */
  allowance: { charts: number };
  /** The line that asks for the chart that is being read. */
  at(): Location;
}

/** This ends a circle of `file://` dependencies too. */
const MAX_CHARTS = 200;
const LOCAL_REPOSITORY = "file://";
const REMOTE_REPOSITORY = /^(?:https?|oci):\/\//;
/** Captures the entry of `charts/` that a file belongs to, if Helm takes that entry for a subchart. */
const IN_SUBCHART = /^charts\/([^/_.][^/]*(?=\/)|[^/_.][^/]*\.tgz$)/;

const selectorOf = memoized((snapshot: Snapshot) => createSelector([...snapshot.keys()]));

export async function loadChart({ chart, at }: Pick<ChartRequest, "chart" | "at">, snapshot: Snapshot) {
  const context = contextFor(snapshot, at);
  const { result } = context;
  result.chart = await (chart.type === "folder" ? fromFolder(context, chart.folder) : fromStore(context, chart));
  return result;
}

/** Why `vendor` must not store an archive, as a sentence without its full stop. */
export async function archiveProblem(archive: Uint8Array): Promise<string | undefined> {
  const context = contextFor(new Map(), () => startOf(CHART_FILE));
  await fromArchive(context, archive, "the chart");
  return context.result.findings[0]?.message;
}

function contextFor(snapshot: Snapshot, at: () => Location): Context {
  const result: LoadedChart = { chart: undefined, inputs: new Set(), remotes: [], findings: [] };
  return { result, snapshot, budget: unpackBudget(), allowance: { charts: MAX_CHARTS }, at };
}

function refuse({ result, at }: Context, message: string, fix?: string): undefined {
  result.findings.push(finding(CHART.unrenderable, { at: at(), message, fix }));
  return undefined;
}

async function fromFolder(context: Context, written: string, isDependency = false): Promise<Chart | undefined> {
  const { result, snapshot } = context;
  const folder = posix.join(written, ".").replace(/(?<=.)\/$/, "");
  if (!snapshot.has(posix.join(folder, CHART_FILE))) {
    return refuse(context, `${quote(folder)} is no folder of the repository with a ${CHART_FILE}`, "Correct the path.");
  }
  const files = new Map<string, Uint8Array>();
  for (const path of selectorOf(snapshot)(folder)) {
    result.inputs.add(path);
    const bytes = await readBytes(path, snapshot);
    if ("rule" in bytes) result.findings.push(bytes);
    else files.set(posix.relative(folder, path), bytes);
  }
  return fromFiles(context, isDependency ? asPackaged(files) : files, { folder, archive: undefined });
}

/** A finding says why the file cannot be read. */
export async function readBytes(path: string, snapshot: Snapshot): Promise<Uint8Array | Finding> {
  const entry = snapshot.get(path) ?? MISSING_FILE;
  const text = await readText(path, entry);
  if ("rule" in text) return text;
  return (entry.type === "file" && (await entry.read())) || new Uint8Array();
}

/** Helm would package a `file://` dependency first, and so apply that chart's own `.helmignore`. */
function asPackaged(files: ChartFiles): ChartFiles {
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(textOf(files.get(".helmignore")));
  return new Map([...files].filter(([path]) => !rules.ignores(path)));
}

async function fromStore(context: Context, remote: RemoteChart): Promise<Chart | undefined> {
  const { result, snapshot, at } = context;
  result.remotes.push(remote);
  const stored = await readStored(remote, snapshot);
  for (const path of stored.inputs) result.inputs.add(path);
  if (stored.state === "stored") {
    return fromArchive(context, stored.files.get(stored.path) ?? new Uint8Array(), describeRemote(remote));
  }
  result.findings.push(finding(CHART.unrenderable, notStored(remote, stored.state, at())));
  return undefined;
}

async function fromArchive(context: Context, archive: Uint8Array, label: string): Promise<Chart | undefined> {
  const unpacked = await unpack(archive, context.budget);
  if ("problem" in unpacked) return refuse(context, `the archive of ${label} ${unpacked.problem}`, "Use another one.");
  return fromFiles(context, unpacked.files, { folder: undefined, archive });
}

async function fromFiles(
  context: Context,
  all: ChartFiles,
  place: Pick<Chart, "folder" | "archive">,
): Promise<Chart | undefined> {
  context.allowance.charts--;
  if (context.allowance.charts < 0) {
    return refuse(context, `the chart depends on itself, or has over ${MAX_CHARTS} subcharts`);
  }
  const { folder } = place;
  const metadata = readDocument(context, all, folder, CHART_FILE);
  const name = stringAt(metadata?.value, "name");
  if (!metadata || !name) return refuse(context, `the chart has no ${CHART_FILE} with a name in it`);

  const groups = groupBy(all, ([path]) => IN_SUBCHART.exec(path)?.[1]);
  const chart: Chart = {
    ...place,
    name,
    version: String(valueAt(metadata.value, "version") ?? ""),
    files: new Map(groups.get(undefined)),
    subcharts: new Map(),
    requirements: readDocument(context, all, folder, REQUIREMENTS_FILE) ?? metadata,
  };
  for (const [entry, files] of groups) {
    if (entry === undefined) continue;
    const subchart = await fromChartsFolder(context, `charts/${entry}`, new Map(files), folder);
    if (subchart) chart.subcharts.set(entry, subchart);
  }
  // A packaged chart brings its dependencies along.
  if (folder !== undefined) await addDependencies(context, chart, folder);
  return chart;
}

function fromChartsFolder(context: Context, entry: string, files: ChartFiles, parent: string | undefined) {
  const archive = files.get(entry);
  if (archive) return fromArchive(context, archive, quote(entry));
  const inner = new Map([...files].map(([path, bytes]) => [path.slice(entry.length + 1), bytes]));
  return fromFiles(context, inner, { folder: parent && posix.join(parent, entry), archive: undefined });
}

function readDocument({ result }: Context, files: ChartFiles, folder: string | undefined, name: string) {
  const { documents, findings } = readHelmYaml(posix.join(folder ?? "", name), textOf(files.get(name)));
  if (folder !== undefined) result.findings.push(...findings.filter(isError));
  return documents[0];
}

/** Does what `helm dependency build` would. Like Helm, it takes a subchart that has the name for the dependency. */
async function addDependencies(context: Context, chart: Chart, folder: string): Promise<void> {
  const committed = new Set([...chart.subcharts.values()].map(({ name }) => name));
  const locked = ["Chart.lock", "requirements.lock"].flatMap((name) =>
    listAt(readDocument(context, chart.files, folder, name)?.value, "dependencies"),
  );
  for (const [index, written] of listAt(chart.requirements.value, "dependencies").entries()) {
    const name = stringAt(written, "name") ?? "";
    if (committed.has(name)) continue;
    const repository = stringAt(written, "repository") ?? "";
    const range = String(valueAt(written, "version") ?? "");
    const pinned = locked
      .filter((entry) => stringAt(entry, "name") === name && stringAt(entry, "repository") === repository)
      .map((entry) => String(valueAt(entry, "version")))
      .find((version) => fitsRange(version, range));
    const at = () => chart.requirements.locate(["dependencies", index, "name"]);
    const found = await loadDependency({ ...context, at }, folder, { name, repository, version: pinned ?? range });
    if (!found) continue;
    // Several aliases may stand for one chart.
    const isAdded = [...chart.subcharts.values()].some((each) => each.name === name && each.version === found.version);
    if (!isAdded) chart.subcharts.set(`dependency-${index}${found.archive ? ".tgz" : ""}`, found);
  }
}

async function loadDependency(context: Context, folder: string, dependency: Omit<RemoteChart, "type">) {
  const { name, repository } = dependency;
  if (REMOTE_REPOSITORY.test(repository)) return fromStore(context, { type: "chart", ...dependency });
  if (repository.startsWith(LOCAL_REPOSITORY)) {
    const path = repository.slice(LOCAL_REPOSITORY.length);
    return fromFolder(context, posix.isAbsolute(path) ? path : posix.join(folder, path), true);
  }
  const why = repository ? `its repository ${quote(showableUrl(repository))} is no URL` : "it names no repository";
  const fix = "Give its repository as an https:// or oci:// URL and run fleetwright vendor, or commit it in charts/.";
  return refuse(context, `the dependency ${quote(name)} is not in charts/, and ${why}`, fix);
}
