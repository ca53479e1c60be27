// Files on disk, and real git repositories that hold them.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { toYaml } from "../../src/lib/kube/yaml-text.ts";
import { programs, scratch } from "./programs.ts";

const PATH = [process.env.PATH, ...new Set(Object.values(programs).filter(Boolean).map(dirname))].join(delimiter);
export const GIT_ENV = { PATH, GIT_CONFIG_NOSYSTEM: "1" };

const IDENTITY = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
/** One script, because a worker with a large heap is slow to fork. */
const COMMIT_AND_PUSH = `git add --all && git ${IDENTITY.join(" ")} commit --allow-empty --message change && git push --force "$0" main`;

export function git(folder, ...args) {
  return execFileSync("git", ["-C", folder, ...IDENTITY, ...args], {
    env: GIT_ENV,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 1 << 28,
  }).trim();
}

/** Text and bytes stay as they are, and objects become YAML. */
export function textOf(content) {
  return typeof content === "string" || Buffer.isBuffer(content) ? content : [content].flat().map(toYaml).join("---\n");
}

/** Null removes the path. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    if (content === null) {
      rmSync(path, { recursive: true });
      continue;
    }
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, textOf(content));
  }
  return folder;
}

/** The text of every file below a folder, by path. */
export function filesBelow(folder) {
  const paths = readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());
  return Object.fromEntries(paths.sort().map((path) => [path, readFileSync(join(folder, path), "utf8")]));
}

/** What `git init` makes, without a process for it. Housekeeping is off, as git would start one for that on each commit. */
function initRepository(gitdir, { bare }) {
  for (const folder of ["objects", "refs/heads", "hooks"]) mkdirSync(join(gitdir, folder), { recursive: true });
  writeFiles(gitdir, {
    HEAD: "ref: refs/heads/main\n",
    config: `[core]\nbare = ${bare}\n[gc]\nauto = 0\n[maintenance]\nauto = false\n[receive]\nautogc = false\n`,
  });
}

/** Undefined if there is no such branch. Without housekeeping, each branch stays in a file of its own. */
function tipOf(gitdir, branch) {
  const file = join(gitdir, "refs", "heads", branch);
  return existsSync(file) ? readFileSync(file, "utf8").trim() : undefined;
}

/** A working copy with a bare remote. */
export function createRepo(files) {
  const [work, origin] = [scratch(), scratch()];
  initRepository(origin, { bare: true });
  initRepository(join(work, ".git"), { bare: false });
  // Tests poll the status, so git is asked only once for each commit.
  const statusTexts = new Map();

  function readStatusText(file) {
    try {
      return git(origin, "show", file);
    } catch {
      return undefined;
    }
  }

  const repo = {
    work,
    origin,
    /** Commits the changes, and returns the commit. */
    push(changes = {}) {
      writeFiles(work, changes);
      execFileSync("sh", ["-c", COMMIT_AND_PUSH, origin], {
        cwd: work,
        env: GIT_ENV,
        stdio: ["ignore", "ignore", "pipe"],
      });
      return tipOf(origin, "main");
    },
    /** Undefined until the target has been reported on. */
    status(target = "default") {
      const tip = tipOf(origin, "fleet-status");
      if (!tip) return undefined;
      const file = `${tip}:targets/${target}/status.json`;
      if (!statusTexts.has(file)) statusTexts.set(file, readStatusText(file));
      return statusTexts.get(file) && JSON.parse(statusTexts.get(file));
    },
    show: (path) => git(origin, "show", `fleet-status:${path}`),
    statusLog: () => git(origin, "log", "--format=%s", "fleet-status").split("\n"),
  };
  if (files) repo.first = repo.push(files);
  return repo;
}
