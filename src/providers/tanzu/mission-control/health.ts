// The health of a cluster, from the status that Mission Control reports.

import { type TmcStatus, withheldPaths } from "../../../backends/tmc/objects.ts";
import { formatPath, objectAt } from "../../../lib/json.ts";
import type { KubeObject } from "../../../lib/kube/object.ts";
import { someOf } from "../../../lib/text.ts";
import { type Health, progressing, type Unit } from "../../../model/unit.ts";
import type { Policy } from "../policy.ts";

const FAILED = ["ERROR", "UPGRADE_FAILED", "UNAVAILABLE"];

export function tmcHealth(root: KubeObject, { members: [{ object }] }: Unit, { waitsForKubeconfig }: Policy): Health {
  const status = root.status as TmcStatus | undefined;
  if (!status?.pools || status.early) return progressing("waiting for Mission Control");
  const { agent, kubeconfig } = status;
  const cause = status.conditions.find((condition) => condition.status === "FALSE")?.message ?? "";
  const pools = Object.keys(objectAt(object, "spec", "topology", "nodePools")).map((name) => ({
    part: `pool ${name}`,
    phase: "missing",
    message: "",
    ...status.pools[name],
  }));
  const parts = [
    { part: "the cluster", phase: status.phase, message: cause },
    {
      part: "the cluster",
      phase: agent?.phase ?? "not attached yet",
      message: agent?.phase === "unknown" ? agent.health : cause,
    },
    ...pools,
    ...(waitsForKubeconfig
      ? [{ part: "its kubeconfig", phase: kubeconfig?.status ?? "", message: kubeconfig?.message ?? "" }]
      : []),
  ];
  const describe = ({ part, phase, message }: (typeof parts)[number]) =>
    `${part} is ${phase || "pending"}${message && `: ${message}`}`;

  const failed = parts.find(({ phase }) => FAILED.includes(phase));
  if (failed) return { health: "failed", message: describe(failed) };
  const unready = parts.find(({ phase }) => phase !== "READY");
  if (unready) return progressing(describe(unready));
  if (agent?.health !== "HEALTHY") return progressing(`its health is ${agent?.health || "not known yet"}`);
  const withheld = withheldPaths(root, object).map((path) => formatPath(path.slice(2)));
  return {
    health: "ready",
    message: withheld.length > 0 ? `not comparable, as Mission Control returns them empty: ${someOf(withheld)}` : "",
  };
}
