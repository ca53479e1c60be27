// What the machines of an EKS Anywhere cluster are built from.

import { type Path, valueAt } from "../../lib/json.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import type { MachineGroup } from "../../model/machines.ts";
import type { FindObject } from "../../model/provider.ts";
import { asManifest, asManifests } from "../shared/as-manifests.ts";
import { type Cluster, type Config, type Group, imageOf, resolveCluster } from "./clusters.ts";
import { normalizedAt } from "./normalize.ts";

type BuiltFrom = MachineGroup["builtFrom"];

function fields(config: Config<unknown> | undefined, names: readonly string[], within: Path = []): BuiltFrom {
  const spec = normalizedAt(config, ...within);
  return Object.fromEntries(names.map((name) => [name, valueAt(spec, name)]));
}

export function groupsOfCluster(object: KubeObject, find: FindObject): MachineGroup[] {
  const manifests = asManifests(find);
  const cluster = resolveCluster(asManifest(object), (id) => manifests.get(id ?? ""));
  return cluster.groups.map((group) => machineGroup(cluster, group));
}

/** Replacing a bare-metal machine wipes and reinstalls a server. */
export function machineGroup(cluster: Cluster, group: Group): MachineGroup {
  const ofControlPlane = {
    ...fields(
      cluster,
      [
        "certSans",
        "auditPolicyContent",
        "apiServerExtraArgs",
        "skipLoadBalancerDeployment",
        "skipAdmissionForSystemResources",
      ],
      group.path,
    ),
    ...fields(cluster, ["identityProviderRefs", "podIamConfig"]),
    OIDCConfig: normalizedAt(cluster.oidc),
    // The control plane's taints and load balancer depend on it.
    "having workers": cluster.groups.length > 1,
  };
  return {
    name: group.name,
    count: group.count,
    upgradesInPlace: group.rollout === "InPlace" ? "kubernetesVersion" : undefined,
    builtFrom: {
      kubernetesVersion: group.version,
      ...fields(cluster, ["eksaVersion", "bundlesRef", "registryMirrorConfiguration", "proxyConfiguration"]),
      ...fields(cluster, ["dns"], ["clusterNetwork"]),
      ...fields(cluster, ["kubeletConfiguration", "labels", "taints"], group.path),
      ...(group.isControlPlane && ofControlPlane),
      ...(cluster.isTinkerbell
        ? ofServers(cluster, group)
        : { "machine config": normalizedAt(group.machine), "datacenter config": normalizedAt(cluster.datacenter) }),
    },
  };
}

function ofServers(cluster: Cluster, group: Group): BuiltFrom {
  const { machine, template } = group;
  const user = normalizedAt(machine, "users", 0);
  return {
    // A custom template is what gets installed, whatever osImageURL says.
    osImageURL: template ? undefined : imageOf(cluster, group),
    templateRef: machine?.spec.templateRef?.name,
    template: normalizedAt(template),
    ...fields(machine, ["hardwareSelector", "hardwareAffinity", "osFamily", "hostOSConfiguration"]),
    ...fields(cluster.datacenter, ["isoBoot", "tinkerbellIP"]),
    "SSH user": { name: valueAt(user, "name") ?? null, key: valueAt(user, "sshAuthorizedKeys", 0) ?? null },
  };
}
