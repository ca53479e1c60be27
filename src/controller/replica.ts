import type { Candidacy, Election } from "./leader-election.ts";
import { campaign } from "./leader-election.ts";
import type { Daemon, DaemonParts } from "./manager.ts";
import { GIT_PACING, startDaemon } from "./manager.ts";
import { reporting } from "./telemetry.ts";
import { createWorker } from "./worker.ts";

/** A daemon that runs only while it holds the Lease. Meanwhile it keeps its clone warm. */
export function startReplica(
  parts: DaemonParts,
  { store, identity }: Pick<Candidacy, "store" | "identity">,
): Daemon & Pick<Election, "isLeading"> {
  const stopping = new AbortController();
  let daemon: Daemon | undefined;
  let changes = Promise.resolve();

  // One thing at a time uses the clone.
  const inTurn = (work: () => Promise<unknown>): Promise<void> => {
    changes = changes.then(work).then(
      () => {},
      () => {},
    );
    return changes;
  };
  let warming = new AbortController();
  const warm = reporting("fetch", parts, stopping.signal, async () => {
    if (!daemon && !election.isLeading())
      await parts.commits.latest(warming.signal).catch((error) => warming.signal.aborted || Promise.reject(error));
  });
  const warmer = createWorker(() => inTurn(warm).then(() => "idle"), GIT_PACING);

  const election = campaign({
    store,
    identity,
    log: parts.log,
    onNudge: () => daemon?.fetchSoon(),
    onChange(isLeading) {
      const old = daemon;
      daemon = undefined;
      const stopped = old?.stop(true);
      warming.abort();
      void inTurn(async () => {
        await stopped;
        warming = new AbortController();
        if (isLeading && !daemon && !stopping.signal.aborted && election.isLeading()) daemon = startDaemon(parts);
      });
    },
  });
  warmer.request();

  return {
    isLeading: election.isLeading,
    fetchSoon: () => (daemon ? daemon.fetchSoon() : warmer.request()),
    pushed: () => (daemon ? daemon.fetchSoon() : election.nudge()),
    fullPassSoon: () => daemon?.fullPassSoon(),
    // Every replica takes webhooks, and an update of the Deployment must not wait for a target.
    isReady: election.isInTouch,
    stalledMs: () => (daemon ?? warmer).stalledMs(),
    async stop(isAbrupt) {
      stopping.abort();
      warming.abort();
      await Promise.all([warmer.stop(), changes]);
      await daemon?.stop(isAbrupt);
      daemon = undefined;
      await election.resign();
    },
  };
}
