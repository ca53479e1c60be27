import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { test } from "vitest";
import which from "which";
import { ROOT, scratch } from "../test/support/programs.ts";
import { createRepo, writeFiles } from "../test/support/repo.ts";
import { cloudClusters, sites } from "./fleets.ts";
import { compare, ours, oursWithMemory, RUNS } from "./measure.ts";

/** Our own schemas, laid out for kubeconform: it checks the same fields, and downloads nothing. */
function schemaLocation() {
  const files = readdirSync(join(ROOT, "schemas")).flatMap((file) => {
    const path = join(ROOT, "schemas", file);
    return Object.entries(JSON.parse(readFileSync(path, "utf8")).$defs ?? {}).flatMap(
      ([name, { "x-fleetwright-kind": type }]) => {
        const schema = JSON.stringify({ $ref: `${pathToFileURL(path)}#/$defs/${name}` });
        return type ? [[`${type.apiVersion.replace(/^v1$/, "v1/v1")}/${type.kind.toLowerCase()}.json`, schema]] : [];
      },
    );
  });
  return join(
    writeFiles(scratch(), Object.fromEntries(files)),
    "{{.Group}}/{{.ResourceAPIVersion}}/{{.ResourceKind}}.json",
  );
}

test("validate", async () => {
  const folder = writeFiles(scratch(), cloudClusters(1250));
  const kubeconform = which.sync("kubeconform", { nothrow: true });
  await compare("10,000 objects in 5,000 files", {
    ...(kubeconform && {
      "kubeconform -strict": [kubeconform, "-strict", "-schema-location", schemaLocation(), folder],
    }),
    "validate --no-cache": ours("validate", "--no-cache", folder),
  });
});

test("start", async () => {
  const contenders = {
    "node -e 0": [process.execPath, "-e", "0"],
    validate: ours("validate", join(ROOT, "example-repo")),
  };
  await compare("example-repo", contenders, RUNS * 3);
});

test.each([
  ["100,000 objects", (share) => cloudClusters(12_500 * share)],
  ["2,000 sites", (share) => sites(2000 * share)],
  ["a pool of 5,000 servers", (share) => sites(1, 5000 * share)],
])("growth to %s", async (size, files) => {
  const [tenth, whole] = [0.1, 1].map((share) => createRepo(files(share)).work);
  for (const args of [["validate"], ["plan", "--base", "HEAD"]])
    await compare(`${args[0]}, ${size}`, {
      "a tenth": oursWithMemory(...args, tenth),
      all: oursWithMemory(...args, whole),
    });
});
