// `fleetwright run`: starts the daemon, its HTTP server and its triggers, and stops them on a signal.

import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { type Daemon, startDaemon } from "../../controller/manager.ts";
import { startReplica } from "../../controller/replica.ts";
import { onSchedule, problemWithSchedule } from "../../controller/schedule.ts";
import { sha256 } from "../../lib/digest.ts";
import { messageOf, OperationalError } from "../../lib/errors.ts";
import { keepHeapSmall } from "../../lib/io/heap.ts";
import type { Log } from "../../lib/log.ts";
import { quote } from "../../lib/text.ts";
import type { LeaseStore } from "../../model/lease.ts";
import type { Address } from "../../server/listen.ts";
import { createMetrics } from "../../server/metrics.ts";
import { serve } from "../../server/routes.ts";
import type { Remote } from "../../source/remote.ts";
import { watchBranches } from "../../source/watch.ts";
import { type Context, EXIT, type ExitCode, untilStopped } from "../context.ts";
import type { ReconcileFlags } from "../flags.ts";
import { clusterAccess } from "../wiring/backends.ts";
import { checkSigningKey, wireReconciler } from "../wiring/git.ts";
import { createLog } from "../wiring/log.ts";
import { secretSetting } from "../wiring/secrets.ts";

export interface RunFlags extends ReconcileFlags {
  interval: number;
  schedule: string;
  listen: Address;
  uiListen?: Address;
  uiAllowHost?: string[];
  logLevel: string;
  leaderElect?: boolean;
  stallTimeout: number;
  heartbeat: number;
}

export async function run(flags: RunFlags, given: Context): Promise<ExitCode> {
  const problem = problemWithSchedule(flags.schedule, given.clock);
  if (problem) throw new OperationalError(`--schedule ${quote(flags.schedule)} ${problem}, such as "*/10 * * * *".`);
  await checkSigningKey(flags);
  keepHeapSmall();
  const log = createLog(given.isDebug ? "debug" : flags.logLevel, given);
  // A daemon asks nobody, and all that it says is in its log.
  const context = { ...given, isInteractive: false, complain: (message: string) => log.warn(message) };
  const telemetry = createMetrics();
  let daemon: (Daemon & { isLeading?(): boolean }) | undefined;
  const isLeading = () => daemon?.isLeading?.() ?? !flags.leaderElect;

  function beforeWrite(): void {
    if (!isLeading()) throw new OperationalError("This replica no longer holds the Lease.");
  }

  function stall(): string | undefined {
    const isStalled = (daemon?.stalledMs() ?? 0) > flags.stallTimeout;
    return isStalled ? "some work has made no progress within --stall-timeout" : undefined;
  }

  const { remote, ...parts } = wireReconciler(flags, context, log, { beforeWrite, onRequest: telemetry.onRequest });
  const store = flags.leaderElect ? await leaseFor(flags, context) : undefined;
  const server = await serve(flags.listen, {
    stall,
    isReady: () => daemon?.isReady() ?? false,
    metrics: () => telemetry.text(isLeading()),
    webhook: {
      secret: () => secretSetting("FLEETWRIGHT_WEBHOOK_SECRET", context),
      statusBranch: flags.statusBranch,
      onPush: () => daemon?.pushed(),
    },
  });
  const page = await startPageOf(flags, context, () => daemon?.statuses() ?? []).catch((error) => {
    server.close();
    throw error;
  });
  const stopSchedule = onSchedule(flags.schedule, () => daemon?.fullPassSoon(), context.clock);
  const stopFollowing = await followRemote(remote, flags, log, () => daemon?.fetchSoon());

  log.info({ repo: remote.address, port: server.port, page: page?.url }, "started");
  const options = { ...parts, telemetry, heartbeatMs: flags.heartbeat };
  daemon = store ? startReplica(options, { store, identity: `${hostname()}_${randomUUID()}` }) : startDaemon(options);

  await untilStopped(context);
  log.info("stopping");
  stopSchedule();
  server.close();
  page?.close();
  await Promise.all([stopFollowing(), daemon.stop(false)]);
  return EXIT.fine;
}

/** The page has a listener of its own, because the webhook's is often open to the internet. */
async function startPageOf(flags: RunFlags, context: Context, statuses: Daemon["statuses"]) {
  if (!flags.uiListen) return undefined;
  const { startPage } = await import("../wiring/page.ts");
  const { openStatusReader } = await import("../wiring/status-reader.ts");
  const reader = await openStatusReader(flags, context);
  const wiring = {
    address: flags.uiListen,
    flags: { listen: "--ui-listen", allowHost: "--ui-allow-host" },
    allowedHosts: flags.uiAllowHost ?? [],
    reader,
    forge: flags,
    intervalMs: flags.interval,
    daemon: { statuses, isShard: flags.target.length > 0, isSimulated: Boolean(flags.directory) },
  };
  const { url, close } = await startPage(wiring, context).catch((error) => {
    reader.close();
    throw error;
  });
  return {
    url,
    close() {
      close();
      reader.close();
    },
  };
}

/** Watches a local repository, and polls any other. Returns the function that stops it. */
async function followRemote(
  remote: Remote,
  flags: RunFlags,
  log: Log,
  onChange: () => void,
): Promise<() => Promise<void>> {
  const onError = (error: unknown) => log.warn(`Cannot watch the repository: ${messageOf(error)}`);
  if (remote.localPath) {
    // If it cannot be watched, perhaps because it is not there yet, it is polled too.
    const stopWatching = await watchBranches(remote.localPath, flags.statusBranch, { onChange, onError }).catch(
      onError,
    );
    if (stopWatching) return stopWatching;
  }
  const polling = setInterval(onChange, flags.interval);
  return async () => clearInterval(polling);
}

/** The Lease is in the cluster that we run in, or else in the current context. Each list of targets has its own. */
async function leaseFor(flags: RunFlags, context: Context): Promise<LeaseStore> {
  const { openLease } = await import("../../backends/kubernetes/lease.ts");
  const shard = [flags.path, flags.reportOnly ? "report-only" : "", ...flags.target.toSorted()];
  const name = shard.some(Boolean) ? `fleetwright-${sha256(shard.join()).slice(0, 10)}` : "fleetwright";
  const inPod = Boolean(context.env.KUBERNETES_SERVICE_HOST);
  return openLease(
    inPod ? { files: [], inPod, context: undefined } : clusterAccess(flags, { declared: true }, context),
    name,
  );
}
