import { groupBy, lazy } from "../../model/collections.ts";
import { indexManifests, type Manifests } from "../../model/document.ts";
import { withField } from "../../model/fields.ts";
import { stringAt } from "../../model/json.ts";
import type { MachineGroup } from "../../model/machines.ts";
import { isReferenceOnly } from "../../model/object.ts";
import type { UnitContext } from "../../model/provider.ts";
import { type Live, presentObject } from "../../model/target.ts";
import type { Member, Unit } from "../../model/unit.ts";
import { someOf } from "../../model/wording.ts";
import { CLUSTER } from "../cluster-api/kinds.ts";
import { machinesOf } from "../cluster-api/machines.ts";
import { type Cluster, clustersIn } from "./clusters.ts";
import { policyOf } from "./policy.ts";
import { renderCluster } from "./render.ts";

const VERSION = ["spec", "topology", "version"];

export function units(_free: Manifests, { manifests, served }: UnitContext): Unit[] {
  const clusters = clustersIn(manifests);
  if (clusters.length === 0) return [];
  const version = served(CLUSTER)?.apiVersions[0]?.endsWith("/v1beta1") ? "v1beta1" : "v1beta2";
  const managers = [...new Set(clusters.map(({ fullName }) => fullName.managementClusterName))];
  const obstacle =
    managers.length > 1
      ? `A target is one management cluster, and this one has clusters of ${someOf(managers)}. Give each a target of its own.`
      : undefined;
  return [...groupBy(clusters, ({ twin }) => twin.id)].map(([id, [cluster]]): Unit => {
    const member = { id, object: renderCluster(cluster, version), file: cluster.manifest.file };
    return {
      ...{ name: id, provider: "tanzu", members: [member], sources: [cluster.manifest.id], obstacle },
      policy: policyOf(cluster.meta?.annotations),
      machines: lazy(() => groupsOf(cluster, manifests)),
      settle: keepingResolvedVersion(member),
    };
  });
}

function groupsOf({ twin, clusterClass, spec: { topology } }: Cluster, manifests: Manifests): MachineGroup[] {
  const images = [topology.controlPlane, ...topology.nodePools.map(({ spec }) => spec)].map(({ osImage }) => osImage);
  // The Supervisor's real class has patches that a copy may lack, so any variable may replace machines.
  const known = isReferenceOnly(clusterClass?.object) ? indexManifests([]) : manifests;
  return machinesOf(twin, [], known).map((group, index) => ({
    ...group,
    builtFrom: { ...group.builtFrom, osImage: images[index] },
  }));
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

function continues(longer: string, shorter: string): boolean {
  return longer.startsWith(shorter) && /^[.+-]/.test(longer.slice(shorter.length));
}
