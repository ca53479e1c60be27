// What people, controllers and webhooks do to a site, without git.

import {
  CLAIM_LABEL,
  CLUSTER,
  CLUSTER_KINDS,
  CONTROL_PLANE,
  DEPLOYMENT,
  EKSA_CLUSTER,
  HANDS_OFF,
  HARDWARE,
  HIVE_POOL,
  idOf,
  isRunning,
  MACHINE_DEPLOYMENT,
  ofKind,
  ROUTE,
  SUSPEND_UNTIL,
} from "../checker/objects.ts";
import { wantedAt } from "../checker/wanted.ts";
import { volume } from "../fleet/applications.ts";
import { NEWEST_VERSION, RELEASES } from "../fleet/bare-metal.ts";
import { freshNumber } from "./edits.ts";

const TEMPLATES = ["Dev", "GCP", "Tinkerbell"].map((name) => `${name}MachineTemplate.infrastructure.cluster.x-k8s.io`);
const EDITED_KINDS = [CLUSTER, EKSA_CLUSTER, CONTROL_PLANE, MACHINE_DEPLOYMENT, DEPLOYMENT, "ConfigMap"];
const HOUR_MS = 3_600_000;

/** Makes a step that acts on one live object of these kinds. */
function onLive(kinds, act) {
  async function take(world, random) {
    const candidates = world.sites.flatMap((site) =>
      ofKind(site.objects, ...kinds)
        .filter(isRunning)
        .map((object) => ({ site, object, name: `${idOf(object)} on ${site.name}` })),
    );
    const chosen = random.pick(candidates);
    const story = chosen && (await act(chosen, random, world));
    return story && `${story}: ${chosen.name}`;
  }
  return { kinds, take };
}

/** Makes a step that applies the merge patch which `changeOf` returns, if it returns one. */
function patching(story, kinds, changeOf) {
  return onLive(kinds, async ({ site, object }, random, world) => {
    const change = changeOf(object, random, world);
    if (change) await site.patch(object, change);
    return change && story;
  });
}

function withPools({ spec }, edit) {
  const pools = structuredClone(spec.topology?.workers?.machineDeployments ?? spec.workerNodeGroupConfigurations);
  if (!pools?.length) return undefined;
  edit(pools, spec.topology ? "replicas" : "count");
  return {
    spec: spec.topology
      ? { topology: { workers: { machineDeployments: pools } } }
      : { workerNodeGroupConfigurations: pools },
  };
}

function scaledUp(object, random) {
  if (object.kind !== "Cluster") return { spec: { replicas: (object.spec.replicas ?? 1) + 5 } };
  return withPools(object, (pools, size) => {
    random.pick(pools)[size] += 5;
  });
}

function withExtraPool(cluster, random) {
  return withPools(cluster, (pools) => pools.push({ ...pools[0], name: `extra-${freshNumber(random)}` }));
}

/** A rendered cluster's file names only a minor, and Cluster API refuses to skip one. */
function nextRelease(spec) {
  const now = RELEASES.findIndex(({ version }) => version === (spec.version ?? spec.template?.spec.version));
  return RELEASES[Math.min(now + 1, NEWEST_VERSION)].version;
}

/** A setting that git does not have, and whose undoing replaces machines. */
function rebuilt({ kind, metadata, spec }) {
  const version = metadata.namespace === "eksa-system" ? nextRelease(spec) : "v1.33.99";
  if (kind === "MachineDeployment") return { spec: { template: { spec: { version } } } };
  if (kind === "KubeadmControlPlane") return { spec: { version } };
  if (spec.topology)
    return { spec: { topology: { variables: [{ ...spec.topology.variables[0], value: "by-hand" }] } } };
  return (
    spec.controlPlaneConfiguration && { spec: { controlPlaneConfiguration: { certSans: ["by-hand.example.com"] } } }
  );
}

function edited({ kind, spec }, random) {
  if (kind === "ConfigMap") return { data: { mode: "by-hand" } };
  if (kind === "Route")
    return { spec: { rules: spec.rules.map((rule) => ({ ...rule, weight: freshNumber(random) })) } };
  const containers = spec.template.spec.containers.map((each) => ({ ...each, image: `${each.image}-by-hand` }));
  return { spec: { template: { spec: { containers } } } };
}

