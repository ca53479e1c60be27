// Installs fleetwright from a copy of its sources, in each way that the manual names. It needs npm's registry.

import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { configMap } from "../../support/objects.ts";
import { programs, ROOT, runProgram, scratch } from "../../support/programs.ts";
import { createRepo, git } from "../../support/repo.ts";

const MINUTES = 60_000;
const BUILT = ["node_modules", "dist", ".git", ".tools"];
/** What `npm test` tells its own children would steer these installs too. */
const OWN = Object.entries(process.env).filter(
  ([name]) => !/^npm_(?:lifecycle|package|config_(?:local_)?prefix)/.test(name),
);
const env = { ...Object.fromEntries(OWN), npm_config_prefer_offline: "true", npm_config_audit: "false" };

function sources() {
  const repo = createRepo();
  for (const name of readdirSync(ROOT).filter((each) => !BUILT.includes(each) && each !== "test"))
    cpSync(join(ROOT, name), join(repo.work, name), { recursive: true });
  return { folder: repo.work, commit: repo.push() };
}

async function succeed(file, args, options) {
  const result = await runProgram(file, args, { env, ...options });
  expect(result, `${file} ${args.join(" ")}`).toMatchObject({ code: 0 });
  return result;
}

test("the action's first step builds it, and its package installs and works", { timeout: 10 * MINUTES }, async () => {
  const { folder } = sources();
  const [{ run }] = parse(readFileSync(join(ROOT, "action.yml"), "utf8")).runs.steps;
  await succeed("bash", ["-eo", "pipefail", "-c", run], {
    cwd: scratch(),
    env: { ...env, GITHUB_ACTION_PATH: folder },
  });
  expect(existsSync(join(folder, "dist", "cli.js"))).toBe(true);

  const { stdout } = await succeed("npm", ["pack", "--silent"], { cwd: folder });
  const [prefix, fleet] = [scratch(), scratch()];
  await succeed("npm", ["install", "--global", "--prefix", prefix, join(folder, stdout.trim().split("\n").at(-1))]);
  const installed = join(prefix, "bin", "fleetwright");
  await succeed(installed, ["init", fleet, "--provider", "tinkerbell"]);
  expect((await succeed(installed, ["validate", fleet, "--no-cache"])).stdout).toMatch(/no errors/i);
});

// pre-commit installs a hook with `npm install --global git+file://...`, so this covers git URLs too.
test.runIf(programs["pre-commit"])(
  "its pre-commit hook installs, and sees a deletion",
  { timeout: 10 * MINUTES },
  async () => {
    const { folder, commit } = sources();
    const hooks = [{ id: "fleetwright", language_version: "system" }];
    const { work } = createRepo({
      ".pre-commit-config.yaml": { repos: [{ repo: folder, rev: commit, hooks }] },
      "kustomization.yaml": { resources: ["a.yaml"] },
      "a.yaml": configMap("a"),
    });
    const PATH = [dirname(process.execPath), env.PATH, dirname(programs.kustomize)].join(delimiter);
    const options = { cwd: work, env: { ...env, PATH, PRE_COMMIT_HOME: scratch(), XDG_CACHE_HOME: scratch() } };
    await succeed(programs["pre-commit"], ["run", "--all-files"], options);
    git(work, "rm", "a.yaml");
    expect(await runProgram(programs["pre-commit"], ["run"], options)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("a.yaml"),
    });
  },
);
