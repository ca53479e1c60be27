// A stand-in for Tanzu Mission Control and its two sign-in services, written from a description of its API.

import { createHash, randomUUID } from "node:crypto";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import { lazy } from "../../src/lib/collections.ts";
import { listenForTest } from "./http-server.ts";
import { certificate, lastingScratch } from "./programs.ts";

const API_TOKEN = "api-token-marker";
export const PASSWORD = "password-marker";
const GRPC_CODES = { 400: 3, 401: 16, 403: 7, 404: 5, 409: 6, 429: 8, 500: 13 };
const CLUSTERS =
  /^\/v1alpha1\/managementclusters\/([^/]+)\/provisioners\/([^/]+)\/tanzukubernetesclusters(?:\/([^/]+))?(\/nodepools)?(?:\/([^/]+))?$/;
const tlsOnce = lazy(() => certificate(lastingScratch(), "tmc"));

export function refusal(status, message = "refused") {
  return [status, { error: message, code: GRPC_CODES[status], message, details: [] }];
}

function classVariable(name, openAPIV3Schema, required) {
  const raw = Buffer.from(JSON.stringify({ openAPIV3Schema })).toString("base64");
  return { name, ...(required && { required }), schema: { template: { raw } } };
}

/** Adds defaults, drops zero values, blanks passwords and changes the order. */
function stored(list = [], added = []) {
  const own = list.map(({ name, value }) => ({
    name,
    value: value?.password ? { ...value, password: "", rotate: true } : value,
  }));
  return [...own, ...added.filter(({ name }) => !own.some((each) => each.name === name))].reverse();
}