function annotation(key, value) {
  return { metadata: { annotations: { [key]: value } } };
}

function refusing(what) {
  return onLive([...EDITED_KINDS, ...TEMPLATES], ({ site, object }) => {
    site.refusing.set(idOf(object), what);
    return `have a webhook refuse ${what}`;
  });
}

function refuseCreation(world, random) {
  const site = random.pick(world.sites);
  const wanted = [...wantedAt(world.repository.tip(), site.name).objects.keys()];
  const id = random.pick(wanted.filter((each) => !site.objects.has(each)));
  if (!id) return undefined;
  site.refusing.set(id, "writes");
  return `have a webhook refuse the creation of ${id} on ${site.name}`;
}

export const HAND_EDITS = {
  scaleByHand: patching("add 5 replicas by hand", [CLUSTER, EKSA_CLUSTER, MACHINE_DEPLOYMENT, HIVE_POOL], scaledUp),
  addPoolByHand: patching("add a pool by hand", [CLUSTER, EKSA_CLUSTER], withExtraPool),
  rebuildByHand: patching(
    "rebuild machines by hand",
    [CLUSTER, EKSA_CLUSTER, CONTROL_PLANE, MACHINE_DEPLOYMENT],
    rebuilt,
  ),
  editByHand: patching("edit by hand", ["ConfigMap", DEPLOYMENT, ROUTE], edited),
  pause: patching("pause", [CLUSTER], () => ({ spec: { paused: true } })),
  suspendUnit: patching("suspend for two hours", EDITED_KINDS, (_, __, { clock }) =>
    annotation(SUSPEND_UNTIL, new Date(clock.now().getTime() + 2 * HOUR_MS).toISOString()),
  ),
  markHandsOff: patching("mark as not to be reconciled", EDITED_KINDS, () => annotation(HANDS_OFF, "disabled")),
  claimServer: patching("claim", [HARDWARE], () => ({ metadata: { labels: { [CLAIM_LABEL]: "a-machine" } } })),

  deleteByHand: onLive(
    [...CLUSTER_KINDS, ...TEMPLATES, HARDWARE, "ConfigMap", DEPLOYMENT],
    async ({ site, object }) => {
      await site.purge(object);
      return "delete by hand";
    },
  ),
  startPod: onLive(["ConfigMap"], async ({ site, object: { metadata } }, random) => {
    if (!isRunning(site.objects.get("Namespace/apps"))) return undefined;
    const envFrom = [{ configMapRef: { name: metadata.name } }];
    await site.create({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: `pod-${freshNumber(random)}`, namespace: "apps" },
      spec: { containers: [{ name: "main", image: "images.example.com/main:1", envFrom }] },
    });
    return "start a pod that uses";
  }),
  addVolumeByHand: onLive(["Namespace"], async ({ site, object }, random) => {
    const [claim] = volume({ name: `scratch-${freshNumber(random)}` });
    claim.metadata.namespace = object.metadata.name;
    await site.create(claim);
    return `create the claim ${claim.metadata.name} by hand in`;
  }),
  ownVolume: onLive([DEPLOYMENT], async ({ site, object: { apiVersion, kind, metadata } }, random) => {
    const claims = ofKind(site.objects, "PersistentVolumeClaim");
    const claim = random.pick(
      claims.filter((each) => each.metadata.namespace === metadata.namespace),
      idOf,
    );
    if (!claim) return undefined;
    await site.patch(claim, {
      metadata: { ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }] },
    });
    return `give ${idOf(claim)} an owner`;
  }),

  failCluster: onLive([CLUSTER, EKSA_CLUSTER], ({ site, object }) => {
    site.failed.add(idOf(object));
    return "let a machine fail";
  }),
  refuseWrites: refusing("writes"),
  refuseEverything: refusing("everything"),
  refuseCreation: { take: refuseCreation },
  fight: onLive(["ConfigMap"], async ({ site, object }, random, world) => {
    const edit = () => site.patch(object, edited(object, random));
    await edit();
    world.nextSync.rival = (where, id) => where === site && id === idOf(object) && site.objects.has(id) && edit();
    return "undo every write of the next sync";
  }),
};
