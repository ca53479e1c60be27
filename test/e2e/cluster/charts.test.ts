// A chart's random values on a real API server: they are set once, and are neither drift nor in any output.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { chartFiles, under } from "../../support/charts.ts";
import { fleetwright, planOf } from "../../support/cli.ts";
import { useControlPlane } from "../../support/control-plane.ts";
import { fleetOn } from "../../support/on-cluster.ts";
import { hasCluster, programs, scratch } from "../../support/programs.ts";
import { git } from "../../support/repo.ts";

const header = (kind) =>
  `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: web\n  namespace: {{ .Release.Namespace }}\n`;
const SECRET = `${header("Secret")}stringData:\n  user: {{ .Values.user }}\n  first: drawn-{{ randAlpha 20 }}\n`;
const SETTINGS = `${header("ConfigMap")}data:\n  mode: {{ .Values.mode }}\n  seed: drawn-{{ randAlpha 20 }}\n`;

const filesFor = (namespace) => ({
  ...under(
    "charts/web",
    chartFiles("web", {
      "values.yaml": { user: "a", mode: "a" },
      "templates/a.yaml": SECRET,
      "templates/b.yaml": SETTINGS,
    }),
  ),
  "kustomization.yaml": { helmCharts: [{ name: "web", namespace }] },
});

describe.skipIf(!hasCluster || !programs.helm || !programs.kustomize)("a chart's random values", () => {
  const cluster = useControlPlane();
  const dataOf = async (fleet) => ({
    ...(await fleet.live("secrets", "web")).data,
    ...(await fleet.live("configmaps", "web")).data,
  });

  test("cause no write, no drift and no change in the plan", async () => {
    const fleet = await fleetOn(cluster, filesFor);
    expect((await fleet.sync()).code).toBe(0);
    const again = await fleet.sync();
    expect(again).toMatchObject({ code: 0, writes: [], status: { drift: [] } });
    expect((await fleet.diff()).code).toBe(0);
    expect((await planOf(fleet.work)).changes).toEqual([]);
  });

  test("stay while the other fields change, and a new one is set", async () => {
    const fleet = await fleetOn(cluster, filesFor);
    await fleet.sync();
    const before = await dataOf(fleet);
    const { code } = await fleet.change({
      "charts/web/values.yaml": { user: "b", mode: "b" },
      "charts/web/templates/a.yaml": `${SECRET}  second: drawn-{{ randAlpha 20 }}\n`,
    });
    expect(code).toBe(0);
    const after = await dataOf(fleet);
    expect(after).toEqual({ ...before, user: btoa("b"), mode: "b", second: expect.any(String) });
    expect(atob(after.second)).toMatch(/^drawn-/);
  });

  test("are in no output, cache or status", async () => {
    const fleet = await fleetOn(cluster, filesFor);
    const cache = scratch();
    const outputs = [await fleet.diff(), await fleet.sync(), await fleet.diff("--format", "json")];
    for (const command of ["validate", "render"])
      outputs.push(await fleetwright([command, fleet.work], { XDG_CACHE_HOME: cache }));
    expect(outputs.map(({ code }) => code)).toEqual([1, 0, 0, 0, 0]);
    const verdicts = join(cache, "fleetwright", "verdicts");
    const stored = readdirSync(verdicts).map((name) => readFileSync(join(verdicts, name), "utf8"));
    const text = JSON.stringify([outputs, stored, git(fleet.origin, "log", "--patch", "fleet-status")]);
    expect(text).toContain("config/chart-generated");
    expect(text).not.toMatch(/drawn-[a-zA-Z]{20}/);
    expect(text).not.toContain(btoa("drawn-"));
  });
});
