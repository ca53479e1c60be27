// Tells whether dist/ is what the last build made from today's files. npm builds twice for one install from a git URL.

import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./bundle.mjs";

const STAMP = join(root, "node_modules", ".cache", "build-stamp");
const INPUTS = ["src", "scripts", "schemas", "example-repo", "package.json", "package-lock.json", "tsconfig.json"];

function filesIn(path) {
  const stats = statSync(join(root, path), { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats ? [path] : [];
  const names = readdirSync(join(root, path)).sort();
  return names.flatMap((name) => filesIn(join(path, name)));
}

function digestOf(paths) {
  const digest = createHash("sha256");
  for (const file of paths.flatMap(filesIn)) digest.update(`\0${file}\0`).update(readFileSync(join(root, file)));
  return digest.digest("hex");
}

// Taken before the build, so that a file which is saved meanwhile is built the next time. Bytecode fits only one Node.
const inputs = `${process.version} ${process.platform} ${process.arch} ${digestOf(INPUTS)}`;
const stamp = () => `${inputs} ${digestOf(["dist"])}\n`;

export function isBuilt() {
  return existsSync(STAMP) && readFileSync(STAMP, "utf8") === stamp();
}

export function markAsBuilt() {
  writeFileSync(STAMP, stamp());
}
