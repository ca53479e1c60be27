// Rendered clusters that release e41b4ea has applied, each on a target of its own. Later releases render some otherwise.

import { under } from "../charts.ts";
import { edited } from "../editing.ts";
import { CP, release, SITE, WEB } from "../eksa.ts";
import { settings } from "../objects.ts";

const SELF_MANAGED = { "cluster/managementCluster/name": "shop" };

/** By target: how its cluster differs from the usual one. */
const EDITS = {
  "control-plane-kubelet": { [`${CP}/kubeletConfiguration`]: { maxPods: 60 } },
  "worker-kubelet": { [`${WEB}/kubeletConfiguration`]: { maxPods: 60 } },
  iso: { ...SELF_MANAGED, "dc/isoBoot": true },
  unaffected: {
    "dc/isoBoot": true,
    "cp/osFamily": "redhat",
    "web/osFamily": "redhat",
    "web/hostOSConfiguration": { ntpConfiguration: { servers: ["time.example.com"] } },
    [`${CP}/certSans`]: ["api.example.com"],
    [`${CP}/apiServerExtraArgs`]: { profiling: "false", "audit-log-maxage": "7" },
    [`${WEB}/kubeletConfiguration`]: { tlsCipherSuites: ["TLS_AES_256_GCM_SHA384"] },
    [`${WEB}/labels`]: { tier: "web" },
    [`${WEB}/taints`]: [{ key: "web", effect: "NoSchedule" }],
    [`${WEB}/upgradeRolloutStrategy`]: { type: "RollingUpdate", rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
  },
};

const TARGET_NAMES = Object.keys(EDITS);

export function fleetFile(approvals = []) {
  const tinkerbell = { mode: "rendered", releases: [release("v1.32.4")], bootstrapIP: "10.20.0.4" };
  const targets = TARGET_NAMES.map((name) => ({ name, context: name, paths: [name], providers: { tinkerbell } }));
  return settings({ targets, approvals });
}

export function siteFiles(target, edits = {}) {
  return under(target, edited(SITE, { "hardware.csv": undefined, ...EDITS[target], ...edits }));
}
