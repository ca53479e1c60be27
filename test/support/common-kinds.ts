// Common kinds, each with the parts in which two versions of an object may differ. Undefined leaves a part out.

const base64 = (text) => Buffer.from(text).toString("base64");
const present = (...items) => (items.some(Boolean) ? items.filter(Boolean) : undefined);
const head = (apiVersion, kind, name, namespace) => ({ apiVersion, kind, metadata: { name, namespace } });

const POD_CHOICES = [
  ["1", "2"],
  [undefined, { value: "plain" }, { valueFrom: { secretKeyRef: { name: "token", key: "value" } } }],
  [undefined, { httpGet: { path: "/", port: 80 } }, { tcpSocket: { port: 80 } }, { exec: { command: ["true"] } }],
  [undefined, { emptyDir: {} }, { configMap: { name: "files" } }, { secret: { secretName: "files" } }],
  [undefined, { name: "http", containerPort: 80 }, { name: "http", containerPort: 8080 }],
  [undefined, { limits: { memory: "1Gi" } }, { limits: { memory: "2Gi" } }],
  [undefined, { name: "sidecar", image: "images.example.com/sidecar:1" }],
  [undefined, "robot", "other"],
];

function podTemplate(name, [tag, variable, livenessProbe, volume, port, resources, sidecar, serviceAccountName]) {
  const main = {
    name: "main",
    image: `images.example.com/web:${tag}`,
    env: present(variable && { name: "TOKEN", ...variable }),
    volumeMounts: present(volume && { name: "files", mountPath: "/files" }),
    ports: present(port),
    livenessProbe,
    resources,
  };
  const volumes = present(volume && { name: "files", ...volume });
  return {
    metadata: { labels: { app: name } },
    spec: { containers: present(main, sidecar), volumes, serviceAccountName },
  };
}

function workload(kind, strategyField, strategies) {
  return {
    apiVersion: "apps/v1",
    plural: `${kind.toLowerCase()}s`,
    choices: [[undefined, ...strategies], ...POD_CHOICES],
    build: (name, ns, [strategy, ...pod]) => ({
      ...head("apps/v1", kind, name, ns),
      spec: { selector: { matchLabels: { app: name } }, template: podTemplate(name, pod), [strategyField]: strategy },
    }),
    // Under OnDelete a DaemonSet may keep the settings of a rolling update. They have no effect.
    content: ({ spec }) => (spec.updateStrategy?.type === "OnDelete" ? { ...spec, updateStrategy: "OnDelete" } : spec),
  };
}

function keyValues(kind, encode) {
  return {
    apiVersion: "v1",
    plural: `${kind.toLowerCase()}s`,
    choices: [
      ["a", "b"],
      [undefined, "on", "off"],
      [undefined, "1", "2"],
    ],
    build: (name, ns, [mode, debug, level]) => ({
      ...head("v1", kind, name, ns),
      data: { mode: encode(mode), debug: debug && encode(debug), level: level && encode(level) },
    }),
    content: ({ data }) => data,
  };
}

const SERVICE = {
  apiVersion: "v1",
  plural: "services",
  choices: [
    [
      { name: "http", port: 80 },
      { name: "http", port: 81 },
    ],
    [undefined, 8080, 9000],
    [undefined, { name: "metrics", port: 9090 }, { name: "metrics", port: 9090, protocol: "UDP" }],
    [undefined, "ClusterIP", "NodePort"],
    [undefined, "ClientIP", "None"],
    [{ app: "web" }, { app: "shop", tier: "front" }],
  ],
  build: (name, ns, [port, targetPort, second, type, sessionAffinity, selector]) => ({
    ...head("v1", "Service", name, ns),
    spec: { ports: present({ ...port, targetPort }, second), type, sessionAffinity, selector },
  }),
  // Each object gets an address and node ports of its own.
  content({ spec: { clusterIP, clusterIPs, ports, ...rest } }) {
    return { ...rest, ports: ports.map(({ nodePort, ...port }) => ({ ...port, hasNodePort: nodePort !== undefined })) };
  },
};

const ROLE = {
  apiVersion: "rbac.authorization.k8s.io/v1",
  plural: "roles",
  choices: [
    [["get"], ["get", "list"]],
    [undefined, "secrets", "services"],
  ],
  build: (name, ns, [verbs, other]) => ({
    ...head("rbac.authorization.k8s.io/v1", "Role", name, ns),
    rules: present("pods", other).map((resource) => ({ apiGroups: [""], resources: [resource], verbs })),
  }),
  content: ({ rules }) => rules,
};

const ROLLING = { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 2 } };

/** `content` is what must be the same in two objects that were made from one manifest. */
export const COMMON_KINDS = [
  workload("Deployment", "strategy", [{ type: "Recreate" }, ROLLING]),
  workload("DaemonSet", "updateStrategy", [{ type: "OnDelete" }, ROLLING]),
  workload("StatefulSet", "updateStrategy", [
    { type: "OnDelete" },
    { type: "RollingUpdate", rollingUpdate: { partition: 1 } },
  ]),
  SERVICE,
  keyValues("ConfigMap", String),
  keyValues("Secret", base64),
  ROLE,
];
