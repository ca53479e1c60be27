// Measures validate and plan, which need files only.

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import which from "which";
import { PROVIDERS } from "../src/providers/index.ts";
import { openBundledSchemas } from "../src/validate/bundled.ts";
import { bootstrap, kustomization } from "../test/support/entry-points.ts";
import { configMap, deployment } from "../test/support/objects.ts";
import { OVER_LIMITS } from "../test/support/over-limits.ts";
import { programs, ROOT, scratch } from "../test/support/programs.ts";
import { createRepo, writeFiles } from "../test/support/repo.ts";
import { cloudClusters, setAndWrittenOut, sites } from "./fleets.ts";
import { compare, median, ours, oursWithMemory, RUNS, timed } from "./measure.ts";

/** Our own schemas, one self-contained file for each kind: kubeconform checks the same fields, and downloads nothing. */
function schemaLocation(files) {
  const used = new Set(JSON.stringify(files).match(/(?<=kind"?: ?"?)\w+/g));
  const { kinds } = openBundledSchemas(
    ROOT,
    PROVIDERS.flatMap(({ schemas }) => schemas ?? []),
  );
  const schemas = kinds
    .filter(({ kind }) => used.has(kind))
    .map(({ apiVersion, kind, compiled }) => [
      `${apiVersion.replace(/^v1$/, "v1/v1")}/${kind.toLowerCase()}.json`,
      JSON.stringify(compiled().schema),
    ]);
  return join(
    writeFiles(scratch(), Object.fromEntries(schemas)),
    "{{.Group}}/{{.ResourceAPIVersion}}/{{.ResourceKind}}.json",
  );
}

async function warmed(command) {
  await timed(command);
  return command;
}

test("validate", async () => {
  const files = cloudClusters(1250);
  const folder = writeFiles(scratch(), files);
  const kubeconform = which.sync("kubeconform", { nothrow: true });
  await compare("10,000 objects in 5,000 files", {
    ...(kubeconform && {
      "kubeconform -strict": [kubeconform, "-strict", "-schema-location", schemaLocation(files), folder],
    }),
    "validate --no-cache": ours("validate", "--no-cache", folder),
    "validate, warm cache": await warmed(ours("validate", folder)),
  });
});

test("one edit", async () => {
  const files = cloudClusters(1250);
  const { work } = createRepo(files);
  const path = "team-7/workers.yaml";
  writeFiles(work, { [path]: files[path].replace("replicas: 2", "replicas: 3") });
  const cached = await warmed(ours("validate", work));
  await compare("One changed file among 10,000 objects", {
    "validate --no-cache": ours("validate", "--no-cache", work),
    "validate, after the edit": () => {
      appendFileSync(join(work, path), "# Edited.\n");
      return cached;
    },
    plan: ours("plan", "--base", "HEAD", work),
  });
});

test.runIf(programs.flux)("following", async () => {
  const names = Array.from({ length: 80 }, (_, index) => `app-${index}`);
  const filesOf = (name) => [
    [
      `site/${name}.yaml`,
      kustomization(name, `./apps/${name}`, { targetNamespace: name, postBuild: { substitute: { APP: name } } }),
    ],
    [`apps/${name}/kustomization.yaml`, { resources: ["../../base", "own.yaml"] }],
    [`apps/${name}/own.yaml`, ["a", "b", "c"].map((each) => configMap(each, undefined, { app: "${APP}" }))],
  ];
  const base = {
    "base/kustomization.yaml": { resources: ["web.yaml"] },
    "base/web.yaml": ["web", "worker"].map((name) => deployment(name)),
  };
  const files = { ...bootstrap("site"), ...base, ...Object.fromEntries(names.flatMap(filesOf)) };
  const loop =
    'cd "$1"; f=$2; shift 2; for n; do "$f" build kustomization $n --path apps/$n --kustomization-file site/$n.yaml --dry-run || exit; done';
  await compare("80 Kustomizations", {
    "a loop of flux build": ["sh", "-c", loop, "sh", writeFiles(scratch(), files), programs.flux, ...names],
    "validate --follow --no-cache": ours("validate", "--follow", "--no-cache", writeFiles(scratch(), files)),
  });
});

test("start", async () => {
  const contenders = {
    "node -e 0": [process.execPath, "-e", "0"],
    "validate --no-cache": ours("validate", "--no-cache", join(ROOT, "example-repo")),
    "validate, warm cache": await warmed(ours("validate", join(ROOT, "example-repo"))),
  };
  await compare("example-repo", contenders, RUNS * 3);
});

test.each([
  ["100,000 objects", (share) => cloudClusters(12_500 * share)],
  ["2,000 sites", (share) => sites(2000 * share)],
  ["a pool of 5,000 servers", (share) => sites(1, 5000 * share)],
])("growth to %s", async (size, files) => {
  const [tenth, whole] = [0.1, 1].map((share) => createRepo(files(share)).work);
  for (const args of [
    ["validate", "--no-cache"],
    ["plan", "--base", "HEAD"],
  ])
    await compare(`${args[0]}, ${size}`, {
      "a tenth": oursWithMemory(...args, tenth),
      all: oursWithMemory(...args, whole),
    });
});

test("limits", async () => {
  console.log(`Refusing input past a limit, in a heap of 512 MB, median of ${RUNS}`);
  for (const [limit, make] of Object.entries(OVER_LIMITS)) {
    const [node, ...args] = ours("validate", "--no-cache", make());
    const times = [];
    while (times.length < RUNS) times.push((await timed([node, "--max-old-space-size=512", ...args], 1)).seconds);
    console.log(`  ${limit.padEnd(32)} ${median(times).toFixed(3)} s`);
  }
});

test("a cluster set", async () => {
  const { set, writtenOut } = setAndWrittenOut(1000);
  const validate = (files) => ours("validate", "--no-cache", writeFiles(scratch(), files));
  await compare("1,000 clusters", { "written out": validate(writtenOut), "as a set": validate(set) });
});
