// The checker: judges each sync by git's files, the requests, the live objects and the published status.
// Nothing in this folder imports from src/, so a mistake of the planner cannot become a mistake of the checker.

import { effectsBetween, machineGroups } from "./machines.ts";
import { createMemory, forget, noteEnd, noteStart } from "./memory.ts";
import { DELETION_RULES } from "./rules/deletions.ts";
import { MACHINE_RULES } from "./rules/machines.ts";
import { REPORT_RULES } from "./rules/reports.ts";
import { WRITE_RULES } from "./rules/writes.ts";
import { wantedAt } from "./wanted.ts";

/** By site, the live objects by id. A site is a management cluster, whatever its target is called at the time. */
type Sites = Record<string, ReadonlyMap<string, object>>;

interface Commit {
  id: string;
  name: string;
  files: Record<string, string>;
}

interface Request {
  site: string;
  verb: "apply" | "delete" | "dry run";
  id: string;
  at: number;
  isRefused: boolean;
  before: Sites;
  after: Sites;
}

export interface Sync {
  head: Commit;
  adopt: boolean;
  /** It has only everyday work to do, such as scaling or an upgrade. */
  isOrdinary: boolean;
  before: Sites;
  after: Sites;
  requests: Request[];
  /** By site, its target's status.json. */
  statuses: Record<string, object>;
  /** What `fleetwright plan` says about the head, with this commit as its base. */
  planFrom(base: Commit): Promise<object>;
}

/** A rule gets the view of one site, and yields a sentence for each breach. */
export const RULES = { ...MACHINE_RULES, ...DELETION_RULES, ...WRITE_RULES, ...REPORT_RULES };

export function createChecker(sites: string[]) {
  const memories = Object.fromEntries(sites.map((site) => [site, createMemory()]));
  return {
    /** Returns the breaches, and the writes with their effects on machines. */
    async judge(sync: Sync) {
      const views = sites.map((site) => viewOf(sync, site, memories[site]));
      const breaches = [];
      for (const view of views) noteStart(view);
      for (const view of views) breaches.push(...(await breachesIn({ ...view, peers: views })));
      for (const view of views) noteEnd(view);
      return { breaches, isOrdinary: sync.isOrdinary, writes: views.flatMap(({ writes }) => writes) };
    },
    inventoryLost: (site: string) => forget(memories[site], "inventory"),
    statusLost() {
      for (const site of sites) forget(memories[site], "status");
    },
  };
}

async function breachesIn(view) {
  const breaches = [];
  for (const [rule, check] of Object.entries(RULES)) {
    for await (const message of check(view)) breaches.push({ rule, message: `${view.site}: ${message}` });
  }
  return breaches;
}

function viewOf(sync: Sync, site: string, memory) {
  const wanted = wantedAt(sync.head, site);
  const status = sync.statuses[site];
  const requests = sync.requests.filter((request) => request.site === site);
  return {
    site,
    sync,
    memory,
    wanted,
    status,
    isBroken: wanted.isBroken || status.state === "invalid",
    before: sync.before[site],
    after: sync.after[site],
    refusals: requests.filter(({ isRefused }) => isRefused),
    writes: requests.filter(({ isRefused }) => !isRefused).map(withEffects),
  };
}

function withEffects(request: Request) {
  const { site, id, before, after } = request;
  const groups = machineGroups(after[site]);
  const effects = effectsBetween(machineGroups(before[site]), groups);
  return { ...request, old: before[site].get(id), result: after[site].get(id), groups, effects };
}
