import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { Script } from "node:vm";

// Compiling is most of a short run, and Node 20 has no compile cache. So the build saves V8's bytecode beside each file.

export function bytecodePath(file: string): string {
  return `${file}.bytecode`;
}

/** V8 passes over bytecode that another version of it made, and compiles as usual. */
export function compile(file: string, cachedData?: Buffer): Script {
  const source = `(function (module, exports, require, __dirname) {${readFileSync(file, "utf8")}\n})`;
  return new Script(source, { filename: file, cachedData });
}

/** Runs a CommonJS file of the build, and returns its exports. */
export function runBuilt(file: string, script = compile(file, readFileSync(bytecodePath(file)))): unknown {
  const module = { exports: {} };
  script.runInThisContext()(module, module.exports, createRequire(file), dirname(file));
  return module.exports;
}
