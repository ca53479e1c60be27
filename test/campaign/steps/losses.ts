// Steps that lose something which fleetwright relies on.

import { GIT_STEPS } from "./git.ts";

export const LOSSES = {
  loseCache(world) {
    world.loseCache();
    return "lose the cache";
  },
  loseEarlierCommits(world) {
    const story = GIT_STEPS.squash(world);
    world.loseCache();
    return `${story}, and lose the cache`;
  },
  async loseInventory({ sites, checker }, random) {
    const site = random.pick(sites);
    await site.store.loseInventory();
    checker.inventoryLost(site.name);
    return `lose the inventory of ${site.name}`;
  },
  loseStatusBranch({ repository, checker }) {
    repository.statusFiles.clear();
    checker.statusLost();
    return "lose the status branch";
  },
  async loseManagementCluster(world, random) {
    const site = random.pick(world.sites);
    await site.empty();
    world.checker.inventoryLost(site.name);
    world.loseCache();
    return `lose the management cluster ${site.name}, and the cache with it`;
  },
};
