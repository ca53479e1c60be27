// Follows the guide to moving in, on a real API server. Flux's CRDs, build and command are real; no controller runs.

import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { useControlPlane, writeKubeconfig } from "../../support/control-plane.ts";
import { rollOut, settle } from "../../support/controllers.ts";
import { applyAsFlux, installFlux } from "../../support/flux.ts";
import { cloneOf, FLUX_REPOSITORY } from "../../support/manual-flux.ts";
import { stepsOf } from "../../support/manual-pages.ts";
import { createReader } from "../../support/manual-reader.ts";
import { hasCluster, programs } from "../../support/programs.ts";

const SOURCE = "/apis/source.toolkit.fluxcd.io/v1/namespaces/flux-system/gitrepositories/flux-system";
const WEB = "/apis/apps/v1/namespaces/shop/deployments/web";

describe.runIf(hasCluster && programs.flux && programs.kustomize)("the manual on a real API server", () => {
  const cluster = useControlPlane();

  /** Leaves the cluster as Flux would, after it has applied `clusters/staging`. */
  async function applyStaging(folder) {
    await installFlux(cluster);
    for (const [name, path, file] of [
      ["flux-system", "clusters/staging", "clusters/staging/flux-system/gotk-sync.yaml"],
      ["apps", "apps/staging", "clusters/staging/apps.yaml"],
    ]) {
      applyAsFlux(cluster, { name, path: join(folder, path), file: join(folder, file) });
    }
    await rollOut(cluster, WEB);
    await settle(cluster, SOURCE);
  }

  test("move-in.md works as written, and takes the objects over in place", async () => {
    const folder = cloneOf(FLUX_REPOSITORY);
    await applyStaging(folder);
    const before = await cluster.get(WEB);

    const env = { KUBECONFIG: writeKubeconfig(cluster.access, undefined, "staging") };
    await createReader({ folder, env }).follow(stepsOf("guides/move-in.md"));

    const { metadata } = await cluster.get(WEB);
    expect(metadata.uid).toBe(before.metadata.uid);
    expect(metadata.managedFields.map(({ manager }) => manager)).not.toContain("kustomize-controller");
  });
});
