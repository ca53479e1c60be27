import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, vi } from "vitest";
import { certificate, freePort, programs, scratch, startProgram } from "./programs.ts";

export const TOKENS = { tool: "token-of-the-tool", human: "token-of-a-human", nobody: "token-without-rights" };

export function writeKubeconfig(cluster, user = { token: TOKENS.tool }, context = "local") {
  const file = join(scratch(), "kubeconfig");
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": context,
    clusters: [{ name: context, cluster }],
    users: [{ name: context, user }],
    contexts: [{ name: context, context: { cluster: context, user: context } }],
  };
  writeFileSync(file, JSON.stringify(config));
  return file;
}

/** A real etcd and kube-apiserver on loopback. No controller runs: the tests play those. */
export async function startControlPlane() {
  const folder = scratch();
  const [client, peer, port] = [await freePort(), await freePort(), await freePort()];
  const serving = certificate(folder, "serving");
  const clientCertificate = certificate(folder, "client", "/CN=by-certificate/O=system:masters");
  const tokens = Object.entries(TOKENS).map(
    ([name, token]) => `${token},${name},${name},${name === "nobody" ? "none" : "system:masters"}\n`,
  );
  writeFileSync(join(folder, "tokens.csv"), tokens.join(""));
  const etcdUrl = `http://127.0.0.1:${client}`;
  const flags = (values) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);
  const etcdFlags = {
    "data-dir": join(folder, "etcd"),
    "listen-peer-urls": `http://127.0.0.1:${peer}`,
    "listen-client-urls": etcdUrl,
    "advertise-client-urls": etcdUrl,
  };
  const serverFlags = {
    "etcd-servers": etcdUrl,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": port,
    "tls-cert-file": serving.certFile,
    "tls-private-key-file": serving.keyFile,
    "client-ca-file": clientCertificate.certFile,
    "token-auth-file": join(folder, "tokens.csv"),
    "authorization-mode": "RBAC",
    "endpoint-reconciler-type": "none",
    "service-cluster-ip-range": "10.96.0.0/16",
    "service-account-issuer": "https://localhost",
    "service-account-key-file": serving.keyFile,
    "service-account-signing-key-file": serving.keyFile,
    "disable-admission-plugins": "ServiceAccount",
  };
  const stopEtcd = startProgram("etcd", flags(etcdFlags), folder);
  let stopServer = async () => {};
  const server = `https://127.0.0.1:${port}`;
  const access = { server, "certificate-authority": serving.certFile };
  const humanConfig = writeKubeconfig(access, { token: TOKENS.human });

  /** One request as a person, whose field manager is "human". */
  function call(method, path, body, type = "application/json") {
    const headers = { authorization: `Bearer ${TOKENS.human}`, "content-type": type, "user-agent": "human" };
    return new Promise((resolve, reject) => {
      const onResponse = async (response) => {
        const content = await text(response);
        resolve({ status: response.statusCode, body: content.startsWith("{") ? JSON.parse(content) : content });
      };
      request(server + path, { method, headers, ca: serving.cert }, onResponse)
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
  }

  async function succeed(...args) {
    const { status, body } = await call(...args);
    if (status >= 300) throw new Error(`${args[0]} ${args[1]}: ${status} ${body.message ?? body}`);
    return body;
  }

  async function startServer() {
    stopServer = startProgram("kube-apiserver", flags(serverFlags), folder);
    await vi.waitFor(() => succeed("GET", "/readyz"), { timeout: 90_000, interval: 200 });
  }

  await startServer();
  return {
    server,
    access,
    ca: serving.cert,
    clientCertificate,
    call,
    startServer,
    kubeconfig: writeKubeconfig(access),
    get: (path) => call("GET", path).then(({ status, body }) => (status === 404 ? undefined : body)),
    create: (path, body) => succeed("POST", path, body),
    patch: (path, body) => succeed("PATCH", path, body, "application/merge-patch+json"),
    remove: (path) => succeed("DELETE", path),
    kubectl: (args, input) =>
      execFileSync(programs.kubectl, ["--kubeconfig", humanConfig, "--cache-dir", folder, ...args], {
        input,
        encoding: "utf8",
        stdio: "pipe",
      }),
    stopServer: () => stopServer(),
    stop: () => Promise.all([stopServer(), stopEtcd()]),
  };
}

/** One control plane for all the tests of a suite. */
export function useControlPlane() {
  const cluster = {};
  beforeAll(async () => Object.assign(cluster, await startControlPlane()) && undefined);
  afterAll(() => cluster.stop?.());
  return cluster;
}

export function install(cluster, crds) {
  cluster.kubectl(
    ["apply", "--server-side", "-f", "-"],
    JSON.stringify({ apiVersion: "v1", kind: "List", items: crds }),
  );
  cluster.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
}
