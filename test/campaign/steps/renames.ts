// Edits that give something another name or another place, and edits of the settings.

import { pathOf, SETTINGS_FILE } from "../fleet/files.ts";
import { CLUSTER_TYPES } from "../fleet/first.ts";
import { freshNumber, label, onItem } from "./edits.ts";

const NAMED_TYPES = [...CLUSTER_TYPES, "server", "configMap", "workload", "volume"];

/** A server keeps its addresses, and a cluster its endpoint. */
function rename(...types) {
  return onItem(types, (item, random, fleet) => {
    const was = { ...item };
    item.name = item.name.replace(/\d+$/, freshNumber(random));
    for (const user of fleet.items.filter(({ uses }) => uses === was.name)) user.uses = item.name;
    return `rename ${item.type} ${label(was)} to ${item.name}`;
  });
}

function moveToOtherTarget(...types) {
  return onItem(types, (item, _, fleet) => {
    const other = fleet.targets.find(({ site }) => site !== item.site);
    if (!other) return undefined;
    const story = `move ${item.type} ${label(item)} to ${other.site}`;
    item.site = other.site;
    return story;
  });
}

export const RENAMES = {
  renameCluster: rename(...CLUSTER_TYPES),
  renameServer: rename("server"),
  renameObject: rename("configMap", "workload", "volume"),
  moveCluster: moveToOtherTarget(...CLUSTER_TYPES),
  moveServer: moveToOtherTarget("server"),
  moveObject: moveToOtherTarget("configMap", "workload", "volume"),
  renameFile: onItem(NAMED_TYPES, (item, random, fleet) => {
    const path = pathOf(item);
    const file = `${item.file}-${freshNumber(random)}`;
    for (const each of fleet.items.filter((other) => pathOf(other) === path)) each.file = file;
    return `rename ${path} to ${pathOf(item)}`;
  }),
  moveToOtherFile: onItem(NAMED_TYPES, (item) => {
    item.file = item.type === "server" ? "hardware-more" : "more";
    return `move ${label(item)} to ${pathOf(item)}`;
  }),
  reorderFiles(fleet) {
    fleet.items.reverse();
    return "reverse the documents and rows of every file";
  },
  renameTarget(fleet, random) {
    const target = random.pick(fleet.targets, ({ site }) => site);
    const [was, name] = [target.name, `${target.site}-${freshNumber(random)}`];
    Object.assign(target, { name, formerNames: [...(target.formerNames ?? []), was] });
    fleet.approvals = fleet.approvals.map((line) => line.replace(`target: "${was}"`, `target: "${name}"`));
    return `rename the target ${was} to ${name}, with formerNames`;
  },
  renameFleet(fleet, random) {
    Object.assign(fleet, {
      name: `acme-${freshNumber(random)}`,
      formerNames: [...(fleet.formerNames ?? []), fleet.name],
    });
    return `rename the fleet to ${fleet.name}, with formerNames`;
  },
};

export const SETTING_EDITS = {
  suspend(fleet, random) {
    const target = random.pick(fleet.targets, ({ site }) => site);
    target.suspend = "a freeze";
    return `suspend the target of ${target.site}`;
  },
  resume(fleet) {
    for (const target of fleet.targets) target.suspend = undefined;
    return "resume every target";
  },
  approveGlob(fleet, random) {
    const { name } = random.pick(fleet.targets, ({ site }) => site);
    const glob = random.pick(["*", "ConfigMap/apps/*", "Cluster*"]);
    fleet.approvals = [...new Set([...fleet.approvals, `- { target: "${name}", delete: "${glob}" }`])];
    return `approve the glob ${glob} on ${name}`;
  },
  clearApprovals(fleet) {
    fleet.approvals = [];
    return "remove all approvals";
  },
  breakFile(fleet, random) {
    const paths = fleet.items.map(pathOf).filter((path) => path.endsWith(".yaml"));
    fleet.brokenFile = random.chance(0.25) ? SETTINGS_FILE : random.pick(paths);
    return `leave a conflict marker in ${fleet.brokenFile}`;
  },
  mendFile(fleet) {
    fleet.brokenFile = undefined;
    return "mend the broken file";
  },
};
