// The daemon's turns among workload clusters, and the secrets of a set, with folders in place of clusters.

import { expect, test } from "vitest";
import { fleetInDirectory } from "../../support/in-directory.ts";
import { configMap, deployment, secret, settings } from "../../support/objects.ts";
import { programs } from "../../support/programs.ts";
import { git } from "../../support/repo.ts";
import { clusterSet, stores } from "../../support/sets.ts";
import { ageKey } from "../../support/sops.ts";

const AGENT = "Deployment.apps/default/agent";
const targetOf = (name) => `ams.shops.${name}`;
/** Objects in a folder have no generation, so only another number of replicas makes it unready. */
const agent = (version) => ({
  "addons/agent.yaml": deployment("agent", "default", { image: `agent:${version}` }, { replicas: version }),
});
const withAddons = (more) => settings({ targets: [{ name: "ams", addons: [{ paths: ["addons"] }], ...more }] });

function makeReady(fleet, id, target, status) {
  fleet.edit(
    id,
    (object) => Object.assign(object, { status: { observedGeneration: object.metadata.generation ?? 0, ...status } }),
    target,
  );
}

test("a change goes to the canary, and then to one cluster at a time", async () => {
  const fleet = fleetInDirectory({
    ...stores("CLUSTER_NAME\na\nb\nz\n"),
    ...agent(1),
    ...withAddons({ rollout: { first: ["*/z"], maxConcurrent: 1 } }),
  });
  function finish(name) {
    const { replicas } = fleet.live(AGENT, targetOf(name)).spec;
    makeReady(fleet, AGENT, targetOf(name), {
      replicas,
      updatedReplicas: replicas,
      readyReplicas: replicas,
      availableReplicas: replicas,
    });
  }
  const versions = () =>
    [..."abz"].map((name) => fleet.live(AGENT, targetOf(name)).spec.template.spec.containers[0].image.at(-1)).join("");
  const waitOfB = () => fleet.status(targetOf("b")).waiting[0]?.reason;
  await fleet.sync();
  for (const name of "abz") finish(name);
  await fleet.sync();
  await fleet.run();

  fleet.push(agent(2));
  await expect.poll(waitOfB).toContain("canary z, which waits for");
  expect(versions()).toBe("112");
  finish("z");
  await expect.poll(() => [waitOfB(), versions()]).toEqual([expect.stringContaining("for a turn"), "212"]);
  finish("a");
  await expect.poll(versions).toBe("222");
});

test("a cluster that gets nothing any more stays a target until its removals are decided", async () => {
  const addons = [{ paths: ["addons"], selector: { matchLabels: { gpu: "true" } } }];
  const fleet = fleetInDirectory({
    ...stores("CLUSTER_NAME,GPU\na,true\nb,\n"),
    "addons/a.yaml": configMap("gpu"),
    ...withAddons({ addons }),
  });
  await fleet.sync();
  await fleet.change({ "stores.csv": "CLUSTER_NAME,GPU\na,\nb,\n" });
  expect([fleet.status(targetOf("a")).held, fleet.status(targetOf("b"))]).toMatchObject([
    [{ reason: expect.stringContaining("no longer selected") }],
    undefined,
  ]);
});

test("a table that cannot be read retires no cluster", async () => {
  const fleet = fleetInDirectory({ ...stores("CLUSTER_NAME\na\n"), ...agent(1), ...withAddons() });
  await fleet.sync();
  await fleet.change({ "stores.csv": "" });
  expect([fleet.status("ams").state, fleet.status(targetOf("a")).retired]).toEqual(["invalid", undefined]);
});

test.runIf(programs.sops)("an encrypted Secret in a template is applied for each row, as it is", async () => {
  const key = ageKey();
  const fleet = fleetInDirectory({
    "template.yaml": key.encrypt(secret("${CLUSTER_NAME}-login", "default", { password: "pa$$-${word}" })),
    "set.yaml": clusterSet({ rows: [{ CLUSTER_NAME: "a" }, { CLUSTER_NAME: "b" }] }),
  });
  fleet.env = key.env;
  const { stdout } = await fleet.sync();
  expect(fleet.live("Secret/default/b-login").data.password).toBe(btoa("pa$$-${word}"));
  expect(stdout + git(fleet.origin, "log", "--patch", "fleet-status")).not.toContain("pa$$");
});
