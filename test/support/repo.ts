import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { toYaml } from "../../src/lib/kube/yaml-text.ts";
import { programs, scratch } from "./programs.ts";

const PATH = [process.env.PATH, ...new Set(Object.values(programs).filter(Boolean).map(dirname))].join(delimiter);
export const GIT_ENV = { PATH, GIT_CONFIG_NOSYSTEM: "1" };

export function git(folder, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  return execFileSync("git", ["-C", folder, ...identity, ...args], {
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

/** A working copy with a bare remote. */
export function createRepo(files) {
  const [work, origin] = [scratch(), scratch()];
  git(origin, "init", "--bare", "--initial-branch=main");
  git(work, "init", "--initial-branch=main");
  const repo = {
    work,
    origin,
    push(changes = {}) {
      writeFiles(work, changes);
      git(work, "add", "--all");
      git(work, "commit", "--allow-empty", "--message", "change");
      git(work, "push", "--force", origin, "main");
      return git(work, "rev-parse", "HEAD");
    },
    /** Undefined until the target has been reported on. */
    status(target = "default") {
      try {
        return JSON.parse(repo.show(`targets/${target}/status.json`));
      } catch {
        return undefined;
      }
    },
    show: (path) => git(origin, "show", `fleet-status:${path}`),
    statusLog: () => git(origin, "log", "--format=%s", "fleet-status").split("\n"),
  };
  if (files) repo.first = repo.push(files);
  return repo;
}
