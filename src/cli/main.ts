import { setMaxListeners } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CommanderError } from "commander";
import { codeOf, messageOf, OperationalError } from "../lib/errors.ts";
import { createRedactor } from "../report/redact.ts";
import { createPaint, printable } from "../report/terminal.ts";
import { type Context, EXIT } from "./context.ts";
import { createProgram } from "./program.ts";

// Node takes bundled libraries for our own code, and its warnings about them would break the JSON log.
process.noDeprecation ||= true;

const { env, stdout, stderr } = process;
const stopping = new AbortController();
setMaxListeners(0, stopping.signal);
// Only once, so that a second signal ends the process at once.
for (const signal of ["SIGINT", "SIGTERM"])
  process.once(signal, () => stopping.abort(new OperationalError("Interrupted.")));
// A reader such as `head` may leave early.
stdout.on("error", (error) => codeOf(error) === "EPIPE" || fail(error));

const packageRoot = join(import.meta.dirname, "..");
const context: Context = {
  env,
  packageRoot,
  version: JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8")).version,
  paint: createPaint(stdout.isTTY === true && stdout.hasColors()),
  redactor: createRedactor(),
  print: (lines) => stdout.write(lines.map((line) => `${line}\n`).join("")),
  complain: (message) => stderr.write(`fleetwright: ${printable(context.redactor.redact(message))}\n`),
  signal: stopping.signal,
};

function fail(error: unknown): void {
  const cause = stopping.signal.aborted ? stopping.signal.reason : error;
  context.complain(
    cause instanceof OperationalError ? cause.message : `Internal error, please report it: ${messageOf(cause)}`,
  );
  process.exitCode = EXIT.couldNotRun;
}

function setExitCode(code: number): void {
  process.exitCode = code;
}

void createProgram(context, setExitCode)
  .parseAsync()
  .catch((error) =>
    error instanceof CommanderError ? setExitCode(error.exitCode === 0 ? EXIT.fine : EXIT.couldNotRun) : fail(error),
  )
  // An exec plugin that hangs would keep the process alive for ever.
  .then(() => stdout.write("", () => stderr.write("", () => process.exit())));
