// The commits of the embedded fleet that is recorded for a release. They use every setting and every provider.

import { under } from "../charts.ts";
import { edited } from "../editing.ts";
import { release, SITE, servers, WEB } from "../eksa.ts";
import { googleCluster } from "../gcp.ts";
import { annotated, capiCluster, configMap, csv, custom, deployment, row, secret, settings } from "../objects.ts";
import { operatorFiles, STRATEGY } from "../olm.ts";
import { installConfig, PULL_SECRET } from "../openshift.ts";
import { tanzuFiles } from "../tanzu.ts";

const RACK = ["type=cp", "type=cp", "type=web", "type=web"];
const SMALL_SITE = edited(SITE, { "cluster/controlPlaneConfiguration/count": 1, [`${WEB}/count`]: 1 });
const NATIVE_SITE = { ...SMALL_SITE, "hardware.csv": servers(RACK) };
const RENDERED_SITE = edited(SMALL_SITE, {
  "hardware.csv": csv(...RACK.map((labels, index) => row(11 + index, { labels }))),
  "cluster/controlPlaneConfiguration/endpoint/host": "10.20.0.201",
  "dc/tinkerbellIP": "10.20.0.6",
});

const TINKERBELL = { mode: "rendered", releases: [release("v1.32.4")], bootstrapIP: "10.20.0.7", metadataPort: 7173 };
const TARGETS = [
  { name: "native", paths: ["native"], backend: "kubernetes", providers: { tinkerbell: { mode: "native" } } },
  { name: "rendered", paths: ["rendered"], context: "fra-mgmt", providers: { tinkerbell: TINKERBELL } },
  {
    name: "cloud",
    paths: ["cloud"],
    providers: { olm: { mode: "direct" } },
    stage: 1,
    rollout: { maxConcurrent: 1, first: ["*/retail/canary"] },
    // Always open, so that the fixture means the same on any day.
    windows: [{ start: "* * * * *", duration: "1h", timeZone: "Europe/Amsterdam" }],
  },
  { name: "apps", paths: ["apps"], namespace: "shop", drift: "report" },
  { name: "later", paths: ["spare/*.yaml"], stage: 2 },
  { name: "parked", paths: ["spare/*.yaml"], suspend: "rack move" },
];

function fleetFile(approvals) {
  const spec = {
    exclude: ["apps/notes/**"],
    targets: TARGETS,
    ignore: [{ objects: "Deployment.apps/shop/web", fields: ["/spec/replicas"] }],
    deletion: { limit: 1, protect: ["Widget.example.com/*"] },
    approvals,
    rules: { "schema/no-schema": "off", "tinkerbell/no-spare": "warning" },
  };
  return settings(spec, "acme");
}

const widget = (name, size) => custom("example.com/v1", "Widget", [name, "shop"], { size });
const google = (version) =>
  edited(googleCluster("canary", "retail"), { "cp/version": version, "md/template/spec/version": version });

export const FIRST_COMMIT = {
  ...fleetFile([]),
  ...under("native", NATIVE_SITE),
  ...under("rendered", RENDERED_SITE),
  ...under("cloud/google", google("v1.33.1")),
  ...under("cloud/tanzu", tanzuFiles()),
  ...under("cloud/operator", operatorFiles()),
  "cloud/plain.yaml": capiCluster("plain", "retail"),
  "cloud/openshift.yaml": installConfig("openshift", "aws", { pullSecret: PULL_SECRET }),
  "cloud/old.yaml": configMap("old", "retail"),
  "apps/web.yaml": deployment("web", undefined, {}, { replicas: 2 }),
  "apps/login.yaml": secret("login", undefined, { password: "example-only" }),
  "apps/edited.yaml": configMap("edited"),
  "apps/kept.yaml": annotated(configMap("kept"), { "fleetwright.dev/prune": "false" }),
  "apps/batch.yaml": ["one", "two", "three"].map((name) => configMap(name)),
  "apps/widget.yaml": widget("stays", 1),
  "apps/protected.yaml": widget("protected", 2),
  "apps/notes/draft.yaml": "not: [read",
  "spare/a.yaml": configMap("a"),
};

/** Its upgrades stay under way, and most of its removals stay held. */
export const SECOND_COMMIT = {
  ...fleetFile([
    { target: "apps", delete: "ConfigMap/shop/one" },
    { target: "apps", delete: "Widget.example.com/*" },
    { target: "native", recreate: "Hardware.tinkerbell.org/eksa-system/node-1", was: "an-earlier-uid" },
    { target: "cloud", waive: "sync/unasked-replacement", unit: "Cluster.cluster.x-k8s.io/retail/plain", to: "none" },
  ]),
  ...under("cloud/google", google("v1.33.2")),
  "cloud/plain.yaml": capiCluster("plain", "retail", { version: "v1.33.2" }),
  "apps/batch.yaml": null,
  "apps/protected.yaml": null,
  "apps/kept.yaml": null,
};

/** The branch that `plan` and `diff` are asked about. */
export const PROPOSAL = {
  ...under("native", edited(NATIVE_SITE, { [`${WEB}/count`]: 2 })),
  ...under("cloud/google", google("v1.34.0")),
  ...under("cloud/operator", edited(operatorFiles(), { [`${STRATEGY}/permissions/0/rules/0/verbs/1`]: "list" })),
  "cloud/plain.yaml": capiCluster("plain", "retail", { version: "v1.34.0" }),
  "cloud/openshift.yaml": null,
  "cloud/old.yaml": null,
  "apps/new.yaml": configMap("new"),
  "apps/login.yaml": secret("login", undefined, { password: "another-example" }),
};

/** The branch that `validate` is asked about. Only the pulled schemas know what is wrong with its widgets. */
export const BROKEN = {
  "native/hardware.csv": servers(RACK, { 2: { mac: "02:00:00:20:0a:01" } }),
  "apps/widget.yaml": [widget("stays", "large"), widget("huge", 10)],
  "apps/edited.yaml": configMap("edited", undefined, { mode: false }),
};
