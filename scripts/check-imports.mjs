// Checks the shape of src/: the direction of imports, that there is no cycle, and that the core names no plug-in.
// docs/architecture.md gives the reasons.

import { readdirSync, readFileSync } from "node:fs";
import { join, posix, sep } from "node:path";

/** Each folder in one of these is a plug-in. Its `index.ts` lists them. */
const PLUG_IN_FOLDERS = ["providers", "renderers", "backends"];

/** What each folder may import, beside itself, `model` and `lib`. `cli` wires the parts, and may import any. */
const ARROWS = {
  lib: [],
  model: [],
  source: [],
  manifest: [],
  validate: [],
  plan: [],
  report: [],
  preflight: [],
  desired: ["manifest", "validate"],
  publish: ["source", "report"],
  reconcile: ["desired", "plan", "validate", "report"],
  controller: ["reconcile", "desired", "source", "publish", "manifest", "plan", "report"],
  server: ["controller", "report"],
  backends: [],
  renderers: ["manifest"],
  providers: ["validate", "providers/shared", "providers/cluster-api", "providers/kubernetes"],
};

/** Single files that one plug-in may import from another. */
const EXCEPTIONS = { "providers/tanzu": ["backends/tmc/objects.ts"] };

/** These must be pure, so that they can be tested with tables. */
const PURE = ["model", "plan", "providers"];
const NODE_IO = /^node:(?:fs|child_process|https?|tls|dns|timers)\b/;

const topOf = (file) => file.split("/")[0];

/** The folder that the arrows speak of. Each plug-in is a part of its own. */
function partOf(file) {
  const depth = PLUG_IN_FOLDERS.includes(topOf(file)) ? 2 : 1;
  return file.split("/").slice(0, depth).join("/");
}

/** Static, dynamic and type-only imports alike. A relative one is given from the root of src/. */
function importsOf(file, text) {
  const specifiers = [...text.matchAll(/(?:\bfrom |\bimport ?\(?)"([^"]+)"/g)].map(([, specifier]) => specifier);
  return {
    files: specifiers.filter((each) => each.startsWith(".")).map((each) => posix.join(posix.dirname(file), each)),
    packages: specifiers.filter((each) => !each.startsWith(".")),
  };
}

function mayImport(file, imported) {
  const top = topOf(file);
  const part = partOf(file);
  if (top === "cli" || partOf(imported) === part) return true;
  if (imported.startsWith("lib/io/")) return !PURE.includes(top);
  if (topOf(imported) === "lib") return true;
  if (topOf(imported) === "model") return top !== "lib";
  if (file === `${top}/index.ts` && topOf(imported) === top) return true;
  if (top === "providers" && imported === `../schemas/${posix.basename(part)}.json`) return true;
  return ARROWS[top].includes(partOf(imported)) || (EXCEPTIONS[part] ?? []).includes(imported);
}

function* importProblems(file, { files, packages }) {
  const top = topOf(file);
  if (top !== "cli" && !ARROWS[top]) {
    yield `${top} is a new folder. Give it its arrows in scripts/check-imports.mjs`;
    return;
  }
  for (const imported of files) {
    if (!mayImport(file, imported)) yield `${partOf(file)} may not import ${imported}`;
  }
  if (!PURE.includes(top)) return;
  for (const name of packages.filter((each) => NODE_IO.test(each))) yield `${top} may not import ${name}`;
}

function* textProblems(file, { text }, plugIns) {
  const top = topOf(file);
  if (top !== "providers" && !/^(?:#!.*\n)?\/\/ /.test(text))
    yield "its first line must be a comment that says its job";
  if (top === "cli") return;
  if (/\bprocess\.(?:env|argv)\b/.test(text)) yield "only cli may read the environment or the arguments";
  if (PLUG_IN_FOLDERS.includes(top)) return;
  for (const name of plugIns) {
    if (text.includes(`"${name}"`)) yield `the core may not name the plug-in "${name}"`;
  }
}

/** Yields one cycle for each import that leads back to a file which is still being visited. */
function* cyclesIn(sources) {
  const finished = new Set();
  function* visit(file, trail) {
    if (trail.includes(file)) yield [...trail.slice(trail.indexOf(file)), file];
    if (trail.includes(file) || finished.has(file)) return;
    for (const imported of new Set(sources.get(file)?.files)) yield* visit(imported, [...trail, file]);
    finished.add(file);
  }
  for (const file of sources.keys()) yield* visit(file, []);
}

const root = process.argv[2] ?? join(import.meta.dirname, "..", "src");
const sources = new Map();
for (const path of readdirSync(root, { recursive: true }).sort()) {
  if (!path.endsWith(".ts")) continue;
  const file = path.replaceAll(sep, "/");
  const text = readFileSync(join(root, path), "utf8");
  sources.set(file, { text, ...importsOf(file, text) });
}

const plugInParts = [...sources.keys()].map(partOf).filter((part) => part.includes("/") && !part.endsWith(".ts"));
const plugIns = new Set(plugInParts.map((part) => posix.basename(part)));
const problems = [];
for (const [file, source] of sources) {
  for (const problem of [...importProblems(file, source), ...textProblems(file, source, plugIns)])
    problems.push(`${file}: ${problem}`);
}
for (const cycle of cyclesIn(sources)) problems.push(`import cycle: ${cycle.join(" -> ")}`);

console.log(problems.join("\n") || `The imports of ${sources.size} files point the right way.`);
process.exitCode = problems.length > 0 ? 1 : 0;
