// Follows the guide to moving in, on a real API server. Flux's CRDs, build and command are real; no controller runs.

import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { install, useControlPlane, writeKubeconfig } from "../../support/control-plane.ts";
import { rollOut, settle } from "../../support/controllers.ts";
import { cloneOf, FLUX_REPOSITORY } from "../../support/manual-flux.ts";
import { stepsOf } from "../../support/manual-pages.ts";
import { createReader } from "../../support/manual-reader.ts";
import { namespace } from "../../support/objects.ts";
import { hasCluster, programs, scratch } from "../../support/programs.ts";

const SOURCE = "/apis/source.toolkit.fluxcd.io/v1/namespaces/flux-system/gitrepositories/flux-system";
const WEB = "/apis/apps/v1/namespaces/shop/deployments/web";

describe.runIf(hasCluster && programs.flux && programs.kustomize)("the manual on a real API server", () => {
  const cluster = useControlPlane();

  /** Leaves the cluster as Flux would, after it has applied `clusters/staging`. */
  async function applyAsFlux(folder) {
    const flux = (...args) =>
      execFileSync(programs.flux, args, { cwd: folder, encoding: "utf8", env: { HOME: scratch() } });
    const manifests = parseAllDocuments(
      flux("install", "--export", "--components=source-controller,kustomize-controller"),
    );
    const crds = manifests.map((each) => each.toJS()).filter((each) => each?.kind === "CustomResourceDefinition");
    await install(cluster, crds);
    await cluster.create("/api/v1/namespaces", namespace("flux-system"));
    for (const [name, path, file] of [
      ["flux-system", "clusters/staging", "clusters/staging/flux-system/gotk-sync.yaml"],
      ["apps", "apps/staging", "clusters/staging/apps.yaml"],
    ]) {
      const built = flux("build", "kustomization", name, "--path", path, "--kustomization-file", file, "--dry-run");
      cluster.kubectl(["apply", "--server-side", "--field-manager=kustomize-controller", "-f", "-"], built);
    }
    await rollOut(cluster, WEB);
    await settle(cluster, SOURCE);
  }

  test("move-in.md works as written, and takes the objects over in place", async () => {
    const folder = cloneOf(FLUX_REPOSITORY);
    await applyAsFlux(folder);
    const before = await cluster.get(WEB);

    const env = { KUBECONFIG: writeKubeconfig(cluster.access, undefined, "staging") };
    await createReader({ folder, env }).follow(stepsOf("guides/move-in.md"));

    const { metadata } = await cluster.get(WEB);
    expect(metadata.uid).toBe(before.metadata.uid);
    expect(metadata.managedFields.map(({ manager }) => manager)).not.toContain("kustomize-controller");
  });
});
