// Reads the files of a commit, and says what they want on one management cluster.

import { load, loadAll } from "js-yaml";
import { openshiftObjects, operatorObjects, renderedObjects, serverObjects, tanzuObjects } from "./derived.ts";
import { machineGroups } from "./machines.ts";
import {
  CLUSTER,
  CLUSTER_CLASS,
  contains,
  EKSA_CLUSTER,
  fieldsAt,
  idOf,
  kindOf,
  MACHINE_DEPLOYMENT,
  matchesGlob,
  ofKind,
  referencesOf,
} from "./objects.ts";

const wantedByCommit = new WeakMap();
const documentsByText = new Map();

/**
 * `settings` is the `spec` of fleetwright.yaml, and `target` its entry for this site. Both are undefined if that file
 * cannot be read. `roots` maps each object's id to that of its unit's root, and `files` to its path.
 */
export function wantedAt(commit, site) {
  if (!wantedByCommit.has(commit)) wantedByCommit.set(commit, {});
  const bySite = wantedByCommit.get(commit);
  bySite[site] ??= read(commit, site);
  return bySite[site];
}

function read(commit, site) {
  const wanted = {
    commit,
    isBroken: false,
    objects: new Map(),
    roots: new Map(),
    files: new Map(),
    operators: [],
    groupsOfOperators: [],
  };
  try {
    wanted.settings = load(commit.files["fleetwright.yaml"]).spec;
    wanted.target = wanted.settings.targets.find(({ context }) => context === site);
    for (const [path, text] of Object.entries(commit.files)) {
      if (wanted.target.paths.some((folder) => path.startsWith(`${folder}/`))) addFile(wanted, path, text);
    }
  } catch (error) {
    if (error.name !== "YAMLException") throw error;
    wanted.isBroken = true;
  }
  for (const cluster of ofKind(wanted.objects, CLUSTER, EKSA_CLUSTER)) gatherUnit(wanted, cluster);
  return Object.assign(wanted, { groups: machineGroups(wanted.objects) });
}

function documentsIn(text) {
  if (!documentsByText.has(text)) documentsByText.set(text, loadAll(text).filter(Boolean));
  return documentsByText.get(text);
}

function addFile(wanted, path, text) {
  const documents = path.endsWith(".yaml") ? documentsIn(text) : [];
  const units = path.endsWith(".csv")
    ? rowsOf(text).map(serverObjects)
    : documents.map((document) => objectsFor(document, wanted.target.providers ?? {}));
  for (const members of units) {
    for (const member of members) {
      wanted.objects.set(idOf(member), member);
      wanted.roots.set(idOf(member), idOf(members[0]));
      wanted.files.set(idOf(member), path);
    }
  }
  wanted.operators.push(...documents.filter(({ kind }) => kind === "ClusterServiceVersion"));
  wanted.groupsOfOperators.push(...documents.filter(({ kind }) => kind === "OperatorGroup").map(idOf));
}

function rowsOf(text) {
  const [header, ...lines] = text.trim().split("\n");
  const columns = header.split(",");
  return lines.map((line) => Object.fromEntries(line.split(",").map((cell, index) => [columns[index], cell])));
}

function objectsFor(document, { tinkerbell, olm }) {
  if (document.fullName) return tanzuObjects(document);
  if (document.baseDomain) return openshiftObjects(document);
  if (document.metadata.annotations?.["fleetwright.dev/reference-only"]) return [];
  if (document.kind === "ClusterServiceVersion") return operatorObjects(document, olm?.mode);
  // Without OLM, a group is applied only if the target happens to serve its kind.
  if (document.kind === "OperatorGroup" && olm?.mode === "direct") return [];
  if (tinkerbell?.mode === "rendered" && document.apiVersion.startsWith("anywhere.")) {
    return document.kind === "Cluster" ? renderedObjects(document, tinkerbell.releases) : [];
  }
  return [document];
}

/** A cluster's unit has its pools and whatever they refer to. A class belongs to no cluster. */
function gatherUnit({ objects, roots }, cluster) {
  const { name, namespace } = cluster.metadata;
  const pools = ofKind(objects, MACHINE_DEPLOYMENT).filter(
    ({ metadata, spec }) => metadata.namespace === namespace && spec.clusterName === name,
  );
  const members = [cluster, ...pools];
  for (const member of members) {
    roots.set(idOf(member), idOf(cluster));
    const parts = referencesOf(member, objects).filter((id) => kindOf(id) !== CLUSTER_CLASS);
    members.push(...parts.map((id) => objects.get(id)));
  }
}

/** The fields of `object` that `spec.ignore` leaves to others. */
export function ignoredFields({ settings }, object) {
  const entries = (settings?.ignore ?? []).filter(({ objects }) => matchesGlob(objects, idOf(object)));
  const pointers = entries.flatMap(({ fields }) => fields);
  return pointers.flatMap((pointer) => [...fieldsAt(object, pointer.split("/").slice(1))]);
}

/** Whether the commit wants this live object, and it has what the commit sets, apart from the ignored fields. */
export function isAsWanted(wanted, live) {
  const object = live && structuredClone(wanted.objects.get(idOf(live)));
  if (!object) return false;
  for (const { parent, key } of ignoredFields(wanted, object)) parent[key] = undefined;
  return contains(live, object);
}
