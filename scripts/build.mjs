// Makes dist/: the bundled command, one compiled validator for each bundled kind, and the bytecode of both.

import { execFileSync } from "node:child_process";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { _ } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import { build } from "esbuild";
import { bundleOptions, importSource, root } from "./bundle.mjs";

const { PROVIDERS, createAjv, validatorPath, OBJECT_META, compile, bytecodePath } = await importSource(
  "providers/index.ts",
  "validate/ajv.ts",
  "validate/bundled.ts",
  "lib/io/bytecode.ts",
);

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

async function validatorSources() {
  const ajv = createAjv({ source: true, formats: _`formats` });
  const wanted = [["fleetwright.json"]];
  for (const file of ["fleetwright.json", ...PROVIDERS.flatMap((provider) => provider.schemas ?? [])]) {
    const schema = JSON.parse(await readFile(join(root, "schemas", file), "utf8"));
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
    const script = compile(file);
    setFlagsFromString("--lazy");
    await writeFile(bytecodePath(file), script.createCachedData());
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

async function buildCommand() {
  await build({
    ...options,
    entryPoints: { cli: "src/cli/launch.ts", main: "src/cli/main.ts", rehearse: "scripts/rehearse.mjs" },
    outdir: dist,
    minifyWhitespace: true,
    minifySyntax: true,
    plugins: [withoutTypedClients],
  });
  await writeFile(join(dist, "package.json"), '{ "type": "commonjs" }\n');
  // esbuild leaves a few characters in patterns as they are, and V8 reads pure ASCII several times faster.
  const main = join(dist, "main.js");
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  await writeFile(main, (await readFile(main, "utf8")).replace(/[\u0080-\uffff]/g, escaped));
}

await rm(dist, { recursive: true, force: true });
await Promise.all([buildCommand(), validatorSources().then(buildValidators)]);
execFileSync(process.execPath, ["dist/rehearse.js", "validate", "--no-cache", "example-repo"], { cwd: root });
await rm(join(dist, "rehearse.js"));
