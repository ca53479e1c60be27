import { CronJob, validateCronExpression } from "cron";
import { type Logger, pino } from "pino";
import { prettyFactory } from "pino-pretty";
import { Fault, messageOf } from "../model/fault.ts";
import { quote } from "../model/wording.ts";
import { type Daemon, startDaemon } from "../reconcile/daemon.ts";
import { redactJson } from "../report/redact.ts";
import { printable } from "../report/terminal.ts";
import { serve } from "../server/routes.ts";
import { watchBranches } from "../source/watch.ts";
import { type Context, EXIT, type ExitCode, untilStopped } from "./context.ts";
import type { ReconcileFlags } from "./flags.ts";
import { wireReconciler } from "./wire-git.ts";

export interface RunFlags extends ReconcileFlags {
  interval: number;
  schedule: string;
  listen: { host: string; port: number };
  logLevel: string;
}

export async function run(flags: RunFlags, context: Context): Promise<ExitCode> {
  if (!validateCronExpression(flags.schedule).valid) {
    throw new Fault(`--schedule ${quote(flags.schedule)} is not a cron expression, such as "*/10 * * * *".`);
  }
  const log = createLogger(flags.logLevel, context);
  const { remote, ...parts } = await wireReconciler(flags, context);
  let daemon: Daemon | undefined;
  const fetchSoon = () => daemon?.fetchSoon();
  const server = await serve(flags.listen, () => daemon?.isReady() ?? false);
  const schedule = CronJob.from({ cronTime: flags.schedule, onTick: () => daemon?.fullPassSoon(), start: true });

  // A local repository that cannot be watched, perhaps as it is not there yet, is polled like a remote one.
  const onError = (error: unknown) => log.warn(`Cannot watch the repository: ${messageOf(error)}`);
  const unwatch = remote.localPath
    ? await watchBranches(remote.localPath, flags.statusBranch, { onChange: fetchSoon, onError }).catch(onError)
    : undefined;
  const polling = unwatch ? undefined : setInterval(fetchSoon, flags.interval);
  log.info({ repo: remote.address, port: server.port }, "started");
  daemon = startDaemon({ ...parts, log });

  await untilStopped(context);
  log.info("stopping");
  clearInterval(polling);
  server.close();
  await Promise.all([schedule.stop(), unwatch?.(), daemon.stop()]);
  return EXIT.fine;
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
