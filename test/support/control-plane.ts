// Starts a real API server for a suite of tests, and gives them a person's access to it.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { beforeAll, expect, vi } from "vitest";
import { lazy } from "../../src/lib/collections.ts";
import { startEtcd } from "./etcd.ts";
import { certificate, freePort, lastingScratch, programs, scratch, startProgram, THRIFTY_GO } from "./programs.ts";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";
const PATIENCE = { timeout: 90_000, interval: 100 };

export const TOKENS = { tool: "token-of-the-tool", human: "token-of-a-human", nobody: "token-without-rights" };

export const serverMinor = lazy(() =>
  Number(/v1\.(\d+)/.exec(execFileSync(programs["kube-apiserver"], ["--version"]))[1]),
);

export function writeKubeconfig(cluster, user = { token: TOKENS.tool }, context = "local", folder = scratch()) {
  const file = join(folder, "kubeconfig");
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
export async function startControlPlane(env = {}) {
  const folder = lastingScratch();
  const etcd = await startEtcd(folder, env);
  const port = await freePort();
  const serving = certificate(folder, "serving");
  const clientCertificate = certificate(folder, "client", "/CN=by-certificate/O=system:masters");
  const tokens = Object.entries(TOKENS).map(
    ([name, token]) => `${token},${name},${name},${name === "nobody" ? "none" : "system:masters"}\n`,
  );
  writeFileSync(join(folder, "tokens.csv"), tokens.join(""));
  const serverFlags = {
    "etcd-servers": etcd.url,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": port,
    "tls-cert-file": serving.certFile,
    "tls-private-key-file": serving.keyFile,
    "client-ca-file": clientCertificate.certFile,
    "token-auth-file": join(folder, "tokens.csv"),
    "allow-privileged": true,
    "authorization-mode": "RBAC",
    "endpoint-reconciler-type": "none",
    "service-cluster-ip-range": "10.96.0.0/16",
    "service-account-issuer": "https://localhost",
    "service-account-key-file": serving.certFile,
    "service-account-signing-key-file": serving.keyFile,
    "disable-admission-plugins": "ServiceAccount",
    // An old server would also listen without TLS.
    ...(serverMinor() < 20 && { "insecure-port": 0 }),
  };
  let killServer = null;
  const server = `https://127.0.0.1:${port}`;
  const access = { server, "certificate-authority": serving.certFile };
  const kubeconfigOf = (token) => writeKubeconfig(access, { token }, "local", lastingScratch());
  const humanConfig = kubeconfigOf(TOKENS.human);

  /** One request as a person, whose field manager is "human". */
  function send(method, path, body, moreHeaders) {
    const headers = { authorization: `Bearer ${TOKENS.human}`, "user-agent": "human", ...moreHeaders };
    return new Promise((resolve, reject) => {
      const onResponse = (response) =>
        text(response).then(
          (content) =>
            resolve({ status: response.statusCode, body: content.startsWith("{") ? JSON.parse(content) : content }),
          reject,
        );
      request(server + path, { method, headers, ca: serving.cert }, onResponse)
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
  }

  function call(method, path, body, type = "application/json") {
    return send(method, path, body, { "content-type": type });
  }

  async function succeed(...args) {
    const { status, body } = await call(...args);
    if (status >= 300) throw new Error(`${args[0]} ${args[1]}: ${status} ${body.message ?? body}`);
    return body;
  }

  /** As "group/version/plural", from the same discovery document that fleetwright reads. */
  async function servedResources() {
    const { body } = await send("GET", "/apis", undefined, { accept: DISCOVERY });
    if (!body.items) return servedByOldServer(body.groups);
    const served = body.items.flatMap(({ metadata, versions }) =>
      versions.flatMap(({ version, resources = [] }) =>
        resources.map(({ resource }) => `${metadata.name}/${version}/${resource}`),
      ),
    );
    return served.sort();
  }

  async function servedByOldServer(groups) {
    const versions = groups.flatMap((group) => group.versions.map(({ groupVersion }) => groupVersion));
    const lists = await Promise.all(versions.map((version) => succeed("GET", `/apis/${version}`)));
    return lists
      .flatMap(({ groupVersion, resources }) => resources.map(({ name }) => `${groupVersion}/${name}`))
      .sort();
  }

  async function startServer() {
    const flags = Object.entries(serverFlags).map(([name, value]) => `--${name}=${value}`);
    killServer = startProgram("kube-apiserver", flags, folder, env);
    await vi.waitFor(() => succeed("GET", "/readyz"), { ...PATIENCE, interval: 200 });
  }

  async function stopServer() {
    await killServer?.();
    killServer = null;
  }

  await startServer();
  // The server makes these two a moment after it is ready.
  await vi.waitFor(() => succeed("GET", "/api/v1/namespaces/kube-public"), PATIENCE);
  await vi.waitFor(() => succeed("GET", "/api/v1/namespaces/default/services/kubernetes"), PATIENCE);
  const [emptyRevision, builtIn] = [await etcd.revision(), await servedResources()];

  /** Removes all that was made since the start. Through etcd, as no controller would finish deleting a namespace. */
  async function reset() {
    if (!killServer) await startServer();
    await etcd.deleteCreatedAfter(emptyRevision);
    await vi.waitFor(async () => expect(await servedResources()).toEqual(builtIn), PATIENCE);
  }

  /** Returns a function that removes all that is made from now on, as `reset` does. */
  async function checkpoint() {
    const [revision, served] = [await etcd.revision(), await servedResources()];
    return async () => {
      await etcd.deleteCreatedAfter(revision);
      await vi.waitFor(async () => expect(await servedResources()).toEqual(served), PATIENCE);
    };
  }

  return {
    server,
    checkpoint,
    access,
    ca: serving.cert,
    clientCertificate,
    call,
    startServer,
    stopServer,
    reset,
    servedResources,
    kubeconfig: kubeconfigOf(TOKENS.tool),
    get: (path) => call("GET", path).then(({ status, body }) => (status === 404 ? undefined : body)),
    create: (path, body) => succeed("POST", path, body),
    patch: (path, body) => succeed("PATCH", path, body, "application/merge-patch+json"),
    apply: (path, body, manager = "human") =>
      succeed("PATCH", `${path}?fieldManager=${manager}`, body, "application/apply-patch+yaml"),
    remove: (path) => succeed("DELETE", path),
    kubectl: (args, input) =>
      execFileSync(programs.kubectl, ["--kubeconfig", humanConfig, "--cache-dir", folder, ...args], {
        input,
        env: { ...process.env, ...env },
        encoding: "utf8",
        stdio: "pipe",
      }),
    stop: () => Promise.all([stopServer(), etcd.stop()]),
  };
}

/** Control planes that this worker has started, and that no suite is using. */
const spares = [];
const SPARE_LIFE_MS = 10_000;

function keepAsSpare(controlPlane) {
  // Even an idle server takes processor time from the tests that need none.
  const expiry = setTimeout(() => {
    spares.splice(spares.indexOf(spare), 1);
    void controlPlane.stop();
  }, SPARE_LIFE_MS).unref();
  const spare = { controlPlane, expiry };
  spares.push(spare);
}

async function emptyControlPlane() {
  const spare = spares.pop();
  if (!spare) return startControlPlane(THRIFTY_GO);
  clearTimeout(spare.expiry);
  await spare.controlPlane.reset();
  return spare.controlPlane;
}

/** An empty control plane for all the tests of a suite. Emptying a used one is far cheaper than starting another. */
export function useControlPlane() {
  const cluster = {};
  beforeAll(async () => {
    const controlPlane = await emptyControlPlane();
    Object.assign(cluster, controlPlane);
    return () => keepAsSpare(controlPlane);
  });
  return cluster;
}

/** Installs CRDs, and waits until discovery lists every version that they serve. */
export async function install(cluster, crds) {
  for (const crd of crds) await cluster.apply(`${CRDS}/${crd.metadata.name}`, crd);
  const wanted = crds.flatMap(({ spec }) =>
    spec.versions.filter(({ served }) => served).map(({ name }) => `${spec.group}/${name}/${spec.names.plural}`),
  );
  await vi.waitFor(
    async () => expect(await cluster.servedResources()).toEqual(expect.arrayContaining(wanted)),
    PATIENCE,
  );
}
