// Everything that a history acts on: git, the sites, the clock and fleetwright, with the checker looking on.

import { fakeClock } from "../../support/clock.ts";
import { createChecker } from "../checker/index.ts";
import { sitesOf } from "../fleet/first.ts";
import { finishWork, react } from "./controllers.ts";
import { createInstallation } from "./installation.ts";
import { createRecorder, objectsBySite } from "./recorder.ts";
import { createRepository } from "./repository.ts";
import { createSite } from "./site.ts";

const MINUTE_MS = 60_000;
/** One hour into the maintenance window of the targets that have one. */
const START = "2030-01-01T03:00:00Z";

/** `stores` has the store of each site, by its name. */
export async function createWorld(setup, { stores, guards, daemon }) {
  const clock = fakeClock(START);
  const repository = createRepository(clock);
  const sites = sitesOf(setup).map((name) => createSite(name, stores[name], clock));
  for (const site of sites) await site.empty();
  const checker = createChecker(sitesOf(setup));
  let release = "current";
  const install = () => createInstallation({ repository, clock, guards, release, sites: sitesOf(setup), daemon });
  let installation = install();

  const world = {
    setup,
    clock,
    repository,
    sites,
    checker,
    /** By site, as of the last sync. */
    statuses: {},
    /** The commits that were synced, and in which no target found an error. */
    validCommits: [],
    /** How the next sync differs from an ordinary one: `adopt`, or a `rival` that undoes its writes. */
    nextSync: {},

    site: (name) => sites.find((site) => site.name === name),
    fleet: () => repository.tip().fleet,

    /** Commits what `edit` does to a copy of the fleet, unless it returns nothing. Returns what it returns. */
    commit(edit) {
      const fleet = structuredClone(world.fleet());
      const story = edit(fleet);
      if (story) repository.push(fleet);
      return story;
    },

    loseCache() {
      repository.loseCache();
      installation = install();
    },

    upgradeFleetwright() {
      release = "next";
      installation = install();
    },

    async passTime(minutes) {
      clock.pause(minutes * MINUTE_MS);
      for (const site of sites) await finishWork(site);
    },

    /** Returns the checker's verdict. */
    async sync({ isOrdinary }) {
      const { adopt = false, rival } = world.nextSync;
      world.nextSync = {};
      for (const site of sites) await react(site);
      const head = repository.tip();
      const before = objectsBySite(sites);
      const { requests, open } = createRecorder(world, rival);
      const statuses = await installation.sync({ open: (name) => open(world.site(name)), adopt });
      const after = objectsBySite(sites);
      const planFrom = (base) => installation.plan(base, head);
      const verdict = await checker.judge({ head, adopt, isOrdinary, before, after, requests, statuses, planFrom });

      world.statuses = statuses;
      daemon?.onSync?.({ writes: requests.filter(({ verb }) => verb !== "dry run"), statuses });
      if (Object.values(statuses).every(({ state }) => state !== "invalid")) world.validCommits.push(head);
      for (const { site, effects } of verdict.writes) {
        for (const { type, group } of effects) if (type === "replaced") world.site(site).rolling.add(group.cluster);
      }
      for (const site of sites) await react(site);
      clock.pause(MINUTE_MS);
      return verdict;
    },
  };
  return world;
}
