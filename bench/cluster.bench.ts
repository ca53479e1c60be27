// Measures sync and diff against a real API server.

import { beforeEach, test } from "vitest";
import { startControlPlane } from "../test/support/control-plane.ts";
import { forgetInventory } from "../test/support/on-cluster.ts";
import { programs, scratch } from "../test/support/programs.ts";
import { createRepo } from "../test/support/repo.ts";
import { workloads } from "./fleets.ts";
import { compare, ours, timed } from "./measure.ts";

const cluster = {};
let namespaces = 0;

// A server each, so that no measurement meets what another left.
beforeEach(async () => {
  Object.assign(cluster, await startControlPlane());
  return cluster.stop;
});

async function freshRepo() {
  const ns = `bench-${++namespaces}`;
  await cluster.create("/api/v1/namespaces", { metadata: { name: ns } });
  return createRepo(workloads(2000, ns));
}

const access = () => ["--kubeconfig", cluster.kubeconfig];
const kubectl = ({ work }, ...verb) => [programs.kubectl, ...access(), ...verb, "--server-side", "-f", work];
const sync = ({ origin }) => ours("sync", "--repo", origin, "--cache-dir", scratch(), ...access());

test("sync", async () => {
  await compare("First sync of 2,000 objects", {
    async sync() {
      await forgetInventory(cluster);
      return sync(await freshRepo());
    },
    "kubectl apply --validate=false": async () => kubectl(await freshRepo(), "apply", "--validate=false"),
  });
  // It is far slower with its default validation, so once is enough.
  await compare("The same", { "kubectl apply": kubectl(await freshRepo(), "apply") }, 1);
});

test("diff", async () => {
  const [mine, theirs] = [await freshRepo(), await freshRepo()];
  await timed(sync(mine));
  await timed(kubectl(theirs, "apply", "--validate=false"));
  await compare("Diff of 2,000 unchanged objects", {
    diff: ours("diff", mine.work, ...access()),
    "kubectl diff": kubectl(theirs, "diff"),
  });
});