export async function startTmc(tlsOptions = {}) {
  const tls = tlsOnce();
  const tokens = new Set();
  const challenges = new Map();
  const tmc = {
    /** By name: { resource, pools, phase, polls }. */
    clusters: new Map(),
    requests: [],
    signIns: 0,
    /** How long before its creation a cluster claims to have been created, to spare tests the wait for pools. */
    headStartMs: 60_000,
    /** How many reads each phase lasts. */
    lag: 0,
    workersClasses: ["node-pool"],
    /** Given the request and the function that serves it. */
    intercept: (_request, serve) => serve(),
    expireTokens: () => tokens.clear(),
    writes: () => tmc.requests.filter(({ method }) => method !== "GET").map(({ method, name }) => `${method} ${name}`),
    pools: (name = "orders") =>
      Object.fromEntries([...tmc.clusters.get(name).pools].map(([pool, { spec }]) => [pool, spec.replicas ?? 0])),
  };

  function issue() {
    const access_token = `access-marker-${++tmc.signIns}`;
    tokens.add(`Bearer ${access_token}`);
    return [200, { access_token, expires_in: 1799, id_token: "id-marker", refresh_token: "refresh-marker" }];
  }

  function signIn({ url, headers, body }) {
    const [form, query] = [new URLSearchParams(body), url.searchParams];
    if (url.pathname.startsWith("/csp/")) return form.get("refresh_token") === API_TOKEN ? issue() : refusal(400);
    if (url.pathname.endsWith("/token")) {
      const challenge = createHash("sha256").update(form.get("code_verifier")).digest("base64url");
      return challenges.get(form.get("code")) === challenge ? issue() : refusal(400);
    }
    const code = randomUUID();
    challenges.set(code, query.get("code_challenge"));
    const answer =
      headers["pinniped-password"] === PASSWORD
        ? { code }
        : { error: "access_denied", error_description: "wrong password" };
    return [
      302,
      {},
      { location: `${query.get("redirect_uri")}?${new URLSearchParams({ ...answer, state: query.get("state") })}` },
    ];
  }

  function putCluster(cluster, { fullName, meta, spec }, phase) {
    const { variables, network, nodePools, ...topology } = spec.topology;
    if (nodePools) return refusal(400, "pools are separate resources");
    cluster.resource = {
      fullName,
      meta: {
        ...meta,
        ...cluster.identity,
        resourceVersion: randomUUID(),
        labels: { ...meta.labels, "tmc.cloud.vmware.com/creator": "someone" },
      },
      spec: {
        ...spec,
        tmcManaged: true,
        topology: {
          ...topology,
          variables: stored(variables, [
            { name: "TKR_DATA", value: { release: "x" } },
            { name: "ntp", value: "pool" },
          ]),
          network: { pods: { cidrBlocks: ["192.168.0.0/16"] }, services: { cidrBlocks: ["10.96.0.0/12"] }, ...network },
        },
      },
    };
    Object.assign(cluster, { phase, polls: 0 });
    return [200, { tanzuKubernetesCluster: cluster.resource }];
  }

  function createCluster({ tanzuKubernetesCluster: given }) {
    if (tmc.clusters.has(given.fullName.name)) return refusal(409);
    const identity = { uid: randomUUID(), creationTime: new Date(Date.now() - tmc.headStartMs).toISOString() };
    tmc.clusters.set(given.fullName.name, { identity, pools: new Map() });
    return putCluster(tmc.clusters.get(given.fullName.name), given, "CREATING");
  }

  function serveCluster(name, cluster, { method, url, json }) {
    if (method === "GET") return readCluster(name, cluster);
    if (method === "DELETE") {
      Object.assign(cluster, { phase: "DELETING", polls: 0 });
      return url.searchParams.get("force") === "false" ? [200, {}] : refusal(400);
    }
    const given = json.tanzuKubernetesCluster;
    return given.meta.resourceVersion === cluster.resource.meta.resourceVersion
      ? putCluster(cluster, given, "UPDATING")
      : refusal(409);
  }

  function readCluster(name, cluster) {
    const isOver = ++cluster.polls > tmc.lag;
    if (isOver && cluster.phase === "DELETING") return tmc.clusters.delete(name) && refusal(404);
    if (isOver && cluster.phase.endsWith("ING")) cluster.phase = "READY";
    return [
      200,
      {
        tanzuKubernetesCluster: {
          ...cluster.resource,
          status: { phase: cluster.phase, conditions: cluster.conditions },
        },
      },
    ];
  }

  function listPools({ pools, phase }, { url }) {
    const offset = Number(url.searchParams.get("pagination.offset"));
    const nodepools = [...pools.values()]
      .reverse()
      .slice(offset, offset + 1)
      .map((pool) => ({ status: { phase }, ...pool }));
    return [200, pools.size > 0 ? { nodepools, totalCount: String(pools.size) } : {}];
  }

  function servePool({ pools, identity }, { method, name, json }) {
    if (method === "POST" && pools.has(name)) return refusal(409);
    if (method !== "POST" && !pools.has(name)) return refusal(404);
    if (method === "GET") return [200, { nodepool: pools.get(name) }];
    if (method === "DELETE") return pools.delete(name) && [200, {}];
    if (Date.now() - Date.parse(identity.creationTime) < 29_000) return refusal(400, "too soon after the cluster");
    const { replicas, overrides, ...spec } = json.nodepool.spec;
    pools.set(json.nodepool.fullName.name, {
      ...json.nodepool,
      spec: { ...spec, ...(replicas && { replicas }), overrides: stored(overrides, [{ name: "TKR_DATA", value: {} }]) },
    });
    return [200, json];
  }

  function serveOthers({ url }) {
    if (url.pathname.endsWith("/clusterclasses")) {
      const login = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
      const variables = [
        classVariable("vmClass", { type: "string" }, true),
        classVariable("days", { type: "integer", minimum: 7 }),
        classVariable("login", login),
      ];
      const clusterClasses = [
        { fullName: { name: "standard" }, spec: { workersClasses: tmc.workersClasses, variables } },
      ];
      return [200, url.searchParams.get("searchScope.name") === "standard" ? { clusterClasses, totalCount: "1" } : {}];
    }
    const [, , , name, kubeconfig] = url.pathname.split("/");
    const cluster = tmc.clusters.get(name);
    if (!cluster || !url.searchParams.get("fullName.provisionerName")) return refusal(404);
    if (kubeconfig) return [200, { status: "READY", kubeconfig: "kubeconfig-marker", ...cluster.kubeconfig }];
    return [
      200,
      { cluster: { status: { phase: cluster.phase, health: cluster.polls > 2 * tmc.lag ? "HEALTHY" : "WARNING" } } },
    ];
  }

  function serveApi(request) {
    const [path, , , name, pools, pool] = CLUSTERS.exec(request.url.pathname) ?? [];
    if (!path) return serveOthers(request);
    if (!name) return createCluster(request.json);
    const cluster = tmc.clusters.get(name);
    if (!cluster) return refusal(404);
    if (!pools) return serveCluster(name, cluster, request);
    return (pool || request.method === "POST" ? servePool : listPools)(cluster, request);
  }

  function answer({ method, url: path, headers }, body) {
    const request = { method, headers, body, url: new URL(path, "https://127.0.0.1") };
    if (!path.startsWith("/v1alpha1/")) return signIn(request);
    if (!tokens.has(headers.authorization)) return refusal(401);
    request.json = body && JSON.parse(body);
    request.name = Object.values(request.json)[0]?.fullName.name ?? request.url.pathname.split("/").at(-1);
    tmc.requests.push(request);
    return tmc.intercept(request, () => serveApi(request));
  }

  const server = createServer({ ...tls, ...tlsOptions }, async (request, response) => {
    const [status, body, headers] = await answer(request, await text(request));
    response.writeHead(status, headers).end(JSON.stringify(body));
  });
  const host = `127.0.0.1:${await listenForTest(server)}`;
  const common = { TMC_ENDPOINT: host, VMW_CLOUD_ENDPOINT: host, CA_FILE: tls.certFile };
  return Object.assign(tmc, {
    saas: { ...common, VMW_CLOUD_API_TOKEN: API_TOKEN, PROJECT_ID: "project" },
    selfManaged: { ...common, OIDC_ISSUER: host, TMC_SM_USERNAME: "ops", TMC_SM_PASSWORD: PASSWORD },
  });
}
