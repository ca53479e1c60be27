// What the scripts share for bundling src/ with esbuild.

import { rm } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

export const root = join(import.meta.dirname, "..");

export const bundleOptions = { absWorkingDir: root, bundle: true, platform: "node", target: "node20.19" };

/** Imports the exports of source files, which Node 20 cannot run as they are. */
export async function importSource(...files) {
  const outfile = join(root, "node_modules", ".cache", `source-${process.pid}.mjs`);
  const contents = files.map((file) => `export * from "./src/${file}";`).join("\n");
  await build({
    ...bundleOptions,
    format: "esm",
    packages: "external",
    stdin: { contents, resolveDir: root },
    outfile,
  });
  try {
    return await import(pathToFileURL(outfile));
  } finally {
    await rm(outfile);
  }
}
