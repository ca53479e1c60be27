// Forms a unit from each Tanzu manifest.

import { groupBy } from "../../lib/collections.ts";
import { stringAt } from "../../lib/json.ts";
import { withField } from "../../lib/json-pointer.ts";
import { someOf } from "../../lib/text.ts";
import { continues } from "../../lib/versions.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import type { Manifests } from "../../model/document.ts";
import type { UnitContext } from "../../model/provider.ts";
import type { Member, Unit } from "../../model/unit.ts";
import { CLUSTER } from "../cluster-api/kinds.ts";
import { clustersIn } from "./clusters.ts";
import { tmcUnit } from "./mission-control/units.ts";
import { renderCluster } from "./render.ts";
import { unitOf } from "./unit.ts";

const VERSION = ["spec", "topology", "version"];

export function units(_free: Manifests, context: UnitContext): Unit[] {
  const { manifests, served, target } = context;
  const clusters = clustersIn(manifests);
  if (target.backend === "tmc" || clusters.length === 0) return clusters.map((cluster) => tmcUnit(cluster, context));
  const version = served(CLUSTER)?.apiVersions[0]?.endsWith("/v1beta1") ? "v1beta1" : "v1beta2";
  const managers = [...new Set(clusters.map(({ fullName }) => fullName.managementClusterName))];
  const obstacle =
    managers.length > 1
      ? `A target is one management cluster, and this one has clusters of ${someOf(managers)}. Give each a target of its own.`
      : undefined;
  return [...groupBy(clusters, ({ twin }) => twin.id).values()].map(([cluster]) => {
    const unit = unitOf(cluster, renderCluster(cluster, version), manifests);
    return { ...unit, blockedBy: () => obstacle, renderAgainst: keepingResolvedVersion(unit.members[0]) };
  });
}

/** A webhook rewrites the version to that of the release that it resolves to. Sending ours again would fight it. */
function keepingResolvedVersion(member: Member): (live: Live) => Unit["members"] {
  const wanted = stringAt(member.object, ...VERSION) ?? "";
  let settled = member;
  return (live) => {
    const actual = stringAt(presentObject(live.get(member.id)), ...VERSION);
    const version = actual && (continues(actual, wanted) || continues(wanted, actual)) ? actual : wanted;
    if (version !== stringAt(settled.object, ...VERSION))
      settled = { ...member, object: withField(member.object, VERSION, version) };
    return [settled];
  };
}
