// Takes an operator through upgrades, reverts and fixes, with the real OLM and the real Deployment controller.

import { setTimeout as sleep } from "node:timers/promises";
import { describe, test } from "vitest";
import { isBroken, tellOperatorStory } from "../../support/operator-story.ts";
import { hasControllers, useRealControllers } from "../../support/real-controllers.ts";

describe.runIf(hasControllers)("an operator's life", () => {
  const cluster = useRealControllers("olm");

  /** No kubelet runs, so this reports the pods ready. */
  async function startPods(ns) {
    await sleep(1000);
    const pods = `/api/v1/namespaces/${ns}/pods`;
    for (const { metadata, spec, status } of (await cluster.get(pods)).items) {
      if (status.phase !== "Pending" || isBroken(spec.containers[0].image)) continue;
      const conditions = [{ type: "Ready", status: "True", lastTransitionTime: "2020-01-01T00:00:00Z" }];
      const running = { status: { phase: "Running", conditions } };
      await cluster.call("PATCH", `${pods}/${metadata.name}/status`, running, "application/merge-patch+json");
    }
  }

  test.each(["olm", "direct"])("in the mode %s", (mode) => tellOperatorStory(cluster, mode, startPods));
});
