// Runs the command once, and adds what it called to the saved bytecode: V8 compiles a function only on its first call.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { compile, run, variantFor } from "../src/lib/io/bytecode.ts";

const main = compile(join(import.meta.dirname, "main.js"), variantFor(process.argv[2]));
process.on("exit", () => writeFileSync(main.bytecodeFile, main.script.createCachedData()));
run(main);
