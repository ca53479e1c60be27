import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";
import { freePort, programs, scratch, sshKey, startProgram } from "./programs.ts";
import { createRepo, git } from "./repo.ts";

const USER = "ops";

/** A real Gitea on loopback, for all the tests of a suite. */
export function useGitea() {
  const gitea = {};
  let [stop, repos] = [undefined, 0];

  beforeAll(async () => {
    const folder = scratch();
    const [port, sshPort] = [await freePort(), await freePort()];
    const hostKey = sshKey();
    const config = join(folder, "app.ini");
    const sections = [
      "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true",
      `[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = ${port}\nROOT_URL = http://127.0.0.1:${port}/\nSTART_SSH_SERVER = true\nBUILTIN_SSH_SERVER_USER = git\nSSH_LISTEN_HOST = 127.0.0.1\nSSH_LISTEN_PORT = ${sshPort}\nSSH_SERVER_HOST_KEYS = ${hostKey.file}\nOFFLINE_MODE = true`,
      "[database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n[webhook]\nALLOWED_HOST_LIST = loopback\n[cron.update_checker]\nENABLED = false",
    ];
    writeFileSync(config, sections.join("\n"));
    const flags = ["--config", config, "--work-path", folder];
    const admin = (...args) =>
      execFileSync(programs.gitea, [...flags, ...args], { env: { ...process.env, HOME: folder }, encoding: "utf8" });
    admin("migrate");
    admin(
      "admin",
      "user",
      "create",
      "--username",
      USER,
      "--email",
      "ops@example.com",
      "--random-password",
      "--must-change-password=false",
    );
    // Gitea logs to the same stream.
    const printed = admin("admin", "user", "generate-access-token", "--username", USER, "--scopes", "all", "--raw");
    [gitea.token] = printed.match(/^[\da-f]{40}$/m);
    Object.assign(gitea, { port, sshPort, knownHost: `[127.0.0.1]:${sshPort} ${hostKey.publicKey}` });
    stop = startProgram("gitea", [...flags, "web"], folder, { HOME: folder });
    await vi.waitFor(() => gitea.api("GET", "/user"), { timeout: 60_000, interval: 200 });
  });
  afterAll(() => stop?.());

  gitea.api = async (method, path, body) => {
    const headers = { authorization: `token ${gitea.token}`, "content-type": "application/json" };
    const response = await fetch(`http://127.0.0.1:${gitea.port}/api/v1${path}`, {
      method,
      headers,
      body: body && JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status}`);
    return response.text();
  };

  /** A private repository. */
  gitea.createRepo = async (files) => {
    const name = `fleet-${++repos}`;
    await gitea.api("POST", "/user/repos", { name, private: true, default_branch: "main" });
    const local = createRepo();
    const url = `http://127.0.0.1:${gitea.port}/${USER}/${name}.git`;
    const show = (path) => gitea.api("GET", `/repos/${USER}/${name}/raw/${path}?ref=fleet-status`);
    function push(changes, branch = "main") {
      const commit = local.push(changes);
      git(local.work, "push", "--force", url.replace("//", `//${USER}:${gitea.token}@`), `main:refs/heads/${branch}`);
      return commit;
    }
    const status = () => show("targets/default/status.json").then(JSON.parse, () => undefined);
    const api = async (method, path, body) =>
      JSON.parse((await gitea.api(method, `/repos/${USER}/${name}${path}`, body)) || "null");
    const sshUrl = `ssh://git@127.0.0.1:${gitea.sshPort}/${USER}/${name}.git`;
    return { url, sshUrl, work: local.work, api, push, show, status, first: push(files) };
  };
  return gitea;
}
