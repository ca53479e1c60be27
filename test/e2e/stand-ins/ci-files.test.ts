// Runs the scripts of action.yml and deploy/gitlab-ci.yml in a checkout such as their runners make.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { CLI } from "../../support/cli.ts";
import { bootstrap, kustomization } from "../../support/entry-points.ts";
import { FORGE_TOKEN, startForge } from "../../support/forge.ts";
import { configMap } from "../../support/objects.ts";
import { ROOT, runProgram, scratch } from "../../support/programs.ts";
import { createRepo, GIT_ENV, git, writeFiles } from "../../support/repo.ts";
import { CHAIN, OTHERS, runningChain, storesAt } from "../../support/stores.ts";

const readYaml = (path) => parse(readFileSync(join(ROOT, path), "utf8"));

function bash(script, cwd, env) {
  const options = { cwd, env: { ...GIT_ENV, HOME: scratch(), FLEETWRIGHT_FORGE_TOKEN: FORGE_TOKEN, ...env } };
  return runProgram("bash", ["-eo", "pipefail", "-c", script], options);
}

/** `merge` is given if the checkout is a merge of the request into its base. test/e2e/installing runs the first step. */
async function runAction(checkout, { origin, api }, { follow, merge } = {}) {
  const { inputs, runs } = readYaml("action.yml");
  const output = join(writeFiles(scratch(), { output: "" }), "output");
  const event = JSON.stringify({ pull_request: { number: 7, head: { sha: merge?.head } } });
  const job = {
    GITHUB_ACTION_PATH: ROOT,
    GITHUB_OUTPUT: output,
    GITHUB_WORKSPACE: checkout,
    GITHUB_EVENT_PATH: join(writeFiles(scratch(), { event }), "event"),
    GITHUB_BASE_REF: "main",
    GITHUB_REPOSITORY: "ops/fleet",
    GITHUB_SERVER_URL: origin,
    GITHUB_API_URL: api,
    GITHUB_REF: "refs/pull/7/merge",
  };
  const steps = [];
  for (const { run, env = {} } of runs.steps.filter(({ name }) => name !== "Build fleetwright")) {
    const values = {
      "inputs.path": inputs.path.default,
      "inputs.follow": follow ?? inputs.follow.default,
      "inputs.status-branch": inputs["status-branch"].default,
      "inputs.token": FORGE_TOKEN,
      "steps.status.outputs.ref": /^ref=(.*)/m.exec(readFileSync(output, "utf8"))?.[1] ?? "",
    };
    const filled = Object.entries(env).map(([name, expression]) => [name, values[/{{ (\S+) }}/.exec(expression)[1]]]);
    steps.push(await bash(run, checkout, { ...job, ...Object.fromEntries(filled) }));
  }
  const marks = steps.flatMap(({ stdout }) => [...stdout.matchAll(/^::error file=(.*?),line=(\d+)/gm)]);
  return { passed: steps.every(({ code }) => code === 0), marked: marks.map(([, file, line]) => `${file}:${line}`) };
}

async function runGitLabJob(checkout, { url, api }, { merge } = {}) {
  const { script, variables } = readYaml("deploy/gitlab-ci.yml").fleetwright;
  const { code } = await bash([`fleetwright() { node "${CLI}" "$@"; }`, ...script].join("\n"), checkout, {
    STATUS_BRANCH: variables.STATUS_BRANCH,
    CI_MERGE_REQUEST_IID: "7",
    CI_MERGE_REQUEST_PROJECT_URL: url,
    CI_API_V4_URL: api,
    CI_MERGE_REQUEST_TARGET_BRANCH_NAME: "main",
    CI_MERGE_REQUEST_DIFF_BASE_SHA: merge?.fork ?? git(checkout, "rev-parse", "HEAD"),
    CI_MERGE_REQUEST_TARGET_BRANCH_SHA: merge?.tip ?? "",
    CI_MERGE_REQUEST_SOURCE_BRANCH_SHA: merge?.head ?? "",
  });
  const report = readFileSync(join(checkout, "fleetwright.xml"), "utf8");
  const quality = JSON.parse(readFileSync(join(checkout, "fleetwright.json"), "utf8"));
  return {
    passed: code === 0 && report.includes("<testsuites") && !report.includes("<failure"),
    marked: quality.map(({ location }) => `${location.path}:${location.lines.begin}`),
  };
}

function checkoutOf({ origin }, edits) {
  const folder = scratch();
  git(folder, "clone", "--single-branch", "--branch", "main", `file://${origin}`, ".");
  return writeFiles(folder, edits);
}

describe.each([
  ["github", runAction],
  ["gitlab", runGitLabJob],
])("the job for %s", (kind, runJob) => {
  const passes = async (checkout, forge) => (await runJob(checkout, forge)).passed;

  /** The request edits the end of maps.yaml. Meanwhile, main has added to its start, and renamed it. */
  function mergeCheckout(mode) {
    const maps = (...first) => [...first, ...["a", "b", "c"].map((name) => configMap(name))];
    const repo = createRepo({ "maps.yaml": maps(), "theirs.yaml": configMap("theirs") });
    const checkout = checkoutOf(repo, { "maps.yaml": [...maps().slice(0, 2), configMap("c", undefined, { mode })] });
    git(checkout, "commit", "--all", "--message", "ours");
    const head = git(checkout, "rev-parse", "HEAD");
    const line = readFileSync(join(checkout, "maps.yaml"), "utf8").trimEnd().split("\n").length;
    const tip = repo.push({ "maps.yaml": null, "moved.yaml": maps(configMap("added")), "theirs.yaml": null });
    git(checkout, "fetch");
    git(checkout, "checkout", "--detach", tip);
    git(checkout, "merge", "--no-ff", "--message", "merge", head);
    return { checkout, line, merge: { fork: repo.first, head, tip } };
  }

  test("on a merge checkout, tells only of the request's own change", async () => {
    const [forge, { checkout, merge }] = [await startForge(kind), mergeCheckout("ours")];
    expect((await runJob(checkout, forge, { merge })).passed).toBe(true);
    const [{ body }] = forge.comments;
    expect(body).toContain("ConfigMap/default/c");
    expect(body).toContain(`commit/${merge.head}`);
    expect(body).not.toMatch(/theirs|added\b.*ConfigMap|default\/added/);
  });

  test("on a merge checkout, points at the request's own file and line", async () => {
    const [forge, { checkout, line, merge }] = [await startForge(kind), mergeCheckout(true)];
    expect(await runJob(checkout, forge, { merge })).toEqual({ passed: false, marked: [`maps.yaml:${line}`] });
    expect(forge.comments[0].body).toContain(`${merge.head}/maps.yaml#L${line})`);
  });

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
  expect((await runAction(checkout, forge)).passed).toBe(false);
  expect((await runAction(checkout, forge, { follow: "true" })).passed).toBe(true);
});
