// Runs the daemon between a real Gitea and a real API server with other projects' CRDs.

import { describe, expect, test } from "vitest";
import { startApiProxy } from "../../../support/api-proxy.ts";
import { fleetwright, startDaemon } from "../../../support/cli.ts";
import { install, useControlPlane } from "../../../support/control-plane.ts";
import { useGitea } from "../../../support/gitea.ts";
import { namespace } from "../../../support/objects.ts";
import { hasCluster, hasGitea } from "../../../support/programs.ts";
import { filesIn, servingOnly, upstreamCrds } from "../../../support/reference.ts";

describe.runIf(hasCluster && hasGitea)("from a real Gitea to a real API server with upstream's CRDs", () => {
  const cluster = useControlPlane();
  const gitea = useGitea();

  test("the daemon applies servers and a cluster, heals a kubectl patch, and reports both", async () => {
    await install(cluster, servingOnly("v1beta1", upstreamCrds("cluster-api", "gcp", "tinkerbell")));
    const repo = await gitea.createRepo({
      ...filesIn("acceptance", "gcp", "good"),
      "hardware.csv": filesIn("acceptance", "tinkerbell", "good")["hardware.csv"],
      "namespaces.yaml": [namespace("retail"), namespace("eksa-system")],
    });
    const env = { FLEETWRIGHT_GIT_TOKEN: gitea.token, FLEETWRIGHT_REPO: repo.url };
    const daemon = await startDaemon(["--kubeconfig", cluster.kubeconfig], env);
    await expect.poll(repo.status).toMatchObject({ state: "synced", appliedRevision: repo.first });
    expect((await repo.status()).units).toHaveLength(14);
    expect(
      cluster
        .kubectl(["get", "hardware,machines.bmc.tinkerbell.org,secrets", "-n", "eksa-system", "-o", "name"])
        .trim()
        .split("\n"),
    ).toHaveLength(33);

    const workers = ["-n", "retail", "machinedeployment", "storefront-general"];
    cluster.kubectl(["patch", ...workers, "--type", "merge", "-p", '{"spec": {"replicas": 9}}']);
    const fields = [{ path: "/spec/replicas", desired: 4, live: 9 }];
    await expect
      .poll(repo.status)
      .toMatchObject({ state: "synced", drift: [{ by: "kubectl-patch", corrected: true, fields }] });
    expect(cluster.kubectl(["get", ...workers, "-o", "jsonpath={.spec.replicas}"])).toBe("4");
    expect(await repo.show("targets/default/README.md")).toMatch(/storefront-general.*kubectl-patch.*corrected/);
    expect(await daemon.stop()).toMatchObject({ code: 0, stderr: expect.not.stringContaining("example-only") });

    const proxy = await startApiProxy(cluster);
    expect((await fleetwright(["sync", "--kubeconfig", proxy.kubeconfig], env)).code).toBe(0);
    expect(proxy.requests.filter(({ method }) => method !== "GET")).toEqual([]);
  });
});
