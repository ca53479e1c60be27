// Puts odd values into each provider's manifests. They must give findings, never an exception.

import fc from "fast-check";
import { expect, test } from "vitest";
import { valueAt } from "../../src/lib/json.ts";
import { withField } from "../../src/lib/json-pointer.ts";
import { planOffline } from "../../src/reconcile/offline-plan.ts";
import { CLASSIC, TOPOLOGY } from "../support/capi.ts";
import { loader, snapshotOf } from "../support/check.ts";
import { inMode, SITE } from "../support/eksa.ts";
import { googleCluster } from "../support/gcp.ts";
import { configMap, crd, csv, deployment, row, settings } from "../support/objects.ts";
import { operatorFiles } from "../support/olm.ts";
import { installConfig, PLATFORMS } from "../support/openshift.ts";
import { textOf } from "../support/repo.ts";
import { runs } from "../support/runs.ts";
import { tanzuFiles } from "../support/tanzu.ts";

const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 9), numRuns: Number(process.env.FUZZ_RUNS ?? runs(80)) };
const ODD = [
  undefined,
  null,
  "",
  "x",
  "__proto__",
  "::/0",
  "1.2.3.4/33",
  "v1",
  "*",
  -1,
  0,
  1e12,
  0.5,
  true,
  [],
  [null],
  [{}],
  [""],
  {},
];

const FIXTURES = {
  "Cluster API": CLASSIC,
  "a ClusterClass": TOPOLOGY,
  "Google Cloud": googleCluster(),
  "native Tinkerbell": SITE,
  "rendered Tinkerbell": { ...SITE, ...inMode("rendered") },
  Tanzu: tanzuFiles(),
  "an operator": operatorFiles(),
  "built-in kinds": { "a.yaml": [deployment("a"), configMap("a"), crd("example.com", "Thing")] },
  settings: {
    "a/a.yaml": configMap("a"),
    ...settings({
      exclude: ["b"],
      targets: [
        { name: "a", paths: ["a"], stage: 1, windows: [{ start: "0 2 * * 6", duration: "4h", timeZone: "UTC" }] },
      ],
      ignore: [{ objects: "ConfigMap/*", fields: ["/data"] }],
      approvals: [{ delete: "ConfigMap/default/b" }],
    }),
  },
  ...Object.fromEntries(
    Object.keys(PLATFORMS).map((name) => [`OpenShift on ${name}`, { "a.yaml": installConfig("shop", name) }]),
  ),
};

function pathsIn(value, path) {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) => {
    const inner = [...path, Array.isArray(value) ? Number(key) : key];
    return [inner, ...pathsIn(child, inner)];
  });
}

const texts = new WeakMap();

/** An edit leaves most files the same objects, and writing them as YAML again would be a fifth of these tests' time. */
function load(files, before) {
  const written = Object.entries(files).map(([path, content]) => {
    if (typeof content === "string") return [path, content];
    if (!texts.has(content)) texts.set(content, textOf(content));
    return [path, texts.get(content)];
  });
  return loader.load(snapshotOf(Object.fromEntries(written)), { base: before });
}

async function expectOnlyFindings(files, before) {
  const head = await load(files, before);
  expect(
    head.findings.filter(({ file, line, message }) => !(file in files && line >= 1) || message.includes("[object ")),
  ).toEqual([]);
  await planOffline(loader, head, before);
}

test.each(Object.entries(FIXTURES))("odd values in %s give findings, never an exception", async (_, files) => {
  const paths = pathsIn(files, []).filter((path) => path.length > 1);
  const edits = fc.array(fc.tuple(fc.constantFrom(...paths), fc.constantFrom(...ODD)), { minLength: 1, maxLength: 2 });
  const put = (result, [path, value]) =>
    valueAt(result, ...path) === undefined ? result : withField(result, path, value);
  const unedited = await load(files);
  await fc.assert(
    fc.asyncProperty(edits, fc.boolean(), async (chosen, isUndone) => {
      const odd = chosen.reduce(put, files);
      if (isUndone) await expectOnlyFindings(files, await load(odd));
      else await expectOnlyFindings(odd, unedited);
    }),
    RUNS,
  );
});

test("a damaged hardware.csv gives findings, never an exception or a password", async () => {
  const sample = csv(row(1), row(2));
  const edit = fc.tuple(fc.nat(sample.length), fc.nat(8), fc.constantFrom(...',;\t"\n\r|=# \ufeff\0', ""));
  const property = fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), async (edits) => {
    const text = edits.reduce(
      (result, [at, cut, insert]) => result.slice(0, at) + insert + result.slice(at + cut),
      sample,
    );
    expect(JSON.stringify((await loader.load(snapshotOf({ "hardware.csv": text }))).findings)).not.toContain(
      "pass-word",
    );
  });
  await fc.assert(property, { ...RUNS, numRuns: RUNS.numRuns * 10 });
});
