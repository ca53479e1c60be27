// Times commands, and prints their medians side by side.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { CLI } from "../test/support/cli.ts";
import { scratch } from "../test/support/programs.ts";
import { GIT_ENV } from "../test/support/repo.ts";

export const RUNS = Number(process.env.BENCH_RUNS ?? 5);

const REPORT_MEMORY =
  'data:text/javascript,process.on("exit",()=>console.error("maxRSS",process.resourceUsage().maxRSS))';

const env = { ...GIT_ENV, HOME: scratch() };

export const ours = (...args) => [process.execPath, CLI, ...args];
export const oursWithMemory = (...args) => [process.execPath, "--import", REPORT_MEMORY, CLI, ...args];

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** A command that fails has not done the work, so it gives no figure. */
export async function timed([program, ...args], expectedCode = 0) {
  const started = performance.now();
  const child = spawn(program, args, { env, stdio: ["ignore", "pipe", "pipe"] });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  if (code !== expectedCode)
    throw new Error(`${program} ${args.join(" ")} ended with ${code}:\n${(stdout + stderr).slice(-2000)}`);
  return { seconds: (performance.now() - started) / 1000, megabytes: /maxRSS (\d+)/.exec(stderr)?.[1] / 1024 };
}

/** Runs the contenders in turn, and prints each one's median and its ratio to the first. A function makes its command anew. */
export async function compare(work, contenders, runs = RUNS) {
  const results = Object.keys(contenders).map(() => []);
  for (let run = 0; run < runs; run++)
    for (const [index, command] of Object.values(contenders).entries())
      results[index].push(await timed(typeof command === "function" ? await command() : command));
  const middle = (index, figure) => median(results[index].map((result) => result[figure]));
  const shown = (index, figure, unit, digits) =>
    `${middle(index, figure).toFixed(digits)} ${unit} (${(middle(index, figure) / middle(0, figure)).toFixed(2)}x)`;
  console.log(`${work}, median of ${runs}`);
  for (const [index, name] of Object.keys(contenders).entries()) {
    const memory = middle(index, "megabytes") ? shown(index, "megabytes", "MB", 0) : "";
    console.log(`  ${name.padEnd(32)} ${shown(index, "seconds", "s", 3)}  ${memory}`);
  }
}
