// Forms a unit from each install-config, and from each of Hive's own objects.

import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../../lib/collections.ts";
import { numberAt, objectAt, parseJson, stringAt, valueAt } from "../../lib/json.ts";
import { findFields, withField } from "../../lib/json-pointer.ts";
import { idOf, type KubeObject, kindOf, NAMESPACE } from "../../lib/kube/object.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import type { Manifests } from "../../model/document.ts";
import type { MachineGroup } from "../../model/machines.ts";
import type { UnitContext } from "../../model/provider.ts";
import { CONTROL_PLANE_GROUP } from "../../model/running.ts";
import type { Health, Member, Unit } from "../../model/unit.ts";
import { type Cluster, clustersIn, inlinePullSecret, missingAnnotations } from "./clusters.ts";
import { CLUSTER_DEPLOYMENT, HIVE_POOL, IMAGE_SET } from "./kinds.ts";
import { unappliedNamesakes } from "./namesakes.ts";
import { ownObjects, workerPool, workerPoolId } from "./render.ts";

/** Hive refuses to change these, and they matter only to an install. */
const FIXED_REFERENCES = [
  ["spec", "pullSecretRef"],
  ["spec", "provisioning", "sshPrivateKeySecretRef"],
  ["spec", "platform", "openstack", "certificatesSecretRef"],
];

const PASSWORDS = ["/platform/*/hosts/*/bmc/password", "/controlPlane/fencing/credentials/*/password"];

export function units(free: Manifests, { manifests }: UnitContext): Unit[] {
  const clusters = clustersIn(free).filter(({ isApplied }) => isApplied);
  const byNamespace = groupBy(clusters, ({ manifest }) => manifest.object.metadata.namespace ?? "");
  const rendered = [...byNamespace].flatMap(([name, sharing]): Unit[] => {
    const object = { apiVersion: "v1", kind: NAMESPACE, metadata: { name } };
    const [first] = sharing;
    const namespace = manifests.get(idOf(object)) ? [] : [{ id: idOf(object), object, file: first.manifest.file }];
    // Approving a cluster's deletion covers its members, so a namespace that others may use is not one.
    if (sharing.length === 1 && first.manifest.object.metadata.name === name)
      return [clusterUnit(first, namespace, manifests)];
    return [
      ...sharing.map((cluster) => clusterUnit(cluster, [], manifests)),
      ...namespace.map((member) => ({ name: member.id, provider: "kubernetes", members: [member] as const })),
    ];
  });
  const taken = new Set(rendered.flatMap(({ members }) => members.map(({ id }) => id)));
  const plain = [CLUSTER_DEPLOYMENT, HIVE_POOL, IMAGE_SET]
    .flatMap((kind) => free.ofKind(kind))
    .filter(({ id }) => !taken.has(id));
  return [
    ...rendered,
    ...plain.map((manifest) => ({
      name: manifest.id,
      provider: "openshift",
      members: [manifest] as const,
      machines: () => poolGroups(manifest),
    })),
  ];
}

export function poolGroups({ id, object }: Pick<Member, "id" | "object">): MachineGroup[] {
  if (kindOf(object) !== HIVE_POOL) return [];
  const count = numberAt(object, "spec", "replicas") ?? numberAt(object, "spec", "autoscaling", "minReplicas") ?? 0;
  return [{ id, name: stringAt(object, "spec", "name") ?? "", count, builtFrom: {} }];
}

function clusterUnit(cluster: Cluster, namespace: readonly Member[], manifests: Manifests): Unit {
  const { manifest, domain, pools } = cluster;
  const member = (object: KubeObject) => ({ id: idOf(object), object, file: manifest.file });
  const [deployment, record, ...secrets] = ownObjects(cluster);
  const ours = workerPool(cluster);
  const pool = manifests.get(workerPoolId(cluster)) ?? (ours && member(ours));
  const members = [
    member(deployment),
    member(record),
    ...secrets.map(member),
    ...(pool ? [pool] : []),
    ...namespace,
  ] as const;
  const missing = missingAnnotations(cluster);
  return {
    name: members[0].id,
    provider: "openshift",
    members,
    sources: [manifest.id],
    policy: { domain },
    subject: cluster,
    secrets: secretsOf(cluster),
    blockedBy: () =>
      missing.length > 0 ? `Its install-config lacks the annotation ${missing.join(" and ")}.` : undefined,
    machines: () =>
      pools.flatMap(({ name, replicas }) =>
        name === "worker" && pool
          ? poolGroups(pool)
          : { name: name === "master" ? CONTROL_PLANE_GROUP : name, count: replicas, builtFrom: {}, isFixed: true },
      ),
    renderAgainst: keepingWhatWasBuilt(members),
  };
}

/** What Hive may quote from an install-config in its messages, and we must then hide. */
function secretsOf(cluster: Cluster): string[] {
  const { manifest, config } = cluster;
  const pullSecret = parseJson(inlinePullSecret(cluster) ?? "") ?? {};
  const auths = findFields(pullSecret, ["/auths/*/auth"]).map((path) => stringAt(pullSecret, ...path) ?? "");
  const passwords = findFields(manifest.object, PASSWORDS).map((path) => String(valueAt(manifest.object, ...path)));
  const sshKeys = config.sshKey?.match(/AAAA\S+/g) ?? [];
  return [config.pullSecret ?? "", ...auths, ...passwords, ...sshKeys];
}

/** Once a cluster is installed, its install-config Secret is the record of what was built. */
function keepingWhatWasBuilt([root, record, ...others]: readonly [Member, Member, ...Member[]]): (
  live: Live,
) => Unit["members"] {
  let settled: Unit["members"] = [root, record, ...others];
  return (live) => {
    const deployment = presentObject(live.get(root.id));
    const object = deployment
      ? FIXED_REFERENCES.reduce((result, path) => withField(result, path, valueAt(deployment, ...path)), root.object)
      : root.object;
    const kept = recordToKeep(record, deployment, live);
    const next = [{ ...root, object }, ...(kept ? [kept] : []), ...others] as const;
    if (!isDeepStrictEqual(next, settled)) settled = next;
    return settled;
  };
}

/** Undefined if an installed cluster has lost the Secret. Git cannot say what it was built from, so none is made. */
function recordToKeep(record: Member, deployment: KubeObject | undefined, live: Live): Member | undefined {
  const observed = live.get(record.id);
  if (observed.state === "unknown" || !valueAt(deployment, "spec", "installed")) return record;
  const built = presentObject(observed);
  return built && { ...record, object: { ...record.object, data: objectAt(built, "data") } };
}

export function unmanaged(manifests: Manifests): ({ name: string } & Health)[] {
  const namesakes = new Set(unappliedNamesakes(manifests).map(({ manifest }) => manifest));
  return clustersIn(manifests)
    .filter(({ isApplied }) => !isApplied)
    .map(({ manifest, platform, domain }) => ({
      name: namesakes.has(manifest) ? `${manifest.id}@${domain}` : manifest.id,
      health: "unmanaged",
      message: `${domain} is validated only: Hive cannot install platform ${platform} from an install-config`,
      details: { domain },
    }));
}
