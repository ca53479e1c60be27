// Objects with the rule that they break, or null. One suite asks fleetwright, and another a real API server.

import { configMap, crd, custom, deployment, namespace, secret } from "./objects.ts";

const withMeta = (metadata) => ({ ...configMap("a"), metadata: { name: "a", ...metadata } });
const withPod = (spec) =>
  deployment(
    "a",
    undefined,
    {},
    { template: { ...deployment("a").spec.template, spec: { ...deployment("a").spec.template.spec, ...spec } } },
  );
const role = (name) => ({ apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", metadata: { name } });
const cronJob = (name) =>
  custom("batch/v1", "CronJob", [name], {
    schedule: "0 * * * *",
    jobTemplate: { spec: { template: { spec: { restartPolicy: "Never", containers: [{ name: "a", image: "a" }] } } } },
  });
const container = (fields) => deployment("a", undefined, fields);

export const BUILT_IN_CASES = [
  ["a plain workload", deployment("a"), null],
  ["a field in the wrong case", container({ ImagePullPolicy: "Always" }), "schema/unknown-field"],
  ["a quoted integer", deployment("a", undefined, {}, { replicas: "2" }), "schema/type"],
  ["a number in env", container({ env: [{ name: "A", value: 1 }] }), "schema/type"],
  ["a boolean label", withMeta({ labels: { a: true } }), "schema/type"],
  ["an unknown choice", container({ imagePullPolicy: "Sometimes" }), "schema/value"],
  ["an empty choice", container({ imagePullPolicy: "" }), null],
  ["a quantity as a number", container({ resources: { limits: { cpu: 0.5 } } }), null],
  ["a malformed quantity", container({ resources: { limits: { memory: "1GB" } } }), "schema/value"],
  ["data that is not base64", { ...secret("a"), stringData: {}, data: { a: "no!" } }, "schema/value"],
  ["two variables of one name", container({ env: [{ name: "A" }, { name: "A" }] }), "schema/duplicate-item"],
  [
    "one port twice, by default protocol",
    container({ ports: [{ containerPort: 53 }, { containerPort: 53, protocol: "TCP" }] }),
    "schema/duplicate-item",
  ],
  [
    "one port in two protocols",
    container({ ports: [{ containerPort: 53 }, { containerPort: 53, protocol: "UDP" }] }),
    null,
  ],
  ["a container without a name", withPod({ containers: [{ image: "a" }] }), "schema/required"],
  [
    "nulls",
    {
      ...container({ resources: null, args: ["a", null] }),
      metadata: { name: "a", labels: { a: null }, creationTimestamp: null },
    },
    null,
  ],
  ["an exported status", { ...deployment("a"), status: { replicas: 1, conditions: [{ type: "A" }] } }, null],
  ["a namespace on a cluster-wide object", { ...role("a"), metadata: { name: "a", namespace: "default" } }, null],
  [
    "a binding without apiGroup",
    { ...role("a"), kind: "ClusterRoleBinding", roleRef: { kind: "ClusterRole", name: "view" } },
    null,
  ],
  ["a role named freely", role("system:My_Role"), null],
  ["a role with a %", role("a%b"), "kubernetes/name"],
  ["a name of 254 characters", configMap("a".repeat(254)), "kubernetes/name"],
  ["a name with an empty part", configMap("a..b"), "kubernetes/name"],
  ["a namespace with a dot", namespace("a.b"), "kubernetes/name"],
  ["a Service that starts with a digit", custom("v1", "Service", ["1a"], { ports: [{ port: 80 }] }), "kubernetes/name"],
  ["a CronJob of 52 characters", cronJob("a".repeat(52)), null],
  ["a CronJob of 53 characters", cronJob("a".repeat(53)), "kubernetes/name"],
  [
    "a port name of 16 characters",
    container({ ports: [{ name: "a".repeat(16), containerPort: 1 }] }),
    "kubernetes/pod-name",
  ],
  ["a label value with +", withMeta({ labels: { a: "1+2" } }), "kubernetes/metadata"],
  ["capitals in a label's prefix", withMeta({ labels: { "A.com/b": "" } }), "kubernetes/metadata"],
  ["capitals in an annotation's prefix", withMeta({ annotations: { "A.com/b": "1 + 2" } }), null],
  ["too large annotations", withMeta({ annotations: { a: "x".repeat(262_144) } }), "kubernetes/metadata"],
  ["a data key with a slash", configMap("a", undefined, { "a/b": "" }), "kubernetes/data-key"],
  ["too much data", configMap("a", undefined, { a: "x".repeat(1_048_577) }), "kubernetes/data-size"],
  [
    "a selector that misses",
    deployment(
      "a",
      undefined,
      {},
      { selector: { matchExpressions: [{ key: "app", operator: "NotIn", values: ["a"] }] } },
    ),
    "kubernetes/selector",
  ],
  ["an empty selector", deployment("a", undefined, {}, { selector: {} }), "kubernetes/selector"],
  [
    "a mode of 644",
    withPod({ volumes: [{ name: "v", configMap: { name: "c", defaultMode: 644 } }] }),
    "kubernetes/file-mode",
  ],
  ["a version that is gone", { ...deployment("a"), apiVersion: "apps/v1beta2" }, "schema/unknown-kind"],
  ["the group extensions", { ...deployment("a"), apiVersion: "extensions/v1beta1" }, "schema/unknown-kind"],
  ["a misspelt built-in group", { ...deployment("a"), apiVersion: "app/v1" }, "schema/unknown-kind"],
];

const [text, whole] = [{ type: "string" }, { type: "integer" }];
const record = (properties, more) => ({ type: "object", properties, ...more });
const cel = (rule, more) => ({ "x-kubernetes-validations": [{ rule, ...more }] });
const short = { ...text, maxLength: 100 };
const formats = [
  "date-time",
  "byte",
  "ipv4",
  "cidr",
  "mac",
  "uri",
  "email",
  "hostname",
  "duration",
  "uuid",
  "unheard-of",
];

export const WIDGET_CRD = crd("cases.example.com", "Widget", {
  spec: record({
    closed: record({ a: text }),
    open: record({ a: text }, { "x-kubernetes-preserve-unknown-fields": true }),
    anything: { "x-kubernetes-preserve-unknown-fields": true },
    either: { "x-kubernetes-int-or-string": true, anyOf: [whole, text], pattern: "%$" },
    maybe: { ...text, nullable: true },
    defaulted: record({ a: { ...text, default: "x" } }, { required: ["a"], ...cel("self.a == 'x'") }),
    set: { type: "array", items: whole, "x-kubernetes-list-type": "set" },
    atomic: { type: "array", items: whole },
    map: {
      type: "array",
      items: record({ a: whole, b: { ...text, default: "x" } }, { required: ["a"] }),
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["a", "b"],
    },
    re2: { ...text, pattern: "(?i)^[[:alpha:]]\\_\\:\\z" },
    above: { ...whole, minimum: 1, exclusiveMinimum: true },
    brief: { ...text, maxLength: 2 },
    small: { ...whole, format: "int32" },
    embedded: { type: "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true },
    oneOf: record({ a: text, b: text }, { oneOf: [{ required: ["a"] }, { required: ["b"] }] }),
    range: record(
      { min: whole, max: whole, ratio: { type: "number" } },
      cel("self.min <= self.max && (!has(self.ratio) || self.ratio < 1.5)"),
    ),
    escaped: record({ "a-b": short, namespace: short }, cel("self.a__dash__b == self.__namespace__")),
    matching: { ...short, ...cel("self.matches('(?i)^ab')") },
    address: { ...short, ...cel("isIP(self)") },
    sorted: { type: "array", maxItems: 5, items: whole, ...cel("self.isSorted()") },
    frozen: { ...short, ...cel("self == oldSelf", { message: "it is frozen" }) },
    ...Object.fromEntries(formats.map((format) => [format, { ...text, format }])),
  }),
});

export const widget = (spec) => custom("cases.example.com/v1", "Widget", ["a"], spec);

export const CUSTOM_CASES = [
  [{ closed: { b: "" } }, "schema/unknown-field"],
  [{ open: { b: 1 }, anything: [1] }, null],
  [{ open: { a: 1 } }, "schema/type"],
  [{ either: 1 }, null],
  [{ either: "1%" }, null],
  [{ either: "1" }, "schema/value"],
  [{ either: 1.5 }, "schema/type"],
  [{ maybe: null, defaulted: { a: null } }, null],
  [{ atomic: [null] }, "schema/type"],
  [{ defaulted: {} }, null],
  [{ set: [1, 1] }, "schema/duplicate-item"],
  [{ atomic: [1, 1], map: [{ a: 1 }, { a: 1, b: "y" }] }, null],
  [{ map: [{ a: 1 }, { a: 1, b: "x" }] }, "schema/duplicate-item"],
  [{ re2: "A_:" }, null],
  [{ re2: "1_:" }, "schema/value"],
  [{ above: 1 }, "schema/value"],
  [{ above: 2, brief: "😀😀", small: 2 ** 40 }, null],
  [{ embedded: { a: 1 } }, "schema/required"],
  [{ embedded: { apiVersion: "v1", kind: "A", metadata: { name: "a" } } }, null],
  [{ oneOf: { a: "", b: "" } }, "schema/value"],
  [{ range: { min: 1, max: 2, ratio: 1 } }, null],
  [{ range: { min: 3, max: 2 } }, "schema/cel"],
  [{ range: { min: 3 } }, "schema/cel"],
  [{ escaped: { "a-b": "x", namespace: "x" }, matching: "ABC", address: "::1", sorted: [1, 2], frozen: "a" }, null],
  [{ escaped: { "a-b": "x", namespace: "y" } }, "schema/cel"],
  [{ matching: "b" }, "schema/cel"],
  [{ address: "b" }, "schema/cel"],
  [
    {
      "date-time": "2025-03-04T08:30:00+01:00",
      byte: "aGk=",
      ipv4: "10.0.0.1",
      cidr: "10.0.0.1/8",
      mac: "02-00-00-aa-bb-cc",
      uri: "/a",
    },
    null,
  ],
  [
    {
      email: "a@example.com",
      hostname: "a.example.com",
      duration: "5m",
      uuid: "123e4567-e89b-12d3-a456-426614174000",
      "unheard-of": "!",
    },
    null,
  ],
  ...formats.slice(0, -1).map((format) => [{ [format]: "not it!" }, "schema/value"]),
].map(([spec, rule]) => [JSON.stringify(spec), widget(spec), rule]);

export const CRD_CASES = [
  [{ $ref: "#/a" }, "schema/invalid-crd"],
  [{ ...text, const: "a" }, "schema/unknown-field"],
  [{ type: ["string", "null"] }, "schema/type"],
  [{ type: "array", items: text, uniqueItems: true }, "schema/invalid-crd"],
  [{ type: "array", items: { ...text, const: "a" } }, "schema/dropped-field"],
  [{ description: "no type" }, "schema/invalid-crd"],
  [record({ a: text }, { additionalProperties: false }), "schema/invalid-crd"],
  [{ ...whole, default: "1" }, "schema/invalid-crd"],
  [{ type: "number", default: 1 }, null],
  [{ ...text, pattern: "(?=a)" }, "schema/invalid-crd"],
  [{ ...text, pattern: "(a)\\1" }, "schema/invalid-crd"],
  [{ ...short, ...cel("self ==") }, "schema/invalid-crd"],
  [record({ a: short }, cel("self.b == ''")), "schema/invalid-crd"],
  [record({ a: short }, cel("self.?a.orValue('') != 'x' && quantity('1').isInteger()")), null],
].map(([field, rule]) => [JSON.stringify(field), crd("other.example.com", "Thing", { spec: record({ field }) }), rule]);
