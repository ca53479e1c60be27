#!/usr/bin/env node
// The entry point: starts the bundle from its saved bytecode, or with its source map when stacks are wanted.

import { createRequire } from "node:module";
import { join } from "node:path";
import { compile, optimizeLater, run, variantFor } from "../lib/io/bytecode.ts";

/** Flags are not parsed yet, so this looks for the same requests as the command does. */
function wantsStacks(args: readonly string[], env: NodeJS.ProcessEnv): boolean {
  if (/^(?:1|true)$/i.test(env.FLEETWRIGHT_DEBUG ?? "")) return true;
  if (env.FLEETWRIGHT_LOG_LEVEL === "debug") return true;
  return args.some(
    (arg, index) => arg === "--log-level=debug" || (arg === "--log-level" && args[index + 1] === "debug"),
  );
}

const main = join(import.meta.dirname, "main.js");
const args = process.argv.slice(2);

if (wantsStacks(args, process.env)) {
  // Node reads the source map only of a file that its own loader has loaded.
  process.setSourceMapsEnabled(true);
  createRequire(main)(main);
} else {
  optimizeLater();
  run(compile(main, variantFor(args[0])));
}
