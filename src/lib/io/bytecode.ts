// Runs files of the build from saved bytecode. Compiling is most of a short run, and Node 20 has no compile cache.

import { isAscii } from "node:buffer";
import { hash } from "node:crypto";
import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";

export interface BuiltScript {
  file: string;
  script: Script;
  /** Where the bytecode of exactly this code is saved, if it has been. */
  bytecodeFile: string;
}

const FUNCTION_START = "(function (module, exports, require, __dirname) {";
const FUNCTION_END = "\n})";

/** How much bytecode a function runs before V8 thinks of optimizing it. */
const DEFAULT_BUDGET = "--interrupt-budget=67584";
const RAISED_BUDGET = "--interrupt-budget=1000000";

let isBudgetRaised = false;

/**
 * Has V8 optimize only the functions that stay busy. By default it optimizes hundreds that are about to be done with,
 * which takes up to a third of the processor time of a `sync`.
 */
export function optimizeLater(): void {
  // Later versions have other flags for this, and print an error for one that they do not know.
  if (!process.version.startsWith("v20.")) return;
  isBudgetRaised = true;
  setFlagsFromString(RAISED_BUDGET);
}

/** V8 refuses bytecode that was saved under other flags. That goes for ours, and for that of Node's own modules. */
function withDefaultFlags<Result>(load: () => Result): Result {
  if (!isBudgetRaised) return load();
  setFlagsFromString(DEFAULT_BUDGET);
  try {
    return load();
  } finally {
    setFlagsFromString(RAISED_BUDGET);
  }
}

/**
 * V8 takes bytecode for any source of the same length, and does not check the platform.
 * So the name holds both the platform and a digest of the code: edited code finds no bytecode, and is compiled.
 */
function bytecodeFileOf(file: string, code: Buffer, variant: string): string {
  const digest = hash("sha256", code).slice(0, 16);
  return `${file}.${variant}.${digest}.${process.version}-${process.platform}-${process.arch}.bytecode`;
}

/**
 * Loading bytecode costs time too, for functions that are never called as for any other.
 * So the commands that reconcile have a variant of their own, and `validate` does not pay for what they need.
 */
export function variantFor(command: string | undefined): string {
  return ["sync", "run", "diff", "plan", "comment", "status"].includes(command ?? "") ? "reconcile" : "default";
}

/** Reads a file straight into the function around it. To join them afterwards would copy megabytes once more. */
function readAsFunction(file: string): Buffer {
  const descriptor = openSync(file, "r");
  try {
    const { size } = fstatSync(descriptor);
    const code = Buffer.alloc(FUNCTION_START.length + size + FUNCTION_END.length);
    code.write(FUNCTION_START);
    readSync(descriptor, code, FUNCTION_START.length, size, 0);
    code.write(FUNCTION_END, FUNCTION_START.length + size);
    return code;
  } finally {
    closeSync(descriptor);
  }
}

/** Compiles a CommonJS file, or takes its saved bytecode. */
export function compile(file: string, variant = "default"): BuiltScript {
  const code = readAsFunction(file);
  const bytecodeFile = bytecodeFileOf(file, code, variant);
  const cachedData = existsSync(bytecodeFile) ? readFileSync(bytecodeFile) : undefined;
  // Node keeps a long Latin-1 text outside the heap, where it brings on no collection.
  const source = code.toString(isAscii(code) ? "latin1" : "utf8");
  return { file, bytecodeFile, script: withDefaultFlags(() => new Script(source, { filename: file, cachedData })) };
}

/** Runs a compiled file, and returns its exports. */
export function run({ file, script }: BuiltScript): unknown {
  const module = { exports: {} };
  const require = createRequire(file);
  const requireWithBytecode = Object.assign((name: string) => withDefaultFlags(() => require(name)), require);
  script.runInThisContext()(module, module.exports, requireWithBytecode, dirname(file));
  return module.exports;
}

/** Runs a CommonJS file of the build, and returns its exports. */
export function runBuilt(file: string): unknown {
  return run(compile(file));
}
