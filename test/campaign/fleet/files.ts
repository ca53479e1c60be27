// Turns a fleet into the files of a commit. A fleet is plain data: its settings, its targets, and a list of items.
// An item is what a person edits as one thing. It has a `type`, a `name`, and the `site` and `file` that it is in.

import { dump } from "js-yaml";
import {
  configMap,
  credentials,
  namespace,
  openshiftCluster,
  operator,
  route,
  volume,
  workload,
} from "./applications.ts";
import { bareMetalCluster, hardwareCsv, RELEASES } from "./bare-metal.ts";
import { classicCluster, clusterClass, referenceClass, tanzuCluster, topologyCluster } from "./cluster-api.ts";

export const SETTINGS_FILE = "fleetwright.yaml";

const MANIFESTS = {
  namespace,
  configMap,
  workload,
  volume,
  route,
  credentials,
  operator,
  classic: classicCluster,
  gcp: classicCluster,
  class: clusterClass,
  topology: topologyCluster,
  referenceClass,
  tanzu: tanzuCluster,
  bareMetal: bareMetalCluster,
  openshift: openshiftCluster,
};

export function pathOf({ site, file, type }) {
  return `${site}/${file}.${type === "server" ? "csv" : "yaml"}`;
}

export function filesOf(fleet) {
  const files = { [SETTINGS_FILE]: settingsText(fleet) };
  for (const { site } of fleet.targets) files[`${site}/README.md`] = `The files of site ${site}.\n`;
  for (const path of new Set(fleet.items.map(pathOf))) {
    const items = fleet.items.filter((item) => pathOf(item) === path);
    files[path] = path.endsWith(".csv") ? hardwareCsv(items) : items.map(manifestText).join("");
  }
  if (fleet.brokenFile) files[fleet.brokenFile] = `${files[fleet.brokenFile] ?? ""}<<<<<<< HEAD\nbroken: [\n`;
  return files;
}

export function manifestsOf(item) {
  return MANIFESTS[item.type](item);
}

const textByItem = new Map();

function manifestText(item) {
  const key = JSON.stringify(item);
  const documents = () => manifestsOf(item).map((manifest) => `---\n${dump(manifest, { noRefs: true })}`);
  if (!textByItem.has(key)) textByItem.set(key, documents().join(""));
  return textByItem.get(key);
}

/** The approvals come last, each on a line of its own, exactly as they were pasted. */
function settingsText({ name, formerNames, targets, ignore, deletion, approvals, items }) {
  const spec = { formerNames, targets: targets.map((target) => targetSettings(target, items)), ignore, deletion };
  const text = dump({ apiVersion: "fleetwright.dev/v1", kind: "Fleet", metadata: { name }, spec }, { noRefs: true });
  return approvals.length > 0 ? `${text}  approvals:\n${approvals.map((line) => `    ${line}\n`).join("")}` : text;
}

function targetSettings({ site, tinkerbellMode, olmMode, maxConcurrent, canary, ...settings }, items) {
  // A canary that matches no cluster is a mistake, so it leaves the settings when its cluster leaves.
  const hasCanary = items.some((item) => item.site === site && item.name === canary);
  const rollout = { maxConcurrent, first: hasCanary ? [`*/${canary}`] : undefined };
  const providers = {
    tinkerbell: tinkerbellMode === "rendered" ? { mode: "rendered", releases: RELEASES } : undefined,
    olm: olmMode && { mode: olmMode },
  };
  return {
    ...settings,
    context: site,
    paths: [site],
    rollout: maxConcurrent || hasCanary ? rollout : undefined,
    providers,
  };
}
