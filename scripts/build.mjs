// Makes dist/: the bundled command, and one compiled validator for each bundled kind.
import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { _ } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import { build } from "esbuild";
import { bundleOptions, importSource, root } from "./bundle.mjs";

const { PROVIDERS, createAjv, validatorPath, OBJECT_META } = await importSource(
  "providers/index.ts",
  "validate/ajv.ts",
  "validate/bundled.ts",
);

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
      const source = `exports.default = (formats) => { const module = {}; ${code}; return module.exports; };`;
      return [validatorPath(file, name).replace(/\.cjs$/, ""), source];
    }),
  );
}

function buildValidators(sources) {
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
  return build({
    ...bundleOptions,
    banner: {},
    format: "cjs",
    minify: true,
    entryPoints: [...sources.keys()].map((path) => ({ in: path, out: path })),
    outdir: root,
    outExtension: { ".js": ".cjs" },
    plugins: [generated],
  });
}

await rm(join(root, "dist"), { recursive: true, force: true });
await Promise.all([
  // Split, so that `validate` loads neither git nor the Kubernetes client.
  build({
    ...bundleOptions,
    entryPoints: { cli: "src/cli/main.ts" },
    outdir: "dist",
    splitting: true,
    minifyWhitespace: true,
    minifySyntax: true,
  }),
  validatorSources().then(buildValidators),
]);
