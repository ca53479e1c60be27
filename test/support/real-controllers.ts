// Starts other projects' controllers, from the folder that CONTROLLERS names, beside a real API server.

import { readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { loadAll } from "js-yaml";
import { beforeAll, vi } from "vitest";
import { install, startControlPlane, TOKENS, writeKubeconfig } from "./control-plane.ts";
import { certificate, freePort, lastingScratch, programs, startExecutable } from "./programs.ts";

const FOLDER = process.env.CONTROLLERS;
export const hasControllers = Boolean(FOLDER);

const CLUSTER_API_MANAGERS = ["capi-core", "capi-kcp", "capi-bootstrap", "capi-dev"];
const KUBERNETES_CONTROLLERS = ["garbagecollector", "namespace", "deployment", "replicaset", "clusterrole-aggregation"];
/** Cluster API finds out from these labels which versions of another manager's kinds it can use. */
const CONTRACT_LABELS = { "cluster.x-k8s.io/v1beta1": "v1beta1", "cluster.x-k8s.io/v1beta2": "v1beta2" };
/** While one of these is off, the webhooks refuse its fields whatever they hold. */
const ALPHA_GATES = ["RuntimeSDK", "KubeadmBootstrapFormatIgnition", "MachineTaintPropagation"];
const OLM_PORT = 8080;
const FEWER_COLLECTIONS = { GOGC: "400" };
const START_MS = 600_000;

/** The controllers listen on every address, and have no flag against that. */
export function requireOnlyLoopback(interfaces = networkInterfaces()) {
  const reachable = Object.keys(interfaces).filter((name) => interfaces[name].some(({ internal }) => !internal));
  if (reachable.length === 0) return;
  throw new Error(
    `The controllers would listen on ${reachable.join(", ")}. Use \`npm run test:controllers\`, which leaves only loopback.`,
  );
}

function readObjects(...path) {
  return loadAll(readFileSync(join(FOLDER, "config", ...path), "utf8")).filter(Boolean);
}

function crdsOf(program) {
  return readdirSync(join(FOLDER, "config", program, "crds")).flatMap((file) => readObjects(program, "crds", file));
}

function untilListening(port, program, folder) {
  const knock = () =>
    new Promise((resolve, reject) => {
      const socket = connect(port, "127.0.0.1", () => resolve(socket.destroy()));
      socket.on("error", () => reject(new Error(`${program} has not started:\n${lastLines(folder, program)}`)));
    });
  return vi.waitFor(knock, { timeout: 180_000, interval: 300 });
}

function lastLines(folder, program) {
  return readFileSync(join(folder, `${program}.log`), "utf8").slice(-2000);
}

/** Adds what Cluster API's own installation would: the contract's labels, and the conversion between versions. */
function completedCrd(crd, program, clientConfig) {
  const labels = { ...crd.metadata.labels, ...(program !== "capi-core" && CONTRACT_LABELS) };
  const conversion = { strategy: "Webhook", webhook: { conversionReviewVersions: ["v1"], clientConfig } };
  return {
    ...crd,
    metadata: { ...crd.metadata, labels },
    spec: { ...crd.spec, ...(crd.spec.versions.length > 1 && { conversion }) },
  };
}

async function installWebhooks(cluster, { program, endpoint }) {
  for (const configuration of readObjects(program, "webhooks.yaml")) {
    // Every manager gives its configurations the same names.
    const name = `${program}-${configuration.metadata.name}`;
    const webhooks = configuration.webhooks.map((webhook) => ({
      ...webhook,
      timeoutSeconds: 30,
      clientConfig: endpoint(webhook.clientConfig.service.path),
    }));
    const path = `/apis/${configuration.apiVersion}/${configuration.kind.toLowerCase()}s/${name}`;
    await cluster.apply(path, { ...configuration, metadata: { name }, webhooks });
  }
}

async function startClusterApi(cluster, folder, run, moreGates = []) {
  const { cert } = certificate(folder, "tls");
  const managers = [];
  for (const program of CLUSTER_API_MANAGERS) {
    const port = await freePort();
    const endpoint = (path) => ({ url: `https://127.0.0.1:${port}${path}`, caBundle: cert.toString("base64") });
    managers.push({ program, port, endpoint });
  }
  const crds = managers.flatMap(({ program, endpoint }) =>
    crdsOf(program).map((crd) => completedCrd(crd, program, endpoint("/convert"))),
  );
  await install(cluster, crds);
  for (const { program, port } of managers) {
    const flags = [
      `--webhook-port=${port}`,
      `--webhook-cert-dir=${folder}`,
      `--health-addr=127.0.0.1:${await freePort()}`,
      "--diagnostics-address=0",
      // Some edits are noticed only at a resync, and the default is ten minutes.
      "--sync-period=1m",
      `--feature-gates=${["ClusterTopology", ...moreGates].map((gate) => `${gate}=true`).join(",")}`,
      "--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields",
    ];
    // No socket has this name, so the test provider cannot reach a real Docker.
    run(program, flags, { POD_IP: "127.0.0.1", DOCKER_HOST: `unix://${folder}/absent.sock` });
  }
  // A webhook that is registered before it answers would refuse every write.
  for (const { program, port } of managers) await untilListening(port, program, folder);
  for (const manager of managers) await installWebhooks(cluster, manager);
}

async function startOlm(cluster, folder, run) {
  await install(cluster, crdsOf("olm"));
  await cluster.create("/api/v1/namespaces", { metadata: { name: "olm" } });
  const settings = { apiVersion: "operators.coreos.com/v1", kind: "OLMConfig", metadata: { name: "cluster" } };
  await cluster.create("/apis/operators.coreos.com/v1/olmconfigs", settings);
  run("olm", ["--namespace=olm", "--writeStatusName="]);
  await untilListening(OLM_PORT, "olm", folder);
}

const STARTERS = {
  "cluster-api": startClusterApi,
  "cluster-api-with-alpha-features": (cluster, folder, run) => startClusterApi(cluster, folder, run, ALPHA_GATES),
  olm: startOlm,
};

/**
 * A control plane for all the tests of a suite, with Kubernetes' own controllers and those of `systems`, which are
 * keys of `STARTERS`. No pod runs. The result is that of `useControlPlane`, and `logs` is the folder of the controllers' logs.
 */
export function useRealControllers(...systems) {
  const cluster = {};
  beforeAll(async () => {
    requireOnlyLoopback();
    const folder = lastingScratch();
    Object.assign(cluster, await startControlPlane(FEWER_COLLECTIONS), { logs: folder });
    const kubeconfig = writeKubeconfig(cluster.access, { token: TOKENS.human }, "local", folder);
    const stops = [];
    function run(program, flags, env = {}) {
      const path = programs[program] ?? join(FOLDER, program);
      stops.push(
        startExecutable(path, flags, folder, { ...FEWER_COLLECTIONS, KUBECONFIG: kubeconfig, HOME: folder, ...env }),
      );
    }
    for (const system of systems) await STARTERS[system](cluster, folder, run);
    // It starts last, so that its garbage collector knows the new kinds at once.
    run("kube-controller-manager", [
      `--kubeconfig=${kubeconfig}`,
      "--secure-port=0",
      "--leader-elect=false",
      `--controllers=${KUBERNETES_CONTROLLERS.join(",")}`,
    ]);
    return () => Promise.all([...stops.map((stop) => stop()), cluster.stop()]);
  }, START_MS);
  return cluster;
}
