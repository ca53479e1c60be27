// Checks how fleetwright.yaml is read, and which files each target gets.

import { expect, test } from "vitest";
import { check, findings } from "../support/check.ts";
import { configMap, custom, settings } from "../support/objects.ts";

const HEAD = "apiVersion: fleetwright.dev/v1\nkind: Fleet\nspec:\n";
const target = (fields) => ({ targets: [{ name: "a", ...fields }] });

test("targets take files, folders and globs; a file may be in several; the rest is counted", async () => {
  const names = ["common/a", "common/docs/b", "sites/ams/c", "sites/lis/d", "sites/lis/.hidden/e", "other/f"];
  const targets = [
    { name: "ams", paths: ["./common/", "sites/ams/c.yaml"], namespace: "ams" },
    { name: "lis", context: "lis", paths: ["common", "sites/l*"] },
  ];
  const revision = await check({
    ...settings({ targets, exclude: ["**/docs/**"] }),
    ...Object.fromEntries(names.map((name) => [`${name}.yaml`, configMap(name.at(-1))])),
  });
  expect([...revision.targets.values()].map(({ manifests }) => manifests.all.map(({ id }) => id))).toEqual([
    ["ConfigMap/ams/a", "ConfigMap/ams/c"],
    ["ConfigMap/default/a", "ConfigMap/default/e", "ConfigMap/default/d"],
  ]);
  expect(revision).toMatchObject({ findings: [], counts: { files: 5, documents: 4, skipped: 2 } });
});

test("an error touches only the targets that read its file, and is reported once", async () => {
  const targets = ["a", "b", "c"].map((name) => ({ name, context: name, paths: [name === "c" ? "good" : "bad"] }));
  const revision = await check({
    ...settings({ targets }),
    "bad/a.yaml": configMap("A"),
    "good/a.yaml": configMap("a"),
  });
  expect([revision, ...revision.targets.values()].map((each) => each.findings.length)).toEqual([1, 1, 1, 0]);
});

test.each([
  ...[{ start: "0 0 30 2 *" }, { duration: "4 hours" }, { timeZone: "Mars/Base" }].map((field) => [
    target({ windows: [{ start: "0 2 * * 6", duration: "4h", ...field }] }),
    "config/invalid",
  ]),
  [target({ windows: [] }), "schema/value"],
  [target({ rollout: { deadline: "2 days" } }), "config/invalid"],
  [target({ rollout: { deadline: "-1h" } }), "config/invalid"],
  [target({ rollout: { soak: "2h" } }), "config/invalid"],
  [{ approvals: [{ expedite: "Secret/a/b", delete: "Secret/a/b", to: "x" }] }, "config/invalid"],
  [{ approvals: [{ delete: "Secret/a/b", to: "x" }] }, "config/invalid"],
  [target({ backend: "tmc", context: "west" }), "config/invalid"],
  [target({ drfit: "report" }), "schema/unknown-field"],
  [target({ suspend: true }), "schema/type"],
  [target({ suspend: null }), "schema/type"],
  [target({ name: "../a" }), "schema/value"],
  [target({ paths: ["../outside"] }), "config/empty-path"],
  [{ targets: [{ name: "a" }, { name: "a" }] }, "config/invalid"],
  [
    {
      targets: [
        { name: "a", context: "x" },
        { name: "b", context: "x" },
      ],
    },
    "config/invalid",
  ],
  [{ targets: [{ name: "a" }, { name: "b" }], approvals: [{ delete: "Secret/a/b" }] }, "config/invalid"],
  [{ approvals: [{ target: "nope", delete: "Secret/a/b" }] }, "config/invalid"],
  [{ approvals: [{ recreate: "Secret/a/b" }] }, "schema/required"],
  [{ approvals: [{ delete: "ConfigMap/default/a" }] }, "config/approval-in-wait"],
  [{ ignore: [{ objects: "*", fields: ["spec.replicas"] }] }, "schema/value"],
  [{ deletion: { limit: -1 } }, "schema/value"],
  [{ rules: { "schema/no-shema": "off" } }, "config/invalid"],
  [{ rules: { "syntax/yaml": "warning" } }, "config/invalid"],
])("%j is refused", async (spec, rule) => {
  expect(await findings({ ...settings(spec), "a.yaml": configMap("a") })).toMatchObject([
    { file: "fleetwright.yaml", severity: "error", rule },
  ]);
});

test.each([[""], ["kind: Fleet\n"], [`${HEAD}---\n${HEAD}`], ["apiVersion: fleetwright.dev/v2\nkind: Fleet\n"]])(
  "%j is no set of settings",
  async (text) => {
    expect(await check({ "fleetwright.yaml": text })).toMatchObject({
      fleet: undefined,
      findings: [{ severity: "error" }],
    });
  },
);

test("settings under another name are not silently ignored", async () => {
  expect(await findings({ "fleetwright.yml": HEAD })).toMatchObject([{ rule: "config/invalid" }]);
});

test.each([
  ["off", []],
  ['"off"', []],
  ["error", ["error"]],
])("a rule can be set to %s, and a list that is commented out is empty", async (level, severities) => {
  const files = {
    "fleetwright.yaml": `${HEAD}  approvals:\n  # none\n  rules: { schema/no-schema: ${level} }\n`,
    "a.yaml": custom("a.example.com/v1", "A", ["a"]),
  };
  expect((await findings(files)).map(({ severity }) => severity)).toEqual(severities);
});
