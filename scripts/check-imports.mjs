// Checks the shape of src/: the direction of imports, that pure code does no I/O, and that the core names no plug-in.
// docs/architecture.md gives the reasons.

import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { join, posix, sep } from "node:path";
import { factsOf } from "./source-facts.mjs";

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
  vendor: ["desired", "manifest", "source"],
  edit: ["desired", "manifest"],
  desired: ["manifest", "validate"],
  publish: ["source", "report"],
  reconcile: ["desired", "plan", "validate", "report"],
  controller: ["reconcile", "desired", "source", "publish", "manifest", "plan", "report"],
  views: ["report"],
  ui: ["views", "report"],
  server: ["controller", "publish", "report", "views"],
  backends: [],
  renderers: ["manifest", "renderers/helm", "renderers/kustomize"],
  providers: ["validate", "providers/shared", "providers/cluster-api", "providers/kubernetes"],
};

/** Single files that one plug-in may import from another. */
const EXCEPTIONS = {
  "providers/tanzu": ["backends/tmc/objects.ts"],
  "renderers/helm": ["validate/ajv-findings.ts"],
};

/** These must be pure, so that they can be tested with tables. So must every file that they load. */
const PURE = ["model", "plan", "providers"];

/** All that pure code may import from Node and from packages. "*" allows the whole module. */
const PURE_IMPORTS = new Map(
  Object.entries({
    "node:crypto": ["hash", "X509Certificate"],
    "node:net": ["isIP", "isIPv4", "isIPv6"],
    "node:path": ["posix"],
    "node:util": ["isDeepStrictEqual"],
    cron: ["CronTime"],
    "csv-parse/sync": ["*"],
    "fastest-levenshtein": ["*"],
    "ipaddr.js": ["*"],
    "js-yaml": ["*"],
    "semver/functions/parse.js": ["*"],
    yaml: ["*"],
  }),
);

/** All of Node's globals that pure code may use. The language's own, such as Map, need no entry. */
const PURE_GLOBALS = ["Buffer", "structuredClone", "TextDecoder", "TextEncoder", "URL", "URLSearchParams"];

/** All that code outside `cli` may read of the process. */
const PROCESS_FACTS = ["process.arch", "process.pid", "process.platform", "process.version"];

/** The core may use these words for other things, even if a plug-in has one as its name. */
const COMMON_WORDS = ["directory", "file", "git", "http", "json", "local", "memory", "ssh", "template", "text", "yaml"];
/** Matches the code before a string that stands for a plug-in, such as `backend === ` or `provider.name !== `. */
const BEFORE_PLUG_IN_NAME = /(?:backend|provider|renderer)(?:\??\.?name)?\s*(?:[!=]==|[=:]|\?\?)\s*$/i;

const topOf = (file) => file.split("/")[0];

/** The folder that the arrows speak of. Each plug-in is a part of its own. */
function partOf(file) {
  const depth = PLUG_IN_FOLDERS.includes(topOf(file)) ? 2 : 1;
  return file.split("/").slice(0, depth).join("/");
}

function mayImport(file, imported) {
  const top = topOf(file);
  const part = partOf(file);
  if (partOf(imported) === part) return true;
  if (imported.startsWith("lib/io/")) return !PURE.includes(top);
  if (topOf(imported) === "lib") return true;
  if (topOf(imported) === "model") return top !== "lib";
  if (file === `${top}/index.ts` && topOf(imported) === top) return true;
  if (top === "providers" && imported === `../schemas/${posix.basename(part)}.json`) return true;
  return ARROWS[top].includes(partOf(imported)) || (EXCEPTIONS[part] ?? []).includes(imported);
}

function filesImportedBy(source) {
  return new Set(source?.imports.flatMap(({ file }) => file ?? []));
}

function* arrowProblems(file, source) {
  const top = topOf(file);
  if (top === "cli") return;
  if (!ARROWS[top]) {
    yield `${top} is a new folder. Give it its arrows in scripts/check-imports.mjs`;
    return;
  }
  for (const imported of filesImportedBy(source)) {
    if (!mayImport(file, imported)) yield `${partOf(file)} may not import ${imported}`;
    // Only .ts files are read, so I/O or a cycle could hide in any other code.
    if (!/\.(?:tsx?|json)$/.test(imported)) yield `${imported} cannot be checked. Import a .ts or a .json file`;
  }
  if (source.imports.some((each) => !each.file && !each.module)) yield "a computed import() cannot be checked";
}

/** `globalThis` and `global` count too, because `process` can be taken from them. */
function mayRevealEnvironment(name) {
  return /^(?:process|globalThis|global)\b/.test(name) && !PROCESS_FACTS.includes(name);
}

function isProcessModule(module) {
  return module === "process" || module === "node:process";
}

