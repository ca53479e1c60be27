// Puts seeded mutations of built-in kinds to us and to a real API server: as new objects, and as edits of live ones.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import pMap from "p-map";
import { describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { loader, snapshotOf } from "../../support/check.ts";
import { useControlPlane } from "../../support/control-plane.ts";
import { mutationsOf, tally } from "../../support/mutations.ts";
import { hasCluster, ROOT } from "../../support/programs.ts";

const SEED = Number(process.env.MUTATION_SEED ?? 1);
const COUNT = Number(process.env.MUTATIONS ?? 2000);
const SAMPLES = parseAllDocuments(readFileSync(join(ROOT, "test/fixtures/built-in-kinds.yaml"), "utf8")).map((each) =>
  each.toJS(),
);
const CLUSTER_WIDE = /^(?:Cluster|Validating)|Class$|^PersistentVolume$/;

function pathOf({ apiVersion, kind, metadata }) {
  const plural = kind.toLowerCase().replace(/s$/, "se").replace(/y$/, "ie");
  const scope = CLUSTER_WIDE.test(kind) ? "" : "/namespaces/default";
  return `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}${scope}/${plural}s/${encodeURIComponent(metadata?.name ?? "")}`;
}

const load = (object, base) => loader.load(snapshotOf({ "a.json": JSON.stringify(object) }), { base });
const errorsIn = ({ findings }) => findings.filter(({ severity }) => severity === "error");

describe.runIf(hasCluster)("a real API server", () => {
  const cluster = useControlPlane();

  async function refusalOf(object, query = "&dryRun=All") {
    const { status, body } = await cluster.call(
      "PATCH",
      `${pathOf(object)}?fieldManager=a${query}`,
      object,
      "application/apply-patch+yaml",
    );
    return status < 300 ? undefined : String(body.message ?? body).slice(-260);
  }

  function expectAgreement(verdicts) {
    const result = tally(verdicts);
    if (process.env.MUTATION_SEED) console.log(result);
    expect(result.falseAlarms).toEqual([]);
    expect(result.caughtShare, result.missed.join("\n")).toBeGreaterThanOrEqual(0.98);
  }

  test("refuses the new objects that we refuse", { timeout: 600_000 }, async () => {
    const judge = async ({ mutant, label }) => ({
      label,
      refusal: await refusalOf(mutant),
      errors: errorsIn(await load(mutant)),
    });
    expectAgreement(await pMap(mutationsOf(SAMPLES, { count: COUNT, seed: SEED }), judge, { concurrency: 4 }));
  });

  test("refuses the edits that we refuse", { timeout: 600_000 }, async () => {
    const samples = SAMPLES.filter(({ kind }) => kind !== "Deployment");
    const bases = new Map();
    for (const sample of samples) {
      expect(await refusalOf(sample, "")).toBeUndefined();
      bases.set(sample, await load(sample));
    }
    // Only a claim that is bound may grow.
    await cluster.patch("/api/v1/namespaces/default/persistentvolumeclaims/data/status", {
      status: { phase: "Bound", capacity: { storage: "5Gi" } },
    });
    async function judge({ original, mutant, label }) {
      if (mutant.metadata?.name !== original.metadata.name) return [];
      // Only an edit that would be valid as a new object tells something about immutable fields.
      if (await refusalOf({ ...mutant, metadata: { ...mutant.metadata, name: "new" } })) return [];
      return [{ label, refusal: await refusalOf(mutant), errors: errorsIn(await load(mutant, bases.get(original))) }];
    }
    const verdicts = await pMap(mutationsOf(samples, { count: COUNT, seed: SEED }), judge, { concurrency: 4 });
    expectAgreement(verdicts.flat());
  });
});
