// One replica of several. It runs the daemon while it holds the Lease, and otherwise keeps its clone up to date.

import { type Election, type ElectionOptions, joinElection } from "./leader-election.ts";
import { type Daemon, type DaemonOptions, GIT_PACING, startDaemon } from "./manager.ts";
import { reportingFailures } from "./telemetry.ts";
import { createWorker } from "./worker.ts";

export function startReplica(
  options: DaemonOptions,
  { store, identity }: Pick<ElectionOptions, "store" | "identity">,
): Daemon & Pick<Election, "isLeading"> {
  const { commits, telemetry } = options;
  const { log, clock } = options.dependencies;
  const stopping = new AbortController();
  /** Aborted when the role changes, so that a follower's fetch does not delay the new leader. */
  let following = new AbortController();
  let daemon: Daemon | undefined;
  let queue = Promise.resolve();

  /** Only one thing at a time may use the clone. */
  function enqueue(work: () => Promise<unknown>): Promise<void> {
    const ignore = () => {};
    queue = queue.then(work).then(ignore, ignore);
    return queue;
  }

  async function fetchAsFollower(): Promise<void> {
    if (daemon || election.isLeading()) return;
    try {
      await commits.latest(following.signal);
    } catch (error) {
      if (!following.signal.aborted) throw error;
    }
  }

  function onRoleChange(isLeading: boolean): void {
    const stopped = daemon?.stop(true);
    daemon = undefined;
    following.abort();
    void enqueue(async () => {
      await stopped;
      following = new AbortController();
      // The role may have changed again while this waited in the queue.
      if (isLeading && election.isLeading() && !daemon && !stopping.signal.aborted) daemon = startDaemon(options);
    });
  }

  const fetch = reportingFailures("fetch", { log, telemetry, clock }, stopping.signal, fetchAsFollower);
  const follower = createWorker(() => enqueue(fetch).then(() => "idle"), GIT_PACING, clock);
  const election = joinElection({
    store,
    identity,
    log,
    clock,
    onChange: onRoleChange,
    onNudge: () => daemon?.fetchSoon(),
  });
  follower.request();

  return {
    isLeading: election.isLeading,
    fetchSoon: () => (daemon ? daemon.fetchSoon() : follower.request()),
    pushed: () => (daemon ? daemon.fetchSoon() : election.nudge()),
    fullPassSoon: () => daemon?.fullPassSoon(),
    statuses: () => daemon?.statuses() ?? [],
    // Every replica takes webhooks, and an update of the Deployment must not wait for a target.
    isReady: election.isInTouch,
    stalledMs: () => (daemon ?? follower).stalledMs(),
    async stop(isAbrupt) {
      stopping.abort();
      following.abort();
      await Promise.all([follower.stop(), queue]);
      await daemon?.stop(isAbrupt);
      daemon = undefined;
      await election.resign();
    },
  };
}
