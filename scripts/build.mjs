// Makes dist/: the bundled command with its source map, a validator for each bundled kind, their bytecode, and the web page.

import { isAscii } from "node:buffer";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { _ } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import { build } from "esbuild";
import { bundleOptions, importSource, root } from "./bundle.mjs";

const OWN_SCHEMAS = ["fleetwright.json", "cluster-set.json", "status.json"];
const { PROVIDERS, createAjv, validatorPath, kindsPath, OBJECT_META, compile } = await importSource(
  "providers/index.ts",
  "validate/ajv.ts",
  "validate/bundled.ts",
  "lib/io/bytecode.ts",
);

const KIND_SCHEMAS = PROVIDERS.flatMap((provider) => provider.schemas ?? []);

const dist = join(root, "dist");

// CommonJS, as Node's loader for modules alone takes longer to start than Node does.
const options = {
  ...bundleOptions,
  format: "cjs",
  define: { "import.meta.dirname": "__dirname" },
  supported: { "dynamic-import": false },
  legalComments: "external",
  lineLimit: 500,
};

async function readSchema(file) {
  return JSON.parse(await readFile(join(root, "schemas", file), "utf8"));
}

async function listKinds() {
  for (const file of KIND_SCHEMAS) {
    const { $defs } = await readSchema(file);
    const kinds = Object.entries($defs).map(([name, definition]) => [name, definition["x-fleetwright-kind"]]);
    await writeFile(join(root, kindsPath(file)), JSON.stringify(Object.fromEntries(kinds.filter(([, kind]) => kind))));
  }
}

async function validatorSources() {
  const ajv = createAjv({ source: true, formats: _`formats` });
  const wanted = OWN_SCHEMAS.map((file) => [file]);
  for (const file of [...OWN_SCHEMAS, ...KIND_SCHEMAS]) {
    const schema = await readSchema(file);
    ajv.addSchema(schema, file);
    for (const [name, definition] of Object.entries(schema.$defs ?? {})) {
      if (definition["x-fleetwright-kind"] || name === OBJECT_META) wanted.push([file, name]);
    }
  }
  return new Map(
    wanted.map(([file, name]) => {
      const code = standalone(ajv, ajv.getSchema(name ? `${file}#/$defs/${name}` : file));
      const source = `exports.create = (function (formats) { const module = {}; ${code}; return module.exports; });`;
      return [validatorPath(file, name).replace(/\.js$/, ""), source];
    }),
  );
}

async function buildValidators(sources) {
  const generated = {
    name: "generated",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^dist/ }, ({ path }) => ({ path, namespace: "generated" }));
      onLoad({ filter: /^/, namespace: "generated" }, ({ path }) => ({
        contents: sources.get(path),
        resolveDir: root,
      }));
    },
  };
  await build({
    ...options,
    minify: true,
    entryPoints: [...sources.keys()].map((path) => ({ in: path, out: path })),
    outdir: root,
    plugins: [generated],
  });
  for (const file of [...sources.keys()].map((path) => join(root, `${path}.js`))) {
    // All functions at once, where V8 would wait for their first call.
    setFlagsFromString("--no-lazy");
    const { script, bytecodeFile } = compile(file);
    setFlagsFromString("--lazy");
    await writeFile(bytecodeFile, script.createCachedData());
  }
}

/** KubeConfig imports the typed clients and a fetch library for two methods that we never call. They are a quarter of the bundle. */
const withoutTypedClients = {
  name: "without-typed-clients",
  setup({ onLoad }) {
    onLoad({ filter: /client-node.dist.gen.index\.js$|node-fetch.lib.index\.m?js$/ }, () => ({
      contents: "module.exports = {};",
    }));
  },
};

/**
 * isomorphic-git compresses through web streams, which make Node load its whole fetch library: a sixth of a short `sync`.
 * Where there are none it calls pako, so that call is sent to the same zlib directly.
 */
