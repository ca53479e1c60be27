// `npm run record-release`: runs a released build, and saves what it stores and prints. See docs/testing.md.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { fleetwright } from "../cli.ts";
import { install, useControlPlane } from "../control-plane.ts";
import { condition } from "../controllers.ts";
import { edited } from "../editing.ts";
import { CAPI_CRDS, capiCluster, configMap, crd, custom, deployment, namespace, secret, settings } from "../objects.ts";
import { scratch } from "../programs.ts";
import { createRepo, filesBelow, GIT_ENV, git, writeFiles } from "../repo.ts";
import { tanzuFiles } from "../tanzu.ts";
import { startTmc } from "../tmc.ts";
import { BROKEN, FIRST_COMMIT, PROPOSAL, SECOND_COMMIT } from "./embedded-fleet.ts";
import { RELEASES_FOLDER, statusTip } from "./fixtures.ts";
import { JSON_COMMANDS, jsonOf, metricsReaderOf, ruleIdsOf, usageOf } from "./interface.ts";

const { RELEASE, RELEASE_BUILD } = process.env;
if (!RELEASE || !RELEASE_BUILD)
  throw new Error("Set RELEASE to the release's name, and RELEASE_BUILD to a checkout of it that has been built.");
const RELEASED_CLI = join(RELEASE_BUILD, "dist", "cli.js");

const cluster = useControlPlane();

function save(path, content) {
  const text = typeof content === "string" ? content : `${JSON.stringify(content, null, 1)}\n`;
  writeFiles(join(RELEASES_FOLDER, RELEASE), { [path]: text });
}

/** One item on each line, for lists that nobody reads field by field. */
function saveList(path, items) {
  save(path, `[\n${items.map((item) => JSON.stringify(item)).join(",\n")}\n]\n`);
}

/** The config branches with their history, and the status branch's tip alone. */
function saveRepo(path, { origin }, branches = ["main"]) {
  const args = ["-C", origin, "fast-export", ...branches, "fleet-status~1..fleet-status"];
  save(path, execFileSync("git", args, { env: GIT_ENV, encoding: "utf8" }));
}

function syncer(repo, flags, env) {
  async function sync() {
    const { code, stderr } = await fleetwright(["sync", "--repo", repo.origin, ...flags], env, RELEASED_CLI);
    expect(code, stderr).toBeLessThan(2);
  }
  /** The tests ask later versions to write nothing, so the release itself must have nothing left to write. */
  async function settle() {
    await sync();
    const tip = statusTip(repo);
    await sync();
    expect(statusTip(repo), "the release has come to rest").toBe(tip);
  }
  return { sync, settle };
}

