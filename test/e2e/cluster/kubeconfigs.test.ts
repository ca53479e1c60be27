// Puts one table of kubeconfigs to real kubectl and to fleetwright, and expects the same of both.

import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { fleetwright, startDaemon } from "../../support/cli.ts";
import { TOKENS, useControlPlane, writeKubeconfig } from "../../support/control-plane.ts";
import { serveForTest } from "../../support/http-server.ts";
import { startForwardProxy, startSocksProxy } from "../../support/network.ts";
import { configMap } from "../../support/objects.ts";
import { certificateChain, hasCluster, programs, runProgram, scratch, script } from "../../support/programs.ts";
import { createRepo, GIT_ENV, writeFiles } from "../../support/repo.ts";

const API = "client.authentication.k8s.io/v1";
const token = TOKENS.tool;

function plugin(first, { status = { token }, ...more } = {}) {
  const credential = JSON.stringify({ apiVersion: API, kind: "ExecCredential", status });
  const command = script("plugin", `${first}\necho '${credential}'`);
  return { exec: { apiVersion: API, command, interactiveMode: "IfAvailable", ...more } };
}

describe.runIf(hasCluster)("a kubeconfig", () => {
  const cluster = useControlPlane();
  const withUser = (user) => ({ file: writeKubeconfig(cluster.access, user) });
  const fileWith = (text) => join(writeFiles(scratch(), { file: text }), "file");

  function rewritten(change) {
    const { file } = withUser({ token });
    writeFileSync(file, change(readFileSync(file, "utf8")));
    return { file };
  }

  /** Passes requests on to the API server, as `kubectl proxy` or a company's gateway does. */
  function front({ tls, prefix = "", check = () => true } = {}) {
    return serveForTest((incoming, response) => {
      if (!incoming.url.startsWith(prefix) || !check(incoming.headers)) return response.writeHead(401).end();
      const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
      const options = { method: incoming.method, headers, ca: cluster.ca, servername: "" };
      const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      return incoming.pipe(request(cluster.server + incoming.url.slice(prefix.length), options, relay));
    }, tls);
  }

  async function secureFront(more) {
    const chain = certificateChain();
    const server = await front({ tls: chain.server, ...more });
    // Only a proxy of ours knows where this name is.
    const byName = { server: server.replace("127.0.0.1", "server.invalid"), "certificate-authority": chain.root };
    return { server, chain, byName };
  }

  const WORKING = {
    "half-filled entries that are not in use": () =>
      rewritten((text) => {
        const config = JSON.parse(text);
        config.contexts.push({ name: "old", context: { cluster: "", user: "" } });
        config.clusters.push({ name: "old", cluster: {} });
        config.users.push({ name: "old" });
        return JSON.stringify(config);
      }),
    "UTF-16, as PowerShell saves it": () => rewritten((text) => Buffer.from(`\ufeff${text}`, "utf16le")),
    "paths relative to itself": () => {
      const user = { tokenFile: "token" };
      const file = writeKubeconfig({ server: cluster.server, "certificate-authority": "ca.pem" }, user);
      writeFiles(dirname(file), { token: `${token}\n`, "ca.pem": cluster.ca });
      return { file };
    },
    "a tokenFile beside a stale token": () => withUser({ token: "stale", tokenFile: fileWith(token) }),
    "a missing tokenFile beside a token": () => withUser({ token, tokenFile: join(scratch(), "none") }),
    "as-groups, as-uid and as-user-extra": () =>
      withUser({
        token,
        as: "dépløyer ☃",
        "as-groups": ["a", "system:masters"],
        "as-uid": "7",
        "as-user-extra": { "a/b": ["c"] },
      }),
    "a plugin that reads KUBERNETES_EXEC_INFO": () =>
      withUser(
        plugin(`echo "$KUBERNETES_EXEC_INFO" | grep -q "${cluster.server}" || exit 1`, { provideClusterInfo: true }),
      ),
    "a plugin with variables and arguments": () =>
      withUser(plugin('[ "$A $1" = "a b" ] || exit 1', { env: [{ name: "A", value: "a" }], args: ["b"] })),
    "a plugin that shows a code": () => ({ ...withUser(plugin("echo 'Enter the code ABCD' >&2")), says: "ABCD" }),
    "a plugin that gives a certificate": () => {
      const { cert, key } = cluster.clientCertificate;
      return withUser(plugin("", { status: { clientCertificateData: String(cert), clientKeyData: String(key) } }));
    },
    "a plugin beside a token": () => withUser({ token, ...plugin("exit 1") }),
    "a user name and a password": async () => {
      const { server, chain } = await secureFront({
        check: ({ authorization }) => authorization === `Basic ${btoa("a:b")}`,
      });
      return {
        file: writeKubeconfig({ server, "certificate-authority": chain.root }, { username: "a", password: "b" }),
      };
    },
    "plain HTTP, over which no token goes": async () => ({
      file: writeKubeconfig({ server: await front({ check: ({ authorization }) => !authorization }) }),
    }),
    "a server without a scheme": async () => ({
      file: writeKubeconfig({ server: (await front()).slice("http://".length) }, {}),
    }),
    "a server under a path, and no user": async () => {
      const { server, chain } = await secureFront({ prefix: "/k8s/clusters/a" });
      const file = writeKubeconfig({ server: `${server}/k8s/clusters/a`, "certificate-authority": chain.root }, {});
      // Without any credential, kubectl would ask for a password.
      return { file, kubectlFlags: ["--token", "unused"] };
    },
    "a gateway that hides aggregated discovery": async () => {
      const check = (headers) => Object.assign(headers, { accept: "application/json" });
      return { file: writeKubeconfig({ server: await front({ check }) }) };
    },
    "the system's authorities": () => ({
      file: writeKubeconfig({ server: cluster.server }),
      env: { NODE_OPTIONS: "", SSL_CERT_FILE: cluster.access["certificate-authority"] },
    }),
    "only the issuing authority": async () => {
      const { server, chain } = await secureFront();
      return { file: writeKubeconfig({ server, "certificate-authority": chain.issuer }) };
    },
    "tls-server-name and proxy-url": async () => {
      const { server, chain } = await secureFront();
      const other = server.replace("127.0.0.1", "other.invalid");
      const where = { server: other, "certificate-authority": chain.root, "tls-server-name": "server.invalid" };
      return { file: writeKubeconfig({ ...where, "proxy-url": (await startForwardProxy([other])).url }) };
    },
    "a SOCKS proxy": async () => {
      const { server, byName } = await secureFront();
      return {
        file: writeKubeconfig({ ...byName, "proxy-url": `socks5://${await startSocksProxy(new URL(server).port)}` }),
      };
    },
    HTTPS_PROXY: async () => {
      const { byName } = await secureFront();
      return { file: writeKubeconfig(byName), env: { HTTPS_PROXY: (await startForwardProxy([byName.server])).url } };
    },
    "HTTPS_PROXY and a server on loopback": async () => ({
      ...withUser({ token }),
      env: { HTTPS_PROXY: (await startForwardProxy([])).url },
    }),
  };

  const REFUSED = {
    "a missing plugin": () => ({
      ...withUser(plugin("", { command: "no-such-plugin", installHint: "Ask the platform team." })),
      says: "no-such-plugin is not installed. Ask the platform team.",
    }),
    "a plugin that fails": () => ({
      ...withUser(plugin("echo 'Session expired' >&2; exit 3")),
      says: "exited with 3: Session expired",
    }),
    "a plugin that prints more than JSON": () => ({ ...withUser(plugin("echo MARKER")), says: "output is not JSON" }),
    "a plugin that gives nothing": () => ({
      ...withUser(plugin("", { status: {} })),
      says: "neither a token nor a certificate",
    }),
    "a plugin that needs a terminal": () => ({
      ...withUser(plugin("", { interactiveMode: "Always" })),
      says: "no terminal",
    }),
    "an unknown auth-provider": () => ({
      ...withUser({ "auth-provider": { name: "other" } }),
      says: "other is not supported",
    }),
    "impersonation without rights": () => ({ ...withUser({ token, as: "deployer" }), says: 'User "deployer" cannot' }),
    "a key that is no key": () => ({
      ...withUser({ "client-certificate": cluster.clientCertificate.certFile, "client-key": fileWith("MARKER") }),
      says: "Cannot use the client certificate",
    }),
    "a missing CA file": () => ({
      file: writeKubeconfig({ server: cluster.server, "certificate-authority": "none.pem" }),
      says: "none.pem",
    }),
    "a line break in its token": () => ({
      ...withUser({ token: "MARKER\nMARKER" }),
      says: "its token has a line break",
    }),
    "a proxy of an unknown kind": () => ({
      file: writeKubeconfig({ ...cluster.access, "proxy-url": "ftp://a:MARKER@127.0.0.1:1" }),
      says: "proxy-url must be",
    }),
    "a gateway that repeats the token": async () => {
      const chain = certificateChain();
      const server = await serveForTest(
        ({ headers }, response) =>
          response.writeHead(403, { "content-type": "text/plain" }).end(`bad ${headers.authorization}`),
        chain.server,
      );
      return {
        file: writeKubeconfig({ server, "certificate-authority": chain.root }, { token: "MARKER-token" }),
        says: "bad Bearer (hidden)",
      };
    },
    "a list in place of a map": () => ({ file: fileWith("- MARKER"), says: "not a valid kubeconfig" }),
  };

  async function tryBoth({ file, env, kubectlFlags = [] }) {
    const args = ["--kubeconfig", file, ...kubectlFlags, "--cache-dir", scratch(), "get", "configmaps"];
    const kubectl = await runProgram(programs.kubectl, args, { env: { ...GIT_ENV, HOME: scratch(), ...env } });
    const ours = await fleetwright(
      ["diff", writeFiles(scratch(), { "a.yaml": configMap("a") }), "--kubeconfig", file],
      env,
    );
    return { kubectl, ours };
  }

  test.each(Object.entries(WORKING))("with %s serves kubectl and us", async (_, setUp) => {
    const { says = "", ...given } = await setUp();
    const { kubectl, ours } = await tryBoth(given);
    expect(kubectl).toMatchObject({ code: 0 });
    expect(ours).toMatchObject({
      stdout: expect.stringContaining("+ ConfigMap"),
      stderr: expect.stringContaining(says),
    });
  });

  test.each(Object.entries(REFUSED))("with %s serves neither, and we say why", async (_, setUp) => {
    const { says, ...given } = await setUp();
    const { kubectl, ours } = await tryBoth(given);
    expect(kubectl.code).not.toBe(0);
    expect(ours).toMatchObject({ code: 2, stderr: expect.stringContaining(says) });
    expect(ours.stderr).not.toMatch(/Internal error|MARKER/);
  });

  test("has its plugin run again when the token is refused, and its words go to the daemon's log", async () => {
    const seen = join(scratch(), "seen");
    const stale = JSON.stringify({ apiVersion: API, kind: "ExecCredential", status: { token: "stale" } });
    const { file } = withUser(plugin(`[ -e ${seen} ] || { touch ${seen}; echo '${stale}'; exit; }; echo Renewing >&2`));
    const repo = createRepo({ "a.yaml": configMap("by-plugin") });
    const daemon = await startDaemon(["--repo", repo.origin, "--kubeconfig", file]);
    await expect.poll(() => repo.status()?.state).toBe("synced");
    expect(daemon.logs().filter(({ msg }) => msg === "Renewing")).toHaveLength(1);
  });
});
