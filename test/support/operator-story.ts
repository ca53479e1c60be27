// Takes an operator through its life, commit by commit. The real OLM and its stand-in are held to the same story.

import { expect } from "vitest";
import { edited } from "./editing.ts";
import { configMap, settings } from "./objects.ts";
import { OLM, operatorFiles, STRATEGY } from "./olm.ts";
import { fleetOn } from "./on-cluster.ts";

const IMAGE = `${STRATEGY}/deployments/0/spec/template/spec/containers/0/image`;

/** The pods of a broken version never become ready. */
export const isBroken = (image) => image.endsWith("-broken");

/** Each row is a commit: the version that it wants, and the version that this replaces. */
const STORY = [
  ["install", "1.0.0"],
  ["a good upgrade", "1.1.0", "1.0.0"],
  ["its revert", "1.0.0"],
  ["a broken upgrade", "1.2.0-broken", "1.0.0"],
  ["its revert", "1.0.0"],
  ["another broken upgrade", "1.3.0-broken", "1.0.0"],
  ["a fix", "1.4.0", "1.3.0-broken"],
  ["a broken version that replaces nothing", "2.0.0-broken"],
  ["a fix that replaces nothing", "2.1.0"],
];

function filesOf(ns, version, replaces) {
  return edited(operatorFiles(ns), {
    "csv/metadata/name": `vault.v${version}`,
    "csv/version": version,
    "csv/replaces": replaces && `vault.v${replaces}`,
    [IMAGE]: `images.example.com/vault:${version}`,
  });
}

/** `act` lets the controllers, or their stand-ins, work for a moment. */
export async function tellOperatorStory(cluster, mode, act) {
  const targets = [{ name: "default", providers: { olm: { mode } } }];
  const fleet = await fleetOn(cluster, (ns) => ({ ...settings({ targets }), "keep.yaml": configMap("keep", ns) }));
  const itemsOf = async (plural, api) => (await cluster.get(fleet.path(plural, "", api))).items;

  async function look() {
    await act(fleet.ns);
    const { status } = await fleet.sync();
    const roles = await itemsOf("roles", "rbac.authorization.k8s.io/v1");
    const deployments = await itemsOf("deployments", "apps/v1");
    return {
      state: status.state,
      stops: [...status.held, ...status.failed].map(({ reason }) => reason),
      health: status.units.filter(({ category }) => category === "operator").map(({ health }) => health),
      csvs: (await itemsOf("clusterserviceversions", OLM)).map(({ spec }) => spec.version),
      roles: roles
        .filter(({ metadata }) => metadata.managedFields[0].manager === "fleetwright")
        .map(({ metadata }) => metadata.name),
      running: deployments.map(({ spec }) => spec.template.spec.containers[0].image.split(":")[1]),
    };
  }
  const eventually = (step) => expect.poll(look, { message: step, timeout: 180_000 });
  const csvsOf = (...versions) => (mode === "olm" ? versions : []);
  const rolesOf = (...versions) => versions.map((version) => expect.stringContaining(`vault.v${version}-`));

  let lastGood = "";
  for (const [step, version, replaces] of STORY) {
    fleet.push(filesOf(fleet.ns, version, replaces));
    const common = { stops: [], running: [version] };
    if (isBroken(version)) {
      const stuck = { ...common, state: "waiting", csvs: csvsOf(lastGood, version), roles: rolesOf(lastGood, version) };
      await eventually(step).toMatchObject(stuck);
      expect(await look(), `${step} keeps the last good version`).toMatchObject(stuck);
      continue;
    }
    await eventually(step).toEqual({
      ...common,
      state: "synced",
      health: ["ready"],
      csvs: csvsOf(version),
      roles: rolesOf(version),
    });
    lastGood = version;
  }
  fleet.push({ "csv.yaml": null });
  await eventually("removal").toEqual({ state: "synced", stops: [], health: [], csvs: [], roles: [], running: [] });
}
