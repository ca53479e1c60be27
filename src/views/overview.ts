// What every screen of the web page shows: the fleet's name, the counts in the menu, and how fresh the data is.

import type { Heartbeats } from "../model/heartbeat.ts";
import { isOpen } from "../model/rollout.ts";
import { isTrouble } from "../report/concerns.ts";
import { daemonsOf, stoppedDaemons, stoppedWarning } from "../report/heartbeats.ts";
import { timeAndAge } from "../report/times.ts";
import { decisionsIn } from "./decisions.ts";
import { concernsIn } from "./fleet.ts";
import { activeIn, type Fleet } from "./links.ts";

export interface Freshness {
  /** The statuses come straight from the daemon. */
  isLive: boolean;
  heartbeats: Heartbeats;
  /** The paths of the statuses that were left out. */
  damaged: readonly string[];
  /** Set while the status branch cannot be read. `since` is when it last could be. */
  outage?: { cause: string; since: Date | undefined } | undefined;
}

export interface Overview {
  name: string;
  counts: { attention: number; rollouts: number; decisions: number };
  /** Where the data comes from, in words. */
  origin: string;
  /** Each is a reason why the data may be out of date. */
  warnings: string[];
  /** Folders stand in for the clusters. */
  isSimulated: boolean;
}

export function overviewOf(fleet: Fleet, freshness: Freshness, now: Date): Omit<Overview, "isSimulated"> {
  const active = activeIn(fleet);
  const sum = (countOf: (status: (typeof active)[number]) => number) =>
    active.reduce((total, status) => total + countOf(status), 0);
  const hasDaemon = daemonsOf(active, freshness.heartbeats).length > 0;
  const branch =
    hasDaemon || active.length === 0
      ? "the status branch"
      : "the status branch, as of the last sync: no daemon reports there";
  return {
    name: [...new Set(active.map((status) => status.fleet))].join(", "),
    counts: {
      attention: concernsIn(fleet).filter(({ concern }) => isTrouble(concern)).length,
      rollouts: sum(({ rollouts = [] }) => rollouts.filter(isOpen).length),
      decisions: sum((status) => decisionsIn(status).length),
    },
    origin: freshness.isLive ? "the daemon" : branch,
    warnings: warningsOn(fleet, freshness, now),
  };
}

function warningsOn({ statuses }: Fleet, { heartbeats, damaged, outage }: Freshness, now: Date): string[] {
  const warnings = stoppedDaemons(statuses, heartbeats, now).map((daemon) => stoppedWarning(daemon, now));
  if (outage) {
    const age = outage.since ? ` What follows is from ${timeAndAge(outage.since.toISOString(), now)}.` : "";
    warnings.unshift(`The status branch cannot be read.${age} The cause: ${outage.cause}`);
  }
  return [
    ...warnings,
    ...damaged.map((path) => `${path} is damaged, so it is left out. Delete it from the status branch.`),
  ];
}
