// Runs the command once, and saves its bytecode: V8 compiles a function only when it is first called.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { bytecodePath, compile, runBuilt } from "../src/lib/io/bytecode.ts";

const file = join(import.meta.dirname, "main.js");
const script = compile(file);
process.on("exit", () => writeFileSync(bytecodePath(file), script.createCachedData()));
runBuilt(file, script);
