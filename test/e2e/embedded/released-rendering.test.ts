// Checks that a correction to rendered mode reinstalls no cluster that release e41b4ea has applied.
// The fixture is that release's sync of support/released/corrected-sites.ts, with each control plane reported ready.

import { expect, test } from "vitest";
import { fleetwright } from "../../support/cli.ts";
import { WEB } from "../../support/eksa.ts";
import { printedApprovals } from "../../support/pasting.ts";
import { scratch } from "../../support/programs.ts";
import { fleetFile, siteFiles } from "../../support/released/corrected-sites.ts";
import { readFixture, readJsonFixture, restoreRepo } from "../../support/released/fixtures.ts";
import { filesBelow, git, writeFiles } from "../../support/repo.ts";

const RELEASED = readJsonFixture("e41b4ea", "rendered/directory.json");
const CORRECTED = ["control-plane-kubelet", "worker-kubelet", "iso"];

function restored() {
  const repo = restoreRepo(readFixture("e41b4ea", "rendered/repository.fast-import"));
  const directory = writeFiles(scratch(), RELEASED);
  return { repo, directory, sync: () => fleetwright(["sync", "--repo", repo.origin, "--directory", directory]) };
}

function clusterObjects(files) {
  return Object.fromEntries(Object.entries(files).filter(([path]) => path.includes("cluster.x-k8s.io/")));
}

test("the upgrade writes nothing, and holds only the clusters that are rendered otherwise", async () => {
  const { repo, directory, sync } = restored();
  await sync();
  expect(clusterObjects(filesBelow(directory))).toEqual(clusterObjects(RELEASED));
  for (const target of CORRECTED) {
    expect(repo.status(target).held, target).toMatchObject([
      { approval: expect.stringContaining("sync/unasked-replacement") },
    ]);
  }
  expect(repo.status("unaffected")).toMatchObject({ held: [], waiting: [], drift: [] });
});

test("a commit about another group, or about size, does not let the correction through", async () => {
  const { repo, directory, sync } = restored();
  git(repo.work, "pull", "--quiet", repo.origin, "main");
  repo.push({
    ...siteFiles("control-plane-kubelet", { [`${WEB}/kubeletConfiguration`]: { maxPods: 30 } }),
    ...siteFiles("worker-kubelet", { [`${WEB}/count`]: 3 }),
    ...siteFiles("iso", { [`${WEB}/count`]: 3 }),
  });
  await sync();
  expect(clusterObjects(filesBelow(directory))).toEqual(clusterObjects(RELEASED));
});

test("the printed approval lets it through", async () => {
  const { repo, directory, sync } = restored();
  await sync();
  git(repo.work, "pull", "--quiet", repo.origin, "main");
  repo.push(fleetFile(printedApprovals({ status: repo.status("control-plane-kubelet") })));
  await sync();
  const path = "control-plane-kubelet/KubeadmControlPlane.controlplane.cluster.x-k8s.io/eksa-system/shop.yaml";
  expect(filesBelow(directory)[path]).toContain("tlsCipherSuites");
});
