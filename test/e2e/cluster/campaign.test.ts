// Runs two histories of the campaign on a real API server.

import { describe, expect, test } from "vitest";
import { GUARDS } from "../../../src/plan/guards/index.ts";
import { runCampaign } from "../../campaign/campaign.ts";
import { serverStore } from "../../campaign/world/server-store.ts";
import { useControlPlane } from "../../support/control-plane.ts";
import { hasCluster } from "../../support/programs.ts";

/** These have one target each, and so need only one server. */
const SEEDS = [2, 12];

describe.runIf(hasCluster)("the campaign on a real API server", () => {
  const cluster = useControlPlane();

  test("its histories break no rule", async () => {
    const stores = { west: await serverStore(cluster) };
    const { failures, figures } = await runCampaign(SEEDS, { stores, guards: GUARDS, shrinks: false });
    expect(failures).toEqual([]);
    expect(figures.machines.replaced).toBeGreaterThan(0);
  });
});
