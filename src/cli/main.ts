// The program's start: builds the context from the process, runs the command, and sets the exit code.

import { setMaxListeners } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isatty } from "node:tty";
import { CommanderError } from "commander";
import { codeOf, messageOf, OperationalError } from "../lib/errors.ts";
import { SYSTEM_CLOCK } from "../lib/io/system-clock.ts";
import { createRedactor } from "../report/redact.ts";
import { createPaint, printable, withoutCiCommands } from "../report/terminal.ts";
import { type Context, EXIT } from "./context.ts";
import { createProgram } from "./program.ts";

// Node takes bundled libraries for our own code, and its warnings about them would break the JSON log.
process.noDeprecation ||= true;

const { env, stdout, stderr } = process;
const stopping = new AbortController();
setMaxListeners(0, stopping.signal);
// Each handler runs only once, so that a second signal ends the process at once.
for (const signal of ["SIGINT", "SIGTERM"])
  process.once(signal, () => stopping.abort(new OperationalError("Interrupted.")));
// A reader such as `head` may leave early.
stdout.on("error", (error) => {
  if (codeOf(error) !== "EPIPE") fail(error);
});

const packageRoot = join(import.meta.dirname, "..");
const context: Context = {
  env,
  packageRoot,
  version: JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8")).version,
  paint: createPaint(stdout.isTTY === true && stdout.hasColors()),
  redactor: createRedactor(),
  clock: SYSTEM_CLOCK,
  isDebug: /^(?:true|1)$/i.test(env.FLEETWRIGHT_DEBUG ?? ""),
  isInteractive: isatty(0) && stderr.isTTY === true,
  print: (lines) => stdout.write(withoutCiCommands(asText(lines))),
  printCiCommands: (lines) => stdout.write(asText(lines)),
  complain: (message) =>
    stderr.write(withoutCiCommands(`fleetwright: ${printable(context.redactor.redact(message))}\n`)),
  signal: stopping.signal,
};

function asText(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}

function fail(error: unknown): void {
  const cause = stopping.signal.aborted ? stopping.signal.reason : error;
  process.exitCode = EXIT.couldNotRun;
  if (cause instanceof OperationalError) {
    context.complain(cause.message);
    return;
  }
  context.complain(`Internal error, please report it: ${messageOf(cause)}`);
  if (!context.isDebug) {
    context.complain("Run it again with FLEETWRIGHT_DEBUG=1 to see where it happened.");
  } else if (cause instanceof Error) {
    for (const line of cause.stack?.split("\n") ?? []) context.complain(line);
  }
}

function setExitCode(code: number): void {
  process.exitCode = code;
}

async function main(): Promise<void> {
  try {
    await createProgram(context, setExitCode).parseAsync();
  } catch (error) {
    // Commander has printed its own message, and also throws after --help and --version.
    if (error instanceof CommanderError) setExitCode(error.exitCode === 0 ? EXIT.fine : EXIT.couldNotRun);
    else fail(error);
  }
  // We exit once the output is flushed. A kubeconfig's exec plugin that hangs would keep the process alive for ever.
  stdout.write("", () => stderr.write("", () => process.exit()));
}

void main();