function* environmentProblems(file, { imports, globals }) {
  if (topOf(file) === "cli") return;
  const modules = imports.filter(({ isTypeOnly }) => !isTypeOnly).map(({ module }) => module);
  for (const name of [...modules.filter(isProcessModule), ...globals.filter(mayRevealEnvironment)]) {
    yield `only cli may read the environment or the arguments, so this file may not use ${name}`;
  }
}

/** Maps each file that must be pure to the shortest chain of imports that leads to it from a pure folder. */
function pureFilesIn(sources) {
  const chains = new Map(
    [...sources.keys()].filter((file) => PURE.includes(topOf(file))).map((file) => [file, [file]]),
  );
  // The loop also visits the entries that it adds.
  for (const [file, chain] of chains) {
    for (const { file: imported, isTypeOnly } of sources.get(file).imports) {
      if (!isTypeOnly && sources.has(imported) && !chains.has(imported)) chains.set(imported, [...chain, imported]);
    }
  }
  return chains;
}

/** Yields what the file uses and no allow-list has. The environment is left out, as it is reported for every folder. */
function* unlistedUses({ imports, globals }) {
  for (const { module, names, isTypeOnly } of imports) {
    if (!module || isTypeOnly || isProcessModule(module)) continue;
    const allowed = PURE_IMPORTS.get(module);
    if (!allowed) {
      yield `import ${module}`;
    } else if (!allowed.includes("*")) {
      yield* names.filter((name) => !allowed.includes(name)).map((name) => `import ${name} from ${module}`);
    }
  }
  for (const name of globals) {
    if (!PURE_GLOBALS.includes(name) && !mayRevealEnvironment(name)) yield `use the global ${name}`;
  }
}

function* purityProblems(source, chain) {
  if (!chain) return;
  const route = chain.length > 1 ? ` (${chain.join(" -> ")})` : "";
  for (const use of unlistedUses(source)) {
    yield `pure code may not ${use}${route}. If that does no I/O, allow it in scripts/check-imports.mjs`;
  }
}

function* headerProblems({ text }) {
  if (!/^(?:#!.*\n)?\/\/ /.test(text)) yield "its first line must be a comment that says its job";
}

function plugInNamesIn(sources) {
  const folders = [...sources.keys()].map(partOf).filter((part) => part.includes("/") && !part.endsWith(".ts"));
  return new Set(folders.filter((part) => part !== "providers/shared").map((part) => posix.basename(part)));
}

function* namingProblems(file, { strings }, plugIns) {
  if (topOf(file) === "cli" || PLUG_IN_FOLDERS.includes(topOf(file))) return;
  for (const { value, before } of strings) {
    if (!plugIns.has(value)) continue;
    if (COMMON_WORDS.includes(value) && !BEFORE_PLUG_IN_NAME.test(before)) continue;
    yield `the core may not name the plug-in "${value}". If it means something else, add it to COMMON_WORDS`;
  }
}

/** Yields one cycle for each import that leads back to a file which is still being visited. */
function* cyclesIn(sources) {
  const finished = new Set();
  function* visit(file, trail) {
    if (trail.includes(file)) yield [...trail.slice(trail.indexOf(file)), file];
    if (trail.includes(file) || finished.has(file)) return;
    for (const imported of filesImportedBy(sources.get(file))) yield* visit(imported, [...trail, file]);
    finished.add(file);
  }
  for (const file of sources.keys()) yield* visit(file, []);
}

/** `texts` holds each file's text, by its path from the root of src/. */
export function problemsIn(texts) {
  const sources = new Map(Object.entries(texts).map(([file, text]) => [file, factsOf(file, text)]));
  const pureFiles = pureFilesIn(sources);
  const plugIns = plugInNamesIn(sources);
  const problems = [];
  for (const [file, source] of sources) {
    const own = new Set([
      ...headerProblems(source),
      ...arrowProblems(file, source),
      ...environmentProblems(file, source),
      ...purityProblems(source, pureFiles.get(file)),
      ...namingProblems(file, source, plugIns),
    ]);
    for (const problem of own) problems.push(`${file}: ${problem}`);
  }
  for (const cycle of cyclesIn(sources)) problems.push(`import cycle: ${cycle.join(" -> ")}`);
  return problems;
}

function main(root) {
  const paths = readdirSync(root, { recursive: true }).filter((path) => /\.tsx?$/.test(path));
  const texts = paths.sort().map((path) => [path.replaceAll(sep, "/"), readFileSync(join(root, path), "utf8")]);
  const problems = problemsIn(Object.fromEntries(texts));
  console.log(problems.join("\n") || `The imports of ${paths.length} files point the right way.`);
  process.exitCode = problems.length > 0 ? 1 : 0;
}

// The tests import this file, and call problemsIn themselves.
if (realpathSync(process.argv[1]) === import.meta.filename) {
  main(process.argv[2] ?? join(import.meta.dirname, "..", "src"));
}
