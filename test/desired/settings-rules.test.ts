// Settings that are valid, but do not do what they seem to.

import { expect, test } from "vitest";
import { check } from "../support/check.ts";
import { capiCluster, configMap, settings } from "../support/objects.ts";

const FILES = { "a/shop.yaml": capiCluster("shop", "retail"), "b/flags.yaml": configMap("flags", "retail") };
const target = (name, more) => ({ name, context: name, paths: [name], ...more });
const canary = (glob) => ({ rollout: { first: [glob] } });
const opensAt = (start) => ({ windows: [{ start, duration: "4h", timeZone: "UTC" }] });

const ignoring = (field) => ({ ignore: [{ objects: "MachineDeployment.*/*", fields: [field] }] });

async function findingsOf(spec) {
  const { findings } = await check({ ...FILES, ...settings({ targets: [target("a"), target("b")], ...spec }) });
  return findings.filter(({ file }) => file === "fleetwright.yaml").map(({ severity, rule }) => `${severity} ${rule}`);
}

test.each([
  ["a canary that matches", { targets: [target("a", canary("*/shop"))] }, []],
  ["a misspelt canary", { targets: [target("a", canary("*/shpo"))] }, ["error config/unknown-canary"]],
  ["a canary without its kind", { targets: [target("a", canary("shop"))] }, ["error config/unknown-canary"]],
  ["a canary that is no cluster", { targets: [target("b", canary("*/flags"))] }, ["error config/unknown-canary"]],
  [
    "another target's cluster",
    { targets: [target("a"), target("b", canary("*/shop"))] },
    ["error config/unknown-canary"],
  ],
  ["a canary that two targets list", { targets: ["a", "b"].map((name) => target(name, canary("*/shop"))) }, []],
  ["a window on weekdays", { targets: [target("a", opensAt("0 2 * * 6"))] }, []],
  ["a window on days of the month", { targets: [target("a", opensAt("0 2 1-7 * *"))] }, []],
  ["a window on both", { targets: [target("a", opensAt("0 2 1-7 * 6"))] }, ["warning config/window-days"]],
  ["a protected kind in the plural", { deletion: { protect: ["ConfigMaps/*"] } }, ["warning config/misspelt-glob"]],
  ["a protected kind that git lacks", { deletion: { protect: ["Secret/*"] } }, []],
  [
    "an ignored kind without its group",
    { ignore: [{ objects: "MachineDeployment/*", fields: ["/spec/replicas"] }] },
    ["warning config/misspelt-glob"],
  ],
  ["an ignored field in the singular", ignoring("/spec/replica"), ["warning config/misspelt-glob"]],
  ["an ignored field that git has", ignoring("/spec/replicas"), []],
  ["an ignored field that only a controller sets", ignoring("/spec/paused"), []],
  ["one target without a context", { targets: [target("a"), { name: "b" }] }, []],
  ["two targets without a context", { targets: [{ name: "a" }, { name: "b" }] }, ["warning config/same-cluster"]],
])("%s", async (_, spec, expected) => {
  expect(await findingsOf(spec)).toEqual(expected);
});
