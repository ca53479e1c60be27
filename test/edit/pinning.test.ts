// `fleetwright upgrade --status`, when it pins the canary of an upgrade that is being called off.

import { expect, test } from "vitest";
import { fleetwright } from "../support/cli.ts";
import { git } from "../support/repo.ts";
import { CANARY, OTHERS, runningChain, storesAt } from "../support/stores.ts";

/** Only the canary has got the upgrade. The checkout has a revert of it, which is not pushed. */
async function checkoutWithRevert() {
  const fleet = await runningChain();
  await fleet.change(storesAt("1.34"));
  git(fleet.work, "fetch", "origin");
  git(fleet.work, "branch", "--set-upstream-to", "origin/main");
  git(fleet.work, "revert", "--no-edit", "HEAD");
  return fleet.work;
}

test.each([
  ["with a base", ["--base", "origin/main"]],
  ["without a base", []],
])("%s, it counts the clusters whose upgrade is cancelled, and not the canary", async (_, flags) => {
  const folder = await checkoutWithRevert();

  const { code, stdout } = await fleetwright([
    "upgrade",
    "--to",
    "1.34",
    CANARY,
    "--dir",
    folder,
    ...flags,
    "--status",
  ]);

  expect(code).toBe(0);
  expect(stdout).toContain(`Edited ${CANARY}.yaml.`);
  expect(stdout.trim().split("\n").at(-1)).toBe(`${OTHERS.length} clusters: upgrade cancelled.`);
});

test("it changes no file while a cluster that has the upgrade would go back", async () => {
  const folder = await checkoutWithRevert();

  const { code, stderr } = await fleetwright(["upgrade", "--to", "1.34", OTHERS[0], "--dir", folder, "--status"]);

  expect(code).toBe(1);
  expect(stderr).toContain(`${CANARY} cannot be lowered`);
  expect(git(folder, "status", "--porcelain")).toBe("");
});