/** All of the CRD's file, and of Kubernetes' own kinds only ConfigMap. */
async function pullSchemas() {
  const spec = {
    type: "object",
    properties: { size: { type: "integer" } },
    "x-kubernetes-validations": [{ rule: "self.size < 9" }],
  };
  await install(cluster, [crd("example.com", "Widget", { spec })]);
  const folder = scratch();
  const pull = await fleetwright(["schemas", "pull", folder, "--kubeconfig", cluster.kubeconfig], {}, RELEASED_CLI);
  expect(pull.code, pull.stderr).toBe(0);
  const pulled = filesBelow(join(folder, ".fleetwright", "schemas", "default"));
  const builtIn = JSON.parse(pulled["kubernetes.json"]);
  const $defs = {};
  const wanted = new Set(["core.v1.ConfigMap"]);
  for (const name of wanted) {
    $defs[name] = builtIn.$defs[name];
    for (const [, other] of JSON.stringify($defs[name]).matchAll(/#\/\$defs\/([^"]+)/g)) wanted.add(other);
  }
  const allOf = builtIn.allOf.filter((each) => JSON.stringify(each).includes('core.v1.ConfigMap"'));
  return {
    ".fleetwright/schemas/apps/example.com.json": pulled["example.com.json"],
    ".fleetwright/schemas/apps/kubernetes.json": `${JSON.stringify({ ...builtIn, allOf, $defs })}\n`,
  };
}

/** The paths of the settings that the release's schema knows, and that none of these values uses. */
function unusedSettings(schema, values, path = "") {
  if (values.length === 0) return [path];
  if (schema.$ref) {
    const [file, name] = schema.$ref.split("#/$defs/");
    return unusedSettings(releasedSchema(file).$defs[name], values, path);
  }
  if (schema.items) return unusedSettings(schema.items, values.flat(), path);
  return Object.entries(schema.properties ?? {}).flatMap(([key, child]) => {
    const used = values.map((value) => value[key]).filter((value) => value !== undefined);
    return unusedSettings(child, used, `${path}/${key}`);
  });
}

function releasedSchema(file) {
  return JSON.parse(readFileSync(join(RELEASE_BUILD, "schemas", file), "utf8"));
}

function pushBranch({ work, origin }, branch, changes) {
  git(work, "checkout", "-b", branch, "main");
  writeFiles(work, changes);
  git(work, "add", "--all");
  git(work, "commit", "--message", branch);
  git(work, "push", origin, branch);
}

test("the embedded target, and the commands' JSON", async () => {
  expect(unusedSettings(releasedSchema("fleetwright.json"), [SECOND_COMMIT["fleetwright.yaml"]])).toEqual([]);
  const repo = createRepo({ ...FIRST_COMMIT, ...(await pullSchemas()) });
  const directory = scratch();
  const { sync, settle } = syncer(repo, ["--directory", directory]);
  function editLive(path, fields) {
    const file = `${path}.yaml`;
    writeFiles(directory, { [file]: { ...parse(readFileSync(join(directory, file), "utf8")), ...fields } });
  }

  await sync();
  // The workers of a rendered cluster are made only once its control plane is ready.
  editLive("rendered/KubeadmControlPlane.controlplane.cluster.x-k8s.io/eksa-system/shop", {
    status: { version: "v1.32.4", conditions: [condition("Available"), condition("Ready")] },
  });
  editLive("apps/ConfigMap/shop/edited", { data: { mode: "by-hand" } });
  editLive("cloud/ConfigMap/retail/old", { data: { mode: "by-hand" } });
  await sync();
  repo.push(SECOND_COMMIT);
  await settle();
  pushBranch(repo, "proposal", PROPOSAL);
  pushBranch(repo, "broken", BROKEN);

  const files = filesBelow(directory);
  const entries = Object.entries(files)
    .filter(([path]) => path.endsWith("inventory"))
    .flatMap(([, text]) => JSON.parse(text.split("\n")[1]));
  expect(entries.flatMap(Object.keys)).toEqual(expect.arrayContaining(["removal", "rolling", "policy", "revision"]));
  saveRepo("embedded/repository.fast-import", repo, ["main", "proposal", "broken"]);
  save("embedded/directory.json", files);
  for (const command of Object.keys(JSON_COMMANDS))
    save(`json/${command}.json`, await jsonOf(command, { repo, directory }, RELEASED_CLI));
});

test("a real API server", async () => {
  await install(cluster, CAPI_CRDS);
  const repo = createRepo({
    "app.yaml": [
      namespace("shop"),
      deployment("web", "shop", { resources: { requests: { cpu: "1000m" } } }),
      custom("v1", "Service", ["web", "shop"], { ports: [{ port: 80 }], selector: { app: "web" } }),
      secret("login", "shop", { password: "example-only" }),
      configMap("settings", "shop"),
    ],
    "stays.yaml": capiCluster("stays", "shop"),
    "leaves.yaml": capiCluster("leaves", "shop"),
    "slow.yaml": configMap("slow", "shop"),
  });
  const { sync, settle } = syncer(repo, ["--kubeconfig", cluster.kubeconfig]);
  await sync();
  await cluster.patch("/api/v1/namespaces/shop/configmaps/slow", { metadata: { finalizers: ["example.com/slow"] } });
  await cluster.patch("/api/v1/namespaces/shop/configmaps/settings", { data: { mode: "by-hand", theirs: "kept" } });
  repo.push({ "leaves.yaml": null, "slow.yaml": null });
  await settle();

  const lists = [
    "/api/v1/namespaces/fleetwright-system/configmaps",
    ...["configmaps", "secrets", "services"].map((plural) => `/api/v1/namespaces/shop/${plural}`),
    "/apis/apps/v1/namespaces/shop/deployments",
    ...CAPI_CRDS.map(({ spec }) => `/apis/${spec.group}/${spec.versions[0].name}/namespaces/shop/${spec.names.plural}`),
  ];
  const paths = ["/api/v1/namespaces/shop", "/api/v1/namespaces/fleetwright-system"];
  for (const list of lists)
    for (const { metadata } of (await cluster.get(list)).items) paths.push(`${list}/${metadata.name}`);
  const objects = await Promise.all(paths.map(async (path) => ({ path, object: await cluster.get(path) })));
  saveRepo("cluster/repository.fast-import", repo);
  saveList("cluster/crds.json", CAPI_CRDS);
  saveList("cluster/objects.json", objects);
});

test("Mission Control", async () => {
  const tmc = await startTmc();
  // The server never returns this password. Only the inventory tells that it has been sent.
  const login = { name: "login", value: { password: "example-only" } };
  const orders = edited(tanzuFiles(), { "cluster/topology/variables/1": login })["cluster.yaml"];
  const repo = createRepo({
    ...settings({ targets: [{ name: "default", backend: "tmc" }] }),
    "orders.yaml": orders,
    "leaves.yaml": { ...orders, fullName: { ...orders.fullName, name: "leaves" } },
  });
  const { sync, settle } = syncer(repo, [], tmc.saas);
  await sync();
  repo.push({ "leaves.yaml": null });
  await settle();
  expect(repo.status().inventory.entries).toHaveLength(2);
  saveRepo("mission-control/repository.fast-import", repo);
  saveList(
    "mission-control/clusters.json",
    [...tmc.clusters].map(([name, state]) => ({ name, ...state, pools: Object.fromEntries(state.pools) })),
  );
});

test("rules, flags and metrics", async () => {
  save("interface/rules.json", await ruleIdsOf(RELEASED_CLI));
  save("interface/usage.json", await usageOf(RELEASED_CLI));
  const readMetrics = await metricsReaderOf(RELEASED_CLI);
  const unsampled = async () => Object.entries(await readMetrics()).filter(([, { labels }]) => labels === null);
  await expect.poll(unsampled).toEqual([]);
  save("interface/metrics.json", await readMetrics());
});
