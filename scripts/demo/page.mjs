// `npm start -- --ui`: the web page on a simulated fleet, with a rollout under way, a failure, drift and a hold.

import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { playControllers } from "./controllers.mjs";
import { CANARY, NORTH, SOUTH, VERSION, writeFleet } from "./stores.mjs";
import { createWorkspace, edit } from "./workspace.mjs";

const NEXT_VERSION = "1.34";
const [FAILING, DRIFTING, DROPPED] = ["store-31", "store-27", "store-40"];
/** The whole rollout then takes about half an hour. */
const INSTALL_MS = 100_000;

const { home, work, live, log, push, until, statusWhere, startDaemon } = createWorkspace();
const [north, south] = [NORTH, SOUTH].map((region) => playControllers(live, region));
const clustersOf = ({ units }) => units.filter(({ category }) => category === "cluster");

async function build(commit, controllers, { name, stores }) {
  await statusWhere(name, ({ appliedRevision }) => appliedRevision === commit);
  for (const store of stores) controllers.build(store);
  await statusWhere(name, (status) => clustersOf(status).every(({ health }) => health === "ready") && !status.settling);
}

/** Builds the fleet, and then starts a rollout, drops a cluster, breaks a machine and edits a cluster by hand. */
async function stageTroubles(first) {
  await Promise.all([build(first, north, NORTH), build(first, south, SOUTH)]);

  edit(join(work, "sites", "north", "stores.csv"), new RegExp(`,${VERSION},`, "g"), `,${NEXT_VERSION},`);
  push(`Upgrade the northern stores to ${NEXT_VERSION}`);
  await until(() => north.isOutOfDate(CANARY));
  await statusWhere("north", ({ rollouts }) => rollouts?.[0].state === "running");
  await north.upgrade(CANARY, async () => {});

  edit(join(work, "sites", "south", "stores.csv"), new RegExp(`^${DROPPED},.*\n`, "m"), "");
  push(`Close ${DROPPED}`);
  south.breakWorker(FAILING);
  south.change(south.clusterId(DRIFTING), ({ spec }) => {
    spec.workerNodeGroupConfigurations[0].count = 2;
  });
  await statusWhere("south", ({ held, drift }) => held.length > 0 && drift.length > 0);
  await statusWhere(
    "north",
    ({ rollouts }) => rollouts[0].clusters.filter(({ state }) => state === "running").length > 1,
  );
}

/** The daemon decides whose turn it is. This only carries out what it has applied. */
function keepUpgrading() {
  const upgrading = new Set();
  function startUpgrades() {
    for (const store of NORTH.stores.filter((each) => !upgrading.has(each) && north.isOutOfDate(each))) {
      upgrading.add(store);
      // They differ in speed, so that something happens every half minute or so.
      const installMs = INSTALL_MS * (0.5 + (NORTH.stores.indexOf(store) % 3) / 2);
      north.upgrade(store, () => sleep(installMs)).then(() => upgrading.delete(store), stopWith);
    }
  }
  startUpgrades();
  setInterval(() => Promise.resolve().then(startUpgrades).catch(stopWith), 500);
}

async function stopWith(error) {
  await stopDaemon();
  if (error) console.error(`The simulation has stopped: ${error.message}`);
  else rmSync(home, { recursive: true, force: true });
  process.exit(error ? 1 : 0);
}

console.log("Building a simulated fleet of 40 clusters. This takes a few seconds.");
writeFleet(work);
const first = push("Describe the stores");
const stopDaemon = startDaemon("--ui-listen", "127.0.0.1:0");
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stopWith());
await stageTroubles(first).then(keepUpgrading).catch(stopWith);

const [, address] = /"page":"([^"]+)"/.exec(readFileSync(log, "utf8"));
console.log(`
The page is at ${address}

The daemon is real, and the fleet is simulated: folders stand in for its clusters.
Only the northern upgrade is played to its end. No other machine is built or repaired.
To see a change, edit, commit and push in ${work}
Press Ctrl-C to stop, and to remove those files.`);
