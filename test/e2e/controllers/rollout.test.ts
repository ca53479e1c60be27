// Upgrades five clusters in one commit under real Cluster API, and watches in which order their Machines are replaced.

import { describe, expect, onTestFinished, test } from "vitest";
import { plainCluster, topologyCluster } from "../../support/dev-clusters.ts";
import { edited } from "../../support/editing.ts";
import { settings } from "../../support/objects.ts";
import { hasControllers, useRealControllers } from "../../support/real-controllers.ts";
import { conditionStatus, inFolder, machinesIn, startFleet, untilQuiet } from "../../support/real-fleet.ts";

const NEW_VERSION = "v1.33.2";
const PLAIN = { make: plainCluster, upgrade: { "cp/version": NEW_VERSION, "md/template/spec/version": NEW_VERSION } };
const TOPOLOGY = { make: topologyCluster, upgrade: { "cluster/topology/version": NEW_VERSION } };

/** By namespace. The canary is the last by name, so only the setting can make it go first. */
const CLUSTERS = {
  "store-1": { ...TOPOLOGY, api: "v1beta2" },
  "store-2": { ...PLAIN, api: "v1beta2" },
  "store-3": { ...TOPOLOGY, api: "v1beta1" },
  "store-4": { ...PLAIN, api: "v1beta1" },
  "store-5": { ...TOPOLOGY, api: "v1beta2" },
};
const NAMES = Object.keys(CLUSTERS);
const CANARY = "store-5";

function fleetFiles(isUpgraded) {
  const folders = Object.entries(CLUSTERS).map(([ns, { make, api, upgrade }]) =>
    inFolder(ns, edited(make(ns, api), isUpgraded ? upgrade : {})),
  );
  const rollout = { maxConcurrent: 2, first: [`*/${CANARY}/shop`] };
  return Object.assign(settings({ targets: [{ name: "default", rollout }] }), ...folders);
}

/** A cluster is under way from its first outdated machine until it has only ready ones of the new version. */
function stateOf(machines) {
  const isNew = ({ spec }) => spec.version === NEW_VERSION;
  const isDone = (machine) => isNew(machine) && conditionStatus(machine, "Ready") === "True";
  if (machines.length === 2 && machines.every(isDone)) return "done";
  const hasBegun = machines.some((machine) => isNew(machine) || conditionStatus(machine, "UpToDate") === "False");
  return hasBegun ? "under way" : "untouched";
}

describe.runIf(hasControllers)("a rollout under real Cluster API", () => {
  const cluster = useRealControllers("cluster-api");

  test("an upgrade of five clusters goes canary first, and then two at a time", async () => {
    const fleet = startFleet(cluster, fleetFiles(false));
    onTestFinished(fleet.stop);
    const isReady = (commit) => NAMES.every((ns) => fleet.reportOn(ns, commit)?.health === "ready");
    const explain = () => JSON.stringify(fleet.status());
    const first = fleet.push({});
    await untilQuiet(() => isReady(first), 3000, explain);

    const upgrade = fleet.push(fleetFiles(true));
    const snapshots = [];
    async function look() {
      const machines = await machinesIn(cluster);
      const inState = (state) =>
        NAMES.filter((ns) => stateOf(machines.filter(({ metadata }) => metadata.namespace === ns)) === state);
      snapshots.push({ done: inState("done"), underWay: inState("under way") });
      return isReady(upgrade) && snapshots.at(-1).done.length === NAMES.length;
    }
    await untilQuiet(look, 3000, explain);

    const beforeCanaryWasDone = snapshots.filter(({ done }) => !done.includes(CANARY));
    const touched = beforeCanaryWasDone.flatMap(({ done, underWay }) => [...done, ...underWay]);
    expect([...new Set(touched)]).toEqual([CANARY]);
    expect(Math.max(...snapshots.map(({ underWay }) => underWay.length))).toBe(2);
  });
});
