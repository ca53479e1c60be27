// Replaces one answer of a peer with nonsense. No command may end in an internal error, or delete anything for it.

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fleetwright } from "../../support/cli.ts";
import { useControlPlane } from "../../support/control-plane.ts";
import { FORGE_TOKEN, startForge } from "../../support/forge.ts";
import { startGitServer } from "../../support/git-server.ts";
import { configMap } from "../../support/objects.ts";
import { fleetOn } from "../../support/on-cluster.ts";
import { hasCluster, scratch } from "../../support/programs.ts";
import { createRepo } from "../../support/repo.ts";

const CASES = Number(process.env.ODD_ANSWERS ?? 6);
const BODIES = [
  "",
  "null",
  "[]",
  "[null]",
  "{}",
  "7",
  "<html>",
  '{"items": [null], "metadata": {}}',
  '{"metadata": {}}',
  "0000",
  "0008NAK\n",
];
const STATUSES = [200, 200, 200, 201, 204, 302, 400, 404, 409, 410, 418];

/** The same cases at each run. `at` counts the peer's requests. */
function oddAnswers(mostRequests) {
  const answer = { at: fc.nat(mostRequests), status: fc.constantFrom(...STATUSES), body: fc.constantFrom(...BODIES) };
  return fc.sample(fc.record(answer), { seed: 1, numRuns: CASES, unbiased: true });
}

function answering({ at, status, body }) {
  let requests = 0;
  return (_, response) => requests++ === at && Boolean(response.writeHead(status).end(body));
}

function expectNoCrash({ code, stdout, stderr }) {
  expect(stdout + stderr).not.toMatch(/internal error|Cannot read properties|is not (?:a function|iterable)/i);
  expect([0, 1, 2]).toContain(code);
}

test.each(oddAnswers(6))("a git server answers request $at with $status $body", async (odd) => {
  const { url } = await startGitServer(createRepo({ "a.yaml": configMap("a") }).origin, { intercept: answering(odd) });
  expectNoCrash(await fleetwright(["sync", "--repo", url, "--directory", scratch()]));
});

test.each(oddAnswers(2))("a forge answers request $at with $status $body", async (odd) => {
  const [forge, repo] = [await startForge("gitlab"), createRepo({ "a.yaml": configMap("a") })];
  const args = ["comment", repo.work, "--base", "HEAD", "--pr", "7", "--forge", "gitlab", "--repo", forge.url];
  const comment = () => fleetwright(args, { FLEETWRIGHT_FORGE_TOKEN: FORGE_TOKEN });
  await comment();
  forge.intercept = answering(odd);
  expectNoCrash(await comment());
});

describe.runIf(hasCluster)("an API server", () => {
  const cluster = useControlPlane();

  test.each(oddAnswers(12))("answers request $at with $status $body", async (odd) => {
    const fleet = await fleetOn(cluster, (ns) => ({ "a.yaml": configMap("a", ns), "b.yaml": configMap("b", ns) }));
    await fleet.sync();
    fleet.proxy.intercept = answering(odd);
    expectNoCrash(await fleet.change({ "a.yaml": configMap("a", fleet.ns, { mode: "other" }) }));
    expect(await fleet.live("configmaps", "b")).toBeDefined();
  });
});