const withPlainZlib = {
  name: "with-plain-zlib",
  setup({ initialOptions, onResolve, onLoad }) {
    initialOptions.define = { ...initialOptions.define, CompressionStream: "undefined" };
    onResolve({ filter: /^pako$/, namespace: "file" }, ({ path, resolveDir }) => ({
      path,
      namespace: "plain-zlib",
      pluginData: resolveDir,
    }));
    onLoad({ filter: /^/, namespace: "plain-zlib" }, ({ pluginData }) => ({
      contents: 'module.exports = { ...require("pako"), deflate: require("node:zlib").deflateSync };',
      resolveDir: pluginData,
    }));
  },
};

/**
 * V8 reads pure ASCII several times faster, and esbuild leaves other characters in patterns as they are.
 * They are escaped on the way in: a change to the finished bundle would put it out of step with its source map.
 */
const withAsciiOnly = {
  name: "with-ascii-only",
  setup({ onLoad }) {
    const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
    onLoad({ filter: /\.[cm]?[jt]s$/, namespace: "file" }, ({ path }) => {
      const bytes = readFileSync(path);
      if (isAscii(bytes)) return undefined;
      const contents = bytes.toString().replace(/[\u0080-\uffff]/g, escaped);
      return { contents, loader: path.endsWith(".ts") ? "ts" : "js" };
    });
  },
};

async function buildCommand() {
  // Names are not shortened, so that a stack shows them.
  const readable = { ...options, outdir: dist, minifyWhitespace: true, minifySyntax: true };
  await build({
    ...readable,
    entryPoints: { main: "src/cli/main.ts" },
    sourcemap: "linked",
    sourcesContent: false,
    plugins: [withoutTypedClients, withPlainZlib, withAsciiOnly],
  });
  await build({ ...readable, entryPoints: { cli: "src/cli/launch.ts", rehearse: "scripts/rehearse.mjs" } });
  await writeFile(join(dist, "package.json"), '{ "type": "commonjs" }\n');
}

async function buildPage() {
  const outdir = join(dist, "ui");
  await build({
    absWorkingDir: root,
    bundle: true,
    minify: true,
    target: "es2022",
    tsconfigRaw: { compilerOptions: { jsx: "react-jsx", jsxImportSource: "preact", verbatimModuleSyntax: true } },
    entryPoints: [
      { in: "src/ui/main.tsx", out: "app" },
      { in: "src/ui/style.css", out: "app" },
    ],
    outdir,
  });
  for (const name of ["index.html", "icon.svg"]) await cp(join(root, "src", "ui", name), join(outdir, name));
  await cp(join(root, "node_modules", "preact", "LICENSE"), join(outdir, "preact.LICENSE"));
}

/** Runs the commands on a copy of example-repo/. Each run adds the functions that it called to the bytecode. */
async function rehearseCommands() {
  const home = await mkdtemp(join(tmpdir(), "fleetwright-build-"));
  // Neither the builder's git settings nor their FLEETWRIGHT_ variables may reach these runs.
  const call = { cwd: home, env: { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1" } };
  const rehearse = (...args) => execFileSync(process.execPath, [join(dist, "rehearse.js"), ...args], call);
  const identity = ["-c", "user.name=Build", "-c", "user.email=build@example.com"];
  const git = (...args) => execFileSync("git", ["-C", "fleet", ...identity, ...args], call);
  try {
    await cp(join(root, "example-repo"), join(home, "fleet"), { recursive: true });
    rehearse("validate", "--no-cache", "fleet");
    if (spawnSync("git", ["--version"], call).status !== 0) {
      console.warn("git is not installed, so no bytecode is saved for the commands that need it. They start slower.");
      return;
    }
    git("init", "--quiet");
    git("add", "--all");
    git("commit", "--quiet", "--message", "Describe the fleet");
    const sync = ["sync", "--repo", "fleet", "--directory", "live"];
    rehearse(...sync);
    // A second sync also reads what the first has stored, and deletes.
    git("rm", "--quiet", "common/image-server.yaml");
    git("commit", "--quiet", "--message", "Remove an object");
    rehearse(...sync);
  } finally {
    await rm(home, { recursive: true, force: true });
    await rm(join(dist, "rehearse.js"));
  }
}

await rm(dist, { recursive: true, force: true });
await Promise.all([buildCommand(), buildPage(), validatorSources().then(buildValidators)]);
await listKinds();
await rehearseCommands();
