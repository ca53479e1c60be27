// Starts a real Gitea, and makes repositories on it.

import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";
import { freePort, scratch, sshKey, startProgram, THRIFTY_GO } from "./programs.ts";
import { createRepo, git } from "./repo.ts";

const USER = "ops";

async function succeed(url, request = {}) {
  const response = await fetch(url, request);
  const text = await response.text();
  if (response.status >= 400) throw new Error(`${request.method ?? "GET"} ${url}: ${response.status}`);
  return text;
}

/** Makes the user through the running server, as each `gitea admin` command costs a second. Returns a function that issues tokens. */
async function signUp(url) {
  const password = randomUUID();
  const form = new URLSearchParams({ user_name: USER, email: "ops@example.com", password, retype: password });
  await succeed(`${url}/user/sign_up`, { method: "POST", body: form, redirect: "manual" });
  return async (...scopes) => {
    const issued = await succeed(`${url}/api/v1/users/${USER}/tokens`, {
      method: "POST",
      headers: { authorization: `Basic ${btoa(`${USER}:${password}`)}`, "content-type": "application/json" },
      body: JSON.stringify({ name: randomUUID(), scopes }),
    });
    return JSON.parse(issued).sha1;
  };
}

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
    Object.assign(gitea, { port, sshPort, knownHost: `[127.0.0.1]:${sshPort} ${hostKey.publicKey}` });
    stop = startProgram("gitea", [...flags, "web"], folder, { ...THRIFTY_GO, HOME: folder });
    const url = `http://127.0.0.1:${port}`;
    await vi.waitFor(() => succeed(`${url}/api/healthz`), { timeout: 60_000, interval: 200 });
    gitea.tokenWith = await signUp(url);
    gitea.token = await gitea.tokenWith("all");
  });
  afterAll(() => stop?.());

  gitea.api = (method, path, body) =>
    succeed(`http://127.0.0.1:${gitea.port}/api/v1${path}`, {
      method,
      headers: { authorization: `token ${gitea.token}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });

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
