import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { Script } from "node:vm";

// Compiling is most of a short run, and Node 20 has no compile cache. So the build saves V8's bytecode beside each file.

/** It fits only the Node that made it, and V8 does not check the platform. */
export function bytecodePath(file: string): string {
  return `${file}.${process.version}-${process.platform}-${process.arch}.bytecode`;
}

export function compile(file: string): Script {
  const source = `(function (module, exports, require, __dirname) {${readFileSync(file, "utf8")}\n})`;
  const cachedData = existsSync(bytecodePath(file)) ? readFileSync(bytecodePath(file)) : undefined;
  return new Script(source, { filename: file, cachedData });
}

/** Runs a CommonJS file of the build, and returns its exports. */
export function runBuilt(file: string, script = compile(file)): unknown {
  const module = { exports: {} };
  script.runInThisContext()(module, module.exports, createRequire(file), dirname(file));
  return module.exports;
}
