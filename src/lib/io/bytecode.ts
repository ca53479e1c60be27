// Runs files of the build from saved bytecode. Compiling is most of a short run, and Node 20 has no compile cache.

import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { Script } from "node:vm";

export interface BuiltScript {
  file: string;
  script: Script;
  /** Where the bytecode of exactly this code is saved, if it has been. */
  bytecodeFile: string;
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

/** Compiles a CommonJS file, or takes its saved bytecode. */
export function compile(file: string, variant = "default"): BuiltScript {
  const code = readFileSync(file);
  const bytecodeFile = bytecodeFileOf(file, code, variant);
  const cachedData = existsSync(bytecodeFile) ? readFileSync(bytecodeFile) : undefined;
  const source = `(function (module, exports, require, __dirname) {${code.toString()}\n})`;
  return { file, bytecodeFile, script: new Script(source, { filename: file, cachedData }) };
}

/** Runs a compiled file, and returns its exports. */
export function run({ file, script }: BuiltScript): unknown {
  const module = { exports: {} };
  script.runInThisContext()(module, module.exports, createRequire(file), dirname(file));
  return module.exports;
}

/** Runs a CommonJS file of the build, and returns its exports. */
export function runBuilt(file: string): unknown {
  return run(compile(file));
}
