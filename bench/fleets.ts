// Generates the fleets that the benchmarks measure.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { envsubst } from "../src/lib/envsubst.ts";
import { configMap, deployment, namespace } from "../test/support/objects.ts";
import { ROOT } from "../test/support/programs.ts";

const example = (path) => readFileSync(join(ROOT, "example-repo", path), "utf8");
const repeat = (count, files) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => Object.entries(files(index))).flat());
const hex = (number) => number.toString(16).padStart(4, "0").replace(/../, "$&:");

const GOOGLE_VALUES = {
  KUBERNETES_VERSION: "v1.33.4",
  GCP_PROJECT: "example-reports",
  WORKER_MACHINE_COUNT: "2",
  POD_CIDR: "10.130.0.0/16",
  NODE_CIDR: "10.30.0.0/22",
};

function googleCluster(name) {
  return envsubst(example("templates/google.yaml"), (variable) => ({ ...GOOGLE_VALUES, CLUSTER_NAME: name })[variable]);
}

/** The same clusters twice: as a set, and with a file for each. */
export function setAndWrittenOut(count) {
  const names = Array.from({ length: count }, (_, index) => `store-${index}`);
  const spec = { template: "template.yaml", table: "stores.csv", variables: GOOGLE_VALUES };
  const set = {
    "set.yaml": { apiVersion: "fleetwright.dev/v1", kind: "ClusterSet", metadata: { name: "stores" }, spec },
    "template.yaml": example("templates/google.yaml"),
    "stores.csv": ["CLUSTER_NAME", ...names].join("\n"),
  };
  return { set, writtenOut: Object.fromEntries(names.map((name) => [`${name}.yaml`, googleCluster(name)])) };
}

/** Clusters on Google Cloud, each of 8 objects in 4 files. */
export function cloudClusters(count) {
  const google = googleCluster("reports");
  return repeat(count, (index) => {
    const team = `team-${index}`;
    const [cluster, infra, control, workers, bootstrap, template] = google
      .replaceAll("namespace: clusters", `namespace: ${team}`)
      .replaceAll("example-reports", `example-${team}`)
      .split("---\n");
    const small = (text) => text.replace(/(?<=GCPMachineTemplate(?:, |\nmetadata: \{ )name: "reports)/, "-small");
    return {
      [`${team}/namespace.yaml`]: namespace(team),
      [`${team}/cluster.yaml`]: [cluster, infra].join("---\n"),
      [`${team}/control-plane.yaml`]: [small(control), small(template)].join("---\n"),
      [`${team}/workers.yaml`]: [workers, bootstrap, template].join("---\n"),
    };
  });
}

/** Bare-metal sites, each with a cluster and a pool of its own. */
export function sites(count, servers = 11) {
  const manifests = `${example("sites/ams/cluster.yaml")}---\n${example("sites/ams/machines.yaml")}`;
  return repeat(count, (site) => {
    const row = (_, server) => {
      const address = (net) => `10.${net}.${1 + Math.floor(server / 250)}.${1 + (server % 250)}`;
      const role = ["cp", "web", "storage"][server % 3];
      return `s${site}-${server},02:00:${hex(site)}:${hex(server)},${address(10)},255.255.0.0,10.10.0.1,10.10.0.53,role=${role},/dev/sda,${address(11)},bmc-login`;
    };
    return {
      [`site-${site}/cluster.yaml`]: manifests
        .replaceAll("namespace: clusters", `namespace: s${site}`)
        .replace(/\bams\b/g, `s${site}`),
      [`site-${site}/hardware.csv`]: [
        example("sites/ams/hardware.csv").split("\n")[0],
        ...Array.from({ length: servers }, row),
      ].join("\n"),
    };
  });
}

/** Objects of built-in kinds in the namespace `ns`, four to a file. */
export function workloads(objects, ns) {
  return repeat(objects / 4, (index) => ({
    [`app-${index}.yaml`]: [
      deployment(`app-${index}`, ns),
      ...["a", "b", "c"].map((part) => configMap(`app-${index}-${part}`, ns)),
    ],
  }));
}
