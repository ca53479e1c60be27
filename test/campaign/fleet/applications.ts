// The manifests of the other items: plain Kubernetes objects, an operator, and an OpenShift cluster.

function podsOf(name, spec) {
  const labels = { app: name };
  return { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } };
}

export function namespace({ name }) {
  return [{ apiVersion: "v1", kind: "Namespace", metadata: { name } }];
}

export function configMap({ name, value, mark }) {
  const metadata = { name, namespace: "apps", ...(mark && { annotations: mark }) };
  return [{ apiVersion: "v1", kind: "ConfigMap", metadata, data: { mode: `mode-${value}` } }];
}

export function workload({ name, replicas, containers, uses }) {
  const container = (each) => ({
    name: each.name,
    image: `images.example.com/${each.name}:${each.tag}`,
    ...(uses && each.name === "main" && { envFrom: [{ configMapRef: { name: uses } }] }),
  });
  const spec = { replicas, ...podsOf(name, { containers: containers.map(container) }) };
  return [{ apiVersion: "apps/v1", kind: "Deployment", metadata: { name, namespace: "apps" }, spec }];
}

export function volume({ name }) {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  return [{ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name, namespace: "apps" }, spec }];
}

/** Credentials that a cluster's controller reads, and that no manifest refers to. */
export function credentials({ name }) {
  return [
    { apiVersion: "v1", kind: "Secret", metadata: { name, namespace: "clusters" }, data: { key: btoa("open-sesame") } },
  ];
}

/** Its list of rules has no key that fleetwright could know. */
export function route({ name, rules }) {
  return [{ apiVersion: "net.example.com/v1", kind: "Route", metadata: { name, namespace: "apps" }, spec: { rules } }];
}

export function pluralOf(kind) {
  return `${kind.toLowerCase()}${kind.endsWith("s") ? "es" : "s"}`;
}

/** A CRD that takes anything. With `hasStatus`, an object is not ready until a controller has written its status. */
export function openCrd(group, version, kind, hasStatus = false) {
  const plural = pluralOf(kind);
  const anything = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const schema = { openAPIV3Schema: { type: "object", properties: { spec: anything, status: anything } } };
  const versions = [
    { name: version, served: true, storage: true, schema, ...(hasStatus && { subresources: { status: {} } }) },
  ];
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: "Namespaced", names: { kind, plural }, versions },
  };
}

export function operator({ name, version }) {
  const containers = [{ name: "operator", image: `images.example.com/${name}:${version}` }];
  const install = {
    permissions: [{ serviceAccountName: name, rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }] }],
    deployments: [{ name, spec: podsOf(name, { serviceAccountName: name, containers }) }],
  };
  const crd = openCrd("ops.example.com", "v1", "Backup");
  return [
    {
      apiVersion: "operators.coreos.com/v1alpha1",
      kind: "ClusterServiceVersion",
      metadata: { name: `${name}.v${version}`, namespace: "ops" },
      spec: {
        displayName: name,
        version: `${version}.0.0`,
        ...(version > 1 && { replaces: `${name}.v${version - 1}` }),
        installModes: [{ type: "OwnNamespace", supported: true }],
        customresourcedefinitions: { owned: [{ name: crd.metadata.name, version: "v1", kind: "Backup" }] },
        install: { strategy: "deployment", spec: install },
      },
    },
    {
      apiVersion: "operators.coreos.com/v1",
      kind: "OperatorGroup",
      metadata: { name: "ops", namespace: "ops" },
      spec: { targetNamespaces: ["ops"] },
    },
    crd,
    {
      apiVersion: "ops.example.com/v1",
      kind: "Backup",
      metadata: { name: "nightly", namespace: "ops" },
      spec: { keep: 7 },
    },
  ];
}

export function openshiftCluster({ name, pools: [workers] }) {
  const annotations = { "fleetwright.dev/image-set": "release", "fleetwright.dev/credentials-secret": "cloud" };
  return [
    {
      apiVersion: "v1",
      metadata: { name, annotations },
      baseDomain: "example.com",
      compute: [{ name: "worker", replicas: workers.replicas }],
      platform: { aws: { region: "eu-west-1" } },
    },
  ];
}
