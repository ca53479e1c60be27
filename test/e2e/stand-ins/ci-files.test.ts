// Runs the scripts of action.yml and deploy/gitlab-ci.yml in a checkout such as their runners make.

import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { CLI } from "../../support/cli.ts";
import { bootstrap, kustomization } from "../../support/entry-points.ts";
import { FORGE_TOKEN, startForge } from "../../support/forge.ts";
import { configMap } from "../../support/objects.ts";
import { ROOT, scratch } from "../../support/programs.ts";
import { createRepo, GIT_ENV, git, writeFiles } from "../../support/repo.ts";
import { CHAIN, OTHERS, runningChain, storesAt } from "../../support/stores.ts";

const readYaml = (path) => parse(readFileSync(join(ROOT, path), "utf8"));

/** Resolves to the exit code. */
function bash(script, cwd, env) {
  const options = { cwd, env: { ...GIT_ENV, HOME: scratch(), FLEETWRIGHT_FORGE_TOKEN: FORGE_TOKEN, ...env } };
  return new Promise((resolve) =>
    execFile("bash", ["-eo", "pipefail", "-c", script], options, (error) => resolve(error?.code ?? 0)),
  );
}

/** Returns whether every step has passed. */
async function runAction(checkout, { origin, api }, follow) {
  const { inputs, runs } = readYaml("action.yml");
  const output = join(writeFiles(scratch(), { output: "" }), "output");
  const job = {
    GITHUB_ACTION_PATH: ROOT,
    GITHUB_OUTPUT: output,
    GITHUB_BASE_REF: "main",
    GITHUB_REPOSITORY: "ops/fleet",
    GITHUB_SERVER_URL: origin,
    GITHUB_API_URL: api,
    GITHUB_REF: "refs/pull/7/merge",
  };
  const codes = [];
  for (const { run, env } of runs.steps.filter(({ name }) => name !== "Build fleetwright")) {
    const values = {
      "inputs.path": inputs.path.default,
      "inputs.follow": follow ?? inputs.follow.default,
      "inputs.status-branch": inputs["status-branch"].default,
      "inputs.token": FORGE_TOKEN,
      "steps.status.outputs.ref": /^ref=(.*)/m.exec(readFileSync(output, "utf8"))?.[1] ?? "",
    };
    const filled = Object.entries(env).map(([name, expression]) => [name, values[/{{ (\S+) }}/.exec(expression)[1]]]);
    codes.push(await bash(run, checkout, { ...job, ...Object.fromEntries(filled) }));
  }
  return codes.every((code) => code === 0);
}

async function runGitLabJob(checkout, { url, api }) {
  const { script, variables } = readYaml("deploy/gitlab-ci.yml").fleetwright;
  const code = await bash([`fleetwright() { node "${CLI}" "$@"; }`, ...script].join("\n"), checkout, {
    STATUS_BRANCH: variables.STATUS_BRANCH,
    CI_MERGE_REQUEST_IID: "7",
    CI_MERGE_REQUEST_PROJECT_URL: url,
    CI_API_V4_URL: api,
    CI_MERGE_REQUEST_TARGET_BRANCH_NAME: "main",
    CI_MERGE_REQUEST_DIFF_BASE_SHA: git(checkout, "rev-parse", "HEAD"),
  });
  const report = readFileSync(join(checkout, "fleetwright.xml"), "utf8");
  return code === 0 && report.includes("<testsuites") && !report.includes("<failure");
}

function checkoutOf({ origin }, edits) {
  const folder = scratch();
  git(folder, "clone", "--single-branch", "--branch", "main", `file://${origin}`, ".");
  return writeFiles(folder, edits);
}

describe.each([
  ["github", runAction],
  ["gitlab", runGitLabJob],
])("the job for %s", (kind, passes) => {
  test("passes before there is a status branch", async () => {
    const forge = await startForge(kind);
    expect(await passes(checkoutOf(createRepo(CHAIN), storesAt("1.34")), forge)).toBe(true);
    expect(forge.comments.at(-1).body).toContain("9 clusters change: 36 machines replaced.");
  });

  test("passes a revert that pins the canary, and fails one that does not", async () => {
    const [forge, fleet] = [await startForge(kind), await runningChain()];
    await fleet.change(storesAt("1.34"));
    expect(await passes(checkoutOf(fleet, storesAt("1.33", OTHERS)), forge)).toBe(true);
    expect(forge.comments.at(-1).body).toContain("**8 clusters: upgrade cancelled.**");
    expect(await passes(checkoutOf(fleet, storesAt("1.33")), forge)).toBe(false);
  });
});

test("the action follows entry points only if it is asked to", async () => {
  const forge = await startForge("github");
  const fleet = createRepo({
    ...bootstrap("clusters/a"),
    "clusters/a/app.yaml": kustomization("app", "./app"),
    "app/a.yaml": configMap("a"),
  });
  const checkout = checkoutOf(fleet, { "unused/broken.yaml": "apiVersion: v1\nkind: [" });
  expect([await runAction(checkout, forge), await runAction(checkout, forge, "true")]).toEqual([false, true]);
});
