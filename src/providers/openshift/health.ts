// The health of the clusters and pools that Hive manages.

import { parse } from "yaml";
import { listAt, numberAt, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { type Condition, conditionOf, explain } from "../../lib/kube/conditions.ts";
import { type KubeObject, kindOf } from "../../lib/kube/object.ts";
import { count, someOf } from "../../lib/text.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import { type Health, progressing, READY, type Unit } from "../../model/unit.ts";
import { firstTrue } from "../shared/conditions.ts";
import type { Cluster } from "./clusters.ts";
import { convert } from "./conversion.ts";
import { withDefaults } from "./defaults.ts";
import { installDifferences } from "./differences.ts";
import { CONFIG_KEY, HIVE_POOL, IMAGE_SET } from "./kinds.ts";
import { readInstallConfig } from "./reading.ts";

const BLOCKING = ["AuthenticationFailure", "InstallerImageResolutionFailed", "InstallLaunchError"];

export function health(root: KubeObject, unit: Unit, live: Live): Health {
  if (kindOf(root) === HIVE_POOL) return poolHealth(root);
  // It has a status, and no controller that writes one.
  if (kindOf(root) === IMAGE_SET) return READY;
  const details = detailsOf(root);
  const own = deploymentHealth(root);
  if (own.health !== "ready") return { ...own, details };
  const pools = unit.members.filter(({ object }) => kindOf(object) === HIVE_POOL);
  const workers = pools
    .map(({ id, object }) => poolHealth(presentObject(live.get(id)) ?? object))
    .find((each) => each.health !== "ready");
  const facts = Object.entries(details)
    .map(([name, value]) => `${name} ${value}`)
    .join(", ");
  const unapplied = sinceInstall(unit, live);
  const remark =
    unapplied.length > 0 ? `. Not applicable to a running cluster: the change to ${someOf(unapplied)}` : "";
  return { ...(workers ?? { health: "ready", message: facts + remark }), details };
}

function detailsOf(deployment: KubeObject): Record<string, string> {
  const [spec, status] = [objectAt(deployment, "spec"), objectAt(deployment, "status")];
  const details = {
    domain: `${spec.clusterName}.${spec.baseDomain}`,
    version: versionOf(deployment),
    installVersion: status.installVersion,
    clusterID: valueAt(spec, "clusterMetadata", "clusterID"),
    infraID: valueAt(spec, "clusterMetadata", "infraID"),
    apiURL: status.apiURL,
    webConsoleURL: status.webConsoleURL,
  };
  return Object.fromEntries(Object.entries(details).flatMap(([name, value]) => (value ? [[name, String(value)]] : [])));
}

/** Hive keeps the label in step with the running cluster. */
export function versionOf(deployment: KubeObject): string | undefined {
  return deployment.metadata.labels?.["hive.openshift.io/version"] ?? stringAt(deployment, "status", "installVersion");
}

export function readyWorkers(pool: KubeObject): number {
  return listAt(pool, "status", "machineSets").reduce<number>(
    (sum, set) => sum + (numberAt(set, "readyReplicas") ?? 0),
    0,
  );
}

/** Most of Hive's conditions are bad when true. */
function deploymentHealth(deployment: KubeObject): Health {
  const [stopped, failed] = [firstTrue(deployment, "ProvisionStopped"), firstTrue(deployment, "ProvisionFailed")];
  if (stopped)
    return {
      health: "failed",
      message: `${stopped.reason ?? "the install has stopped"}: ${explain(failed ?? stopped)}`,
    };
  if (valueAt(deployment, "spec", "installed") !== true) return installHealth(deployment, failed);
  if (["spec", "status"].some((part) => stringAt(deployment, part, "powerState") === "Hibernating"))
    return { health: "suspended", message: "it is hibernating" };
  const ailing = firstTrue(deployment, "Unreachable", "SyncSetFailed");
  if (ailing) return { health: "degraded", message: `${ailing.type}: ${explain(ailing)}` };
  const ready = conditionOf(deployment, "Ready");
  return ready?.status === "True"
    ? READY
    : progressing(ready?.status === "False" ? explain(ready) : "installed, and not ready yet");
}

function installHealth(deployment: KubeObject, failed: Condition | undefined): Health {
  const requirements = conditionOf(deployment, "RequirementsMet");
  const blocking = requirements?.status === "False" ? requirements : firstTrue(deployment, ...BLOCKING);
  if (blocking) return { health: "blocked", message: `${blocking.reason ?? blocking.type}: ${explain(blocking)}` };
  const restarts = count(numberAt(deployment, "status", "installRestarts") ?? 0, "restart");
  return progressing(
    failed ? `installing again after ${failed.reason ?? "a failure"}, with ${restarts} so far` : "installing",
  );
}

function poolHealth(pool: KubeObject): Health {
  const sets = listAt(pool, "status", "machineSets");
  const condition = firstTrue(pool, "InvalidSubnets", "UnsupportedConfiguration", "NotEnoughReplicas");
  const broken = sets.find((set) => stringAt(set, "errorReason"));
  const trouble =
    (condition && explain(condition)) ?? stringAt(broken, "errorMessage") ?? stringAt(broken, "errorReason");
  if (trouble) return { health: "degraded", message: `pool ${pool.metadata.name}: ${trouble}` };
  const ready = readyWorkers(pool);
  const wanted = numberAt(pool, "spec", "replicas");
  const least = wanted ?? numberAt(pool, "spec", "autoscaling", "minReplicas") ?? 0;
  return (wanted === undefined ? ready >= least : ready === wanted)
    ? READY
    : progressing(`${ready} of ${count(least, "worker")} ready`);
}

/** The fields in which git has moved on from the install-config that the cluster was built from. */
function sinceInstall({ subject, members }: Unit, live: Live): string[] {
  const cluster = subject as Cluster | undefined;
  const record = members.map(({ id }) => stringAt(presentObject(live.get(id)), "data", CONFIG_KEY)).find(Boolean);
  if (!cluster || !record) return [];
  try {
    const { fields } = readInstallConfig(parse(Buffer.from(record, "base64").toString(), { logLevel: "error" }));
    const built = withDefaults(convert(fields).fields, cluster.reading.fields.apiVersion);
    return [...new Set(installDifferences(built, cluster.config).map((path) => cluster.field(path.slice(0, 3))))];
  } catch {
    return ["its install-config Secret, which cannot be read"];
  }
}
