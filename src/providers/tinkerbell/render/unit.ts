// Makes the unit of a cluster in rendered mode, whose members depend on what is live.

import { lazy } from "../../../lib/collections.ts";
import { sameJson } from "../../../lib/json.ts";
import { formatId, idOf, type KubeObject } from "../../../lib/kube/object.ts";
import type { Live } from "../../../model/backend.ts";
import type { MachineGroup } from "../../../model/machines.ts";
import type { UnitContext } from "../../../model/provider.ts";
import type { Member, Unit } from "../../../model/unit.ts";
import { CLUSTER, CONTROL_PLANE, MACHINE_DEPLOYMENT } from "../../cluster-api/kinds.ts";
import { type Cluster, type Group, settingsOf, sourcesOf } from "../clusters.ts";
import { EKSA_NAMESPACE as namespace } from "../kinds.ts";
import { machineGroup } from "../machines.ts";
import type { Settings } from "../types.ts";
import { isBottlerocket } from "./bottlerocket.ts";
import { releaseFor, renderCluster } from "./cluster.ts";
import { withLiveText } from "./live-text.ts";
import { isNumbered, placeAmong, placeFirst } from "./names.ts";
import { inV1beta1 } from "./v1beta1.ts";
import { metadataPortOf } from "./workflow.ts";

export function renderedUnit(cluster: Cluster, { target, served }: UnitContext): Unit {
  const settings = settingsOf(target);
  const isOld = served(CLUSTER)?.apiVersions.includes("cluster.x-k8s.io/v1beta2") === false;
  let previous: readonly Member[] = [];

  function members(live: Live | undefined): Unit["members"] {
    const objects = renderCluster({ cluster, settings, place: live ? placeAmong(live) : placeFirst });
    const toMember = (rendered: KubeObject): Member => {
      const adapted = live && rendered.kind === "KubeadmControlPlane" ? withLiveText(rendered, live) : rendered;
      const object = isOld ? inV1beta1(adapted) : adapted;
      // An object that keeps its identity needs no new comparison.
      return (
        previous.find((member) => sameJson(member.object, object)) ?? {
          id: idOf(object),
          object,
          file: cluster.manifest.file,
        }
      );
    };
    const result = [toMember(objects[0]), ...objects.slice(1).map(toMember)] as const;
    previous = result;
    return result;
  }

  const [root, ...others] = members(undefined);
  return {
    name: root.id,
    provider: "tinkerbell",
    members: [root, ...others.map((member) => ({ ...member, hasGuessedName: isNumbered(member.object) }))],
    sources: sourcesOf(cluster),
    renderAgainst: members,
    machines: lazy(() => cluster.groups.map((group) => renderedGroup(cluster, group, settings))),
  };
}

/** In this mode a group has an object of its own, and the target's settings go into its machines too. */
function renderedGroup(cluster: Cluster, group: Group, settings: Settings): MachineGroup {
  const { builtFrom, ...rest } = machineGroup(cluster, group);
  const { version, pauseImage, bottlerocketBootstrapImage, ...images } = releaseFor(settings, group.version) ?? {};
  const own = group.isControlPlane
    ? { kind: CONTROL_PLANE, name: cluster.name }
    : { kind: MACHINE_DEPLOYMENT, name: `${cluster.name}-${group.name}` };
  const ofWorkflow = !group.template && { metadataPort: metadataPortOf(settings) };
  const usesBootstrapIP = cluster.isSelfManaged && (!group.template || cluster.datacenter?.spec.isoBoot);
  const ofControlPlane = group.isControlPlane && {
    "the release's images": images,
    "the service load balancer": cluster.datacenter?.spec.skipLoadBalancerDeployment ?? false,
  };
  return {
    ...rest,
    id: formatId({ ...own, namespace }),
    builtFrom: {
      ...builtFrom,
      release: version,
      ...ofWorkflow,
      ...(usesBootstrapIP && { bootstrapIP: settings.bootstrapIP }),
      ...(isBottlerocket(group) && { pauseImage, bottlerocketBootstrapImage }),
      ...ofControlPlane,
    },
  };
}
