// Puts a secret in each place where people put one, by design or by a slip, and looks for it in all that is printed.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createFleet, fleetwright } from "../../support/cli.ts";
import { scratch } from "../../support/programs.ts";
import { createRepo, git, writeFiles } from "../../support/repo.ts";

const MARKER = /canary|Y2FuYXJ5/;
const secretWith = (name, body) => `apiVersion: v1\nkind: Secret\nmetadata:\n  name: ${name}\n${body}\n`;
const kubeadmWith = (name, spec) =>
  `apiVersion: bootstrap.cluster.x-k8s.io/v1beta2\nkind: KubeadmConfig\nmetadata:\n  name: ${name}\nspec: ${spec}\n`;

const SLIPS = [
  "  stringData:\n    key: canary",
  "StringData:\n  key: canary",
  "spec:\n  stringData:\n    key: canary",
  "key: canary",
  "stringData: canary",
  "stringData:\n  - key: canary",
  "stringData:\n  key:canary",
  "stringData: {key:canary}",
  "stringData: {key: a,canary!}",
  "stringData: {key: a,canary=}",
  "data: {key: canary!}",
  'data:\n  key:\n    "canary: x"',
  "  labels: {copy: canary value}",
  "  labels: {copy: a,canary!}",
  "  annotations: {fleetwright.dev/prune: canary}",
];

function validFiles(value) {
  return {
    "annotated.yaml": secretWith(
      "a",
      `  annotations: {copy: ${value}1}\n  labels: {copy: ${value}2}\nstringData: {key: x}`,
    ),
    "split.yaml": secretWith("b", `stringData: {key: a,${value}3}`),
    "kubeadm.yaml": kubeadmWith(
      "c",
      JSON.stringify({
        users: [{ name: "ops", passwd: `${value}4` }],
        joinConfiguration: { discovery: { bootstrapToken: { token: `${value}5`, unsafeSkipCAVerification: true } } },
        preKubeadmCommands: [`join --token ${value}6 --v ${value.length}`],
        files: [{ path: "/etc/registry.toml", content: `user = "ops"\npassword = "${value}7"\n` }],
      }),
    ),
  };
}

async function printedBy(commands) {
  let printed = "";
  for (const command of commands) {
    const { stdout, stderr } = await fleetwright(command);
    printed += stdout + stderr;
  }
  return printed;
}

const plansOf = (folder) =>
  ["text", "json", "markdown"].map((format) => ["plan", folder, "--base", "HEAD", "--format", format]);

describe("a slip in a Secret", () => {
  const filesWith = (bodies) => Object.fromEntries(bodies.map((body, n) => [`s${n}.yaml`, secretWith(`s${n}`, body)]));

  test("is reported without the value", async () => {
    const folder = writeFiles(scratch(), filesWith(SLIPS));
    const reports = ["text", "json", "github"].map((format) => ["validate", folder, "--format", format]);
    const printed = await printedBy([...reports, ["render", folder, "--list"]]);
    for (const index of SLIPS.keys()) expect(printed).toContain(`file=s${index}.yaml`);
    expect(printed).not.toMatch(MARKER);
  });

  test("is mended without showing the old value", async () => {
    const { work } = createRepo(filesWith(SLIPS));
    writeFiles(work, filesWith(SLIPS.map(() => "stringData: {key: mended}")));
    const printed = await printedBy(plansOf(work));
    expect(printed).toContain("/metadata/stringData/key");
    expect(printed).not.toMatch(MARKER);
  });
});

describe("a secret in a valid object", () => {
  test("is in no plan and no rendering, and the names around it are", async () => {
    const { work } = createRepo(validFiles("canary-old"));
    writeFiles(work, validFiles("canary-newer"));
    const printed = await printedBy([...plansOf(work), ["render", work]]);
    expect(printed).toContain("/spec/users/0/passwd");
    expect(printed).toContain("copy: (hidden)");
    expect(printed).toContain('+ "join --token (hidden) --v 12"');
    expect(printed).not.toMatch(MARKER);
  });

  test("is in no diff, no debug log and no commit of the status branch", async () => {
    const target = scratch();
    const fleet = createFleet(validFiles("canary-old"), ["--directory", target]);
    fleet.env = { FLEETWRIGHT_DEBUG: "1" };
    await fleet.sync();
    const live = "default/Secret/default/a.yaml";
    writeFiles(target, { [live]: readFileSync(join(target, live), "utf8").replace("canary-old1", "canary-by-hand") });
    const healed = await fleet.sync();
    fleet.push(validFiles("canary-new"));
    const outputs = [healed, await fleet.diff(), await fleet.diff("--format", "json"), await fleet.sync()];
    const printed = outputs.map(({ stdout, stderr }) => stdout + stderr).join("");
    const history = git(fleet.origin, "log", "--patch", "fleet-status");
    expect(history).toContain("/metadata/annotations/copy");
    expect(printed).toContain("/spec/users/0/passwd");
    expect(printed + history).not.toMatch(MARKER);
  });
});
