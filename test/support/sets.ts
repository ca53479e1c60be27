// A small set of Cluster API clusters, and the Secret through which one of them is reached.

import { capiCluster, secret } from "./objects.ts";
import { textOf } from "./repo.ts";

export function clusterSet(spec, metadata = {}) {
  return {
    apiVersion: "fleetwright.dev/v1",
    kind: "ClusterSet",
    metadata: { name: "stores", ...metadata },
    spec: { template: "template.yaml", ...spec },
  };
}

/** `capiCluster` with the variables CLUSTER_NAME, VERSION, WORKERS and GPU. Its machine template has an image. */
export function storeTemplate(ns = "shops") {
  const [cluster, infra, workers, machines] = capiCluster("NAME", ns, { version: "VERSION" });
  cluster.metadata.labels = { gpu: "GPU" };
  machines.spec = { template: { spec: { image: "ubuntu-VERSION" } } };
  return textOf([cluster, infra, workers, machines])
    .replaceAll("NAME", "${CLUSTER_NAME}")
    .replaceAll("VERSION", "${VERSION}")
    .replace("GPU", '"${GPU:=false}"')
    .replace("replicas: 2", "replicas: ${WORKERS:=2}");
}

export function stores(table, { ns, ...spec } = {}) {
  return {
    "set.yaml": clusterSet({ table: "stores.csv", variables: { VERSION: "v1.33.1" }, ...spec }),
    "template.yaml": storeTemplate(ns),
    "stores.csv": table,
  };
}

export function kubeconfigText(cluster, user) {
  const contexts = [{ name: "a", context: { cluster: "a", user: "a" } }];
  return textOf({
    apiVersion: "v1",
    kind: "Config",
    "current-context": "a",
    clusters: [{ name: "a", cluster }],
    users: [{ name: "a", user }],
    contexts,
  });
}

export function kubeconfigSecret(name, cluster, user) {
  return secret(`${name}-kubeconfig`, undefined, { value: kubeconfigText(cluster, user) });
}
