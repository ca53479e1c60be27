import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { setFlagsFromString } from "node:v8";
import { validateCronExpression } from "cron";
import { type Logger, pino } from "pino";
import { prettyFactory } from "pino-pretty";
import { type Daemon, startDaemon } from "../../controller/manager.ts";
import { startReplica } from "../../controller/replica.ts";
import { onSchedule } from "../../controller/schedule.ts";
import { sha256 } from "../../lib/digest.ts";
import { messageOf, OperationalError } from "../../lib/errors.ts";
import { quote } from "../../lib/text.ts";
import type { LeaseStore } from "../../model/lease.ts";
import { redactJson } from "../../report/redact.ts";
import { printable } from "../../report/terminal.ts";
import { createMetrics } from "../../server/metrics.ts";
import { serve } from "../../server/routes.ts";
import { watchBranches } from "../../source/watch.ts";
import { type Context, EXIT, type ExitCode, untilStopped } from "../context.ts";
import type { ReconcileFlags } from "../flags.ts";
import { clusterAccess } from "../wiring/backends.ts";
import { wireReconciler } from "../wiring/git.ts";
import { secretSetting } from "../wiring/secrets.ts";

export interface RunFlags extends ReconcileFlags {
  interval: number;
  schedule: string;
  listen: { host: string; port: number };
  logLevel: string;
  leaderElect?: boolean;
  stallTimeout: number;
}

export async function run(flags: RunFlags, context: Context): Promise<ExitCode> {
  if (!validateCronExpression(flags.schedule).valid) {
    throw new OperationalError(`--schedule ${quote(flags.schedule)} is not a cron expression, such as "*/10 * * * *".`);
  }
  // By default the heap grows to four times what is in use before it is collected.
  setFlagsFromString("--heap-growing-percent=25");
  const log = createLogger(flags.logLevel, context);
  const telemetry = createMetrics();
  let daemon: (Daemon & { isLeading?(): boolean }) | undefined;
  const isLeading = () => daemon?.isLeading?.() ?? !flags.leaderElect;
  function beforeWrite(): void {
    if (!isLeading()) throw new OperationalError("This replica no longer holds the Lease.");
  }
  const { remote, ...wired } = await wireReconciler(flags, context, { beforeWrite, onRequest: telemetry.onRequest });
  const parts = { ...wired, log, telemetry };
  const store = flags.leaderElect ? await leaseFor(flags, context) : undefined;
  const fetchSoon = () => daemon?.fetchSoon();
  const server = await serve(flags.listen, {
    stall: () =>
      (daemon?.stalledMs() ?? 0) > flags.stallTimeout
        ? "some work has made no progress within --stall-timeout"
        : undefined,
    isReady: () => daemon?.isReady() ?? false,
    metrics: () => telemetry.text(isLeading()),
    webhook: {
      secret: () => secretSetting("FLEETWRIGHT_WEBHOOK_SECRET", context),
      statusBranch: flags.statusBranch,
      onPush: () => daemon?.pushed(),
    },
  });
  const unschedule = onSchedule(flags.schedule, () => daemon?.fullPassSoon());

  // A local repository that cannot be watched, perhaps as it is not there yet, is polled like a remote one.
  const onError = (error: unknown) => log.warn(`Cannot watch the repository: ${messageOf(error)}`);
  const unwatch = remote.localPath
    ? await watchBranches(remote.localPath, flags.statusBranch, { onChange: fetchSoon, onError }).catch(onError)
    : undefined;
  const polling = unwatch ? undefined : setInterval(fetchSoon, flags.interval);
  log.info({ repo: remote.address, port: server.port }, "started");
  daemon = store ? startReplica(parts, { store, identity: `${hostname()}_${randomUUID()}` }) : startDaemon(parts);

  await untilStopped(context);
  log.info("stopping");
  clearInterval(polling);
  unschedule();
  server.close();
  await Promise.all([unwatch?.(), daemon.stop(false)]);
  return EXIT.fine;
}

/** In the cluster that we run in, or else in the current context. Each list of targets has its own. */
async function leaseFor(flags: RunFlags, context: Context): Promise<LeaseStore> {
  const { openLease } = await import("../../backends/kubernetes/lease.ts");
  const shard = [flags.path, flags.reportOnly ? "report-only" : "", ...flags.target.toSorted()];
  const name = shard.some(Boolean) ? `fleetwright-${sha256(shard.join()).slice(0, 10)}` : "fleetwright";
  const inPod = Boolean(context.env.KUBERNETES_SERVICE_HOST);
  return openLease(inPod ? { files: [], inPod, context: undefined } : clusterAccess(flags, undefined, context), name);
}

/** JSON lines, or readable ones on a terminal. */
function createLogger(level: string, { redactor }: Context): Logger {
  const { stderr } = process;
  const pretty =
    stderr.isTTY && prettyFactory({ colorize: stderr.hasColors(), singleLine: true, translateTime: "SYS:HH:MM:ss" });
  function write(line: string): void {
    const record = redactJson(JSON.parse(line), redactor);
    stderr.write(pretty ? pretty({ ...record, msg: printable(record.msg) }) : `${JSON.stringify(record)}\n`);
  }
  return pino({ level, base: null }, { write });
}
