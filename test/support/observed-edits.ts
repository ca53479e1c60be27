// Edits to small clusters, each with the Machines that Cluster API 1.13 was seen to make and remove for it.
// test/e2e/controllers/machines.test.ts observes these figures, and test/providers/observed-edits.test.ts holds `plan` to them.

import { argumentsIn, plainCluster, topologyCluster, variable, workerPatch } from "./dev-clusters.ts";
import { edited } from "./editing.ts";

const NONE = { made: 0, removed: 0 };
const replaced = (count) => ({ made: count, removed: count });
const added = (count) => ({ made: count, removed: 0 });
const removed = (count) => ({ made: 0, removed: count });

const KUBEADM = "cp/kubeadmConfigSpec";
const API_ARGUMENTS = "clusterConfiguration/apiServer/extraArgs";
const KUBELET_ARGUMENTS = "join/template/spec/joinConfiguration/nodeRegistration/kubeletExtraArgs";
const WORKER = "md/template/spec";
const POOLS = "cluster/topology/workers/machineDeployments";
const VARIABLES = "cluster/topology/variables";
const WORKER_CLASS = "class/workers/machineDeployments/0";
const SORTED = { "audit-log-maxage": "7", v: "2" };
const TEAM = { labels: { team: "web" } };
const DEFER = "topology.cluster.x-k8s.io/defer-upgrade";

/** A write to the Cluster makes Cluster API read the class's templates now, and not at its next resync. */
function touch(number) {
  return { "cluster/metadata/annotations": { "example.com/edit": String(number) } };
}

/** Copies a template under a new name, as the file `name`. */
function copy(files, file, name) {
  const template = files[`${file}.yaml`];
  return { [name]: { ...template, metadata: { ...template.metadata, name } } };
}

/** Converts some files of a cluster that nobody has edited yet. */
function converted(files, make, ...names) {
  const newer = make(files["namespace.yaml"].metadata.name, "v1beta2");
  return Object.fromEntries(names.map((name) => [name, newer[`${name}.yaml`]]));
}

/** Each history is one cluster, and each edit starts from the one before. An edit may be a function of the files. */
const HISTORIES = {
  "plain-control-plane": {
    start: (ns) => plainCluster(ns),
    edits: [
      ["the default format is written out", { [`${KUBEADM}/format`]: "cloud-config" }, NONE],
      [
        "the default pull policy is written out",
        { [`${KUBEADM}/joinConfiguration`]: { nodeRegistration: { imagePullPolicy: "IfNotPresent" } } },
        NONE,
      ],
      [
        "only joinConfiguration changes, with the first machine running",
        { [`${KUBEADM}/joinConfiguration/skipPhases`]: ["preflight"] },
        NONE,
      ],
      [
        "the arguments change their order",
        { [`${KUBEADM}/${API_ARGUMENTS}`]: argumentsIn("v1beta2", SORTED) },
        replaced(1),
      ],
      [
        "only initConfiguration changes, with the first machine gone",
        { [`${KUBEADM}/initConfiguration`]: { skipPhases: ["addon/kube-proxy"] } },
        NONE,
      ],
      [
        "only joinConfiguration changes, with the first machine gone",
        { [`${KUBEADM}/joinConfiguration/skipPhases`]: undefined },
        replaced(1),
      ],
      [
        "the time for the health check changes",
        {
          [`${KUBEADM}/initConfiguration/timeouts`]: { controlPlaneComponentHealthCheckSeconds: 300 },
          [`${KUBEADM}/joinConfiguration/timeouts`]: { controlPlaneComponentHealthCheckSeconds: 300 },
        },
        NONE,
      ],
      ["the time to drain changes", { "cp/machineTemplate/spec/deletion": { nodeDrainTimeoutSeconds: 60 } }, NONE],
      [
        "the machine template gets a new name",
        (files) => ({
          ...copy(files, "masters", "masters-2"),
          "cp/machineTemplate/spec/infrastructureRef/name": "masters-2",
        }),
        replaced(1),
      ],
      ["the control plane grows", { "cp/replicas": 3 }, added(2)],
    ],
  },
  "plain-workers": {
    start: (ns) => plainCluster(ns),
    edits: [
      ["the pool grows", { "md/replicas": 2 }, added(1)],
      ["the machines get a label", { "md/template/metadata/labels/team": "web" }, NONE],
      ["the bootstrap template is edited in place", { "join/template/spec/verbosity": 3 }, NONE],
      [
        "the bootstrap template gets a new name",
        (files) => ({ ...copy(files, "join", "join-2"), [`${WORKER}/bootstrap/configRef/name`]: "join-2" }),
        replaced(2),
      ],
      ["the pool shrinks", { "md/replicas": 1 }, removed(1)],
      ["the failure domain changes", { [`${WORKER}/failureDomain`]: "east" }, replaced(1)],
      ["a rollout time is older than the machines", { "md/rollout": { after: "2020-01-01T00:00:00Z" } }, NONE],
      [
        "a template changes under OnDelete",
        { "md/rollout/strategy": { type: "OnDelete" }, [`${WORKER}/failureDomain`]: "west" },
        NONE,
        { staysOutdated: true },
      ],
      ["OnDelete ends", { "md/rollout/strategy": { type: "RollingUpdate" } }, replaced(1)],
      [
        "the pool grows and gets another machine template",
        (files) => ({
          ...copy(files, "workers", "workers-2"),
          [`${WORKER}/infrastructureRef/name`]: "workers-2",
          "md/replicas": 2,
        }),
        { made: 2, removed: 1 },
      ],
    ],
  },
  "plain-v1beta1": {
    start: (ns) => plainCluster(ns, "v1beta1"),
    edits: [
      ["the map of arguments changes its order", { [`${KUBEADM}/${API_ARGUMENTS}`]: SORTED }, NONE],
      ["an empty list is written out", { [`${KUBEADM}/files`]: [] }, NONE],
      [
        "timeoutForControlPlane changes",
        { [`${KUBEADM}/clusterConfiguration/apiServer/timeoutForControlPlane`]: "5m" },
        NONE,
      ],
      ["the pool's time to drain changes", { [`${WORKER}/nodeDrainTimeout`]: "1m" }, NONE],
      ["the version loses its v", { "cp/version": "1.33.1", [`${WORKER}/version`]: "1.33.1" }, NONE],
      ["both versions rise", { "cp/version": "v1.33.2", [`${WORKER}/version`]: "v1.33.2" }, replaced(2)],
      ["a command is added", { [`${KUBEADM}/preKubeadmCommands`]: ["true"] }, replaced(1)],
    ],
  },
  "plain-converted": {
    start: (ns) => plainCluster(ns, "v1beta1"),
    edits: [
      ["the Cluster and its pool move to v1beta2", (files) => converted(files, plainCluster, "cluster", "md"), NONE],
      [
        "the control plane moves to v1beta2, with its arguments as they were written",
        (files) => converted(files, plainCluster, "cp"),
        NONE,
      ],
    ],
  },
  "topology-variables": {
    start: (ns) => topologyCluster(ns),
    edits: [
      ["a variable that no patch reads is set", { [`${VARIABLES}/1`]: { name: "owner", value: "ops" } }, NONE],
      ["a default changes in the class", { "class/variables/0/schema/openAPIV3Schema/default": "welcome" }, NONE],
      ["today's default is written out", { [`${VARIABLES}/2`]: { name: "greeting", value: "welcome" } }, replaced(1)],
      [
        "the variables change their order",
        (files) => ({ [VARIABLES]: files["cluster.yaml"].spec.topology.variables.toReversed() }),
        NONE,
      ],
      ["a field of a variable changes", { [`${VARIABLES}/2/value/folder`]: "/srv/log" }, replaced(1)],
      [
        "the default of a field changes in the class",
        { "class/variables/1/schema/openAPIV3Schema/properties/days/default": 30 },
        NONE,
      ],
      ["today's default of a field is written out", { [`${VARIABLES}/2/value/days`]: 30 }, replaced(1)],
      [
        "a pool overrides a variable",
        { [`${POOLS}/0/variables`]: { overrides: [{ name: "greeting", value: "hi" }] } },
        replaced(1),
      ],
      ["a variable changes that the pool overrides", { [`${VARIABLES}/0/value`]: "good day" }, NONE],
      [
        "the class loses a default that the Cluster has written out",
        { "class/variables/0/schema/openAPIV3Schema/default": undefined },
        NONE,
      ],
      [
        "a variable leaves the class, the patch and the Cluster",
        {
          "class/variables/0": undefined,
          "class/patches/0/definitions/0/jsonPatches/0/valueFrom/template": "- echo {{ .logs.folder }}",
          [`${VARIABLES}/0`]: undefined,
          [`${POOLS}/0/variables`]: undefined,
        },
        replaced(1),
      ],
    ],
  },
  "topology-patches": {
    start: (ns) => topologyCluster(ns),
    edits: [
      ["a patch gets a new name", { "class/patches/0/name": "welcome" }, NONE],
      [
        "a patch is added",
        { "class/patches/1": workerPatch("quiet", "preKubeadmCommands", { value: ["true"] }) },
        replaced(1),
      ],
      [
        "two patches change their order",
        (files) => ({ "class/patches": files["class.yaml"].spec.patches.toReversed() }),
        replaced(1),
      ],
      [
        "a template changes where a patch overwrites it",
        { "join/template/spec/preKubeadmCommands": ["false"], ...touch(1) },
        NONE,
      ],

      ["a patch is turned off", { "class/patches/1/enabledIf": "false" }, replaced(1)],
      [
        "a patch starts to read built-in variables",
        {
          "class/patches": [
            workerPatch("size", "postKubeadmCommands", {
              valueFrom: {
                template:
                  "- echo {{ .builtin.machineDeployment.replicas }} {{ .builtin.cluster.metadata.labels.tier }}",
              },
            }),
          ],
        },
        replaced(1),
      ],
      ["a label changes that a patch reads", { "cluster/metadata/labels": { tier: "gold" } }, replaced(1)],
      ["a pool grows whose size a patch reads", { [`${POOLS}/0/replicas`]: 2 }, { made: 2, removed: 1 }],
    ],
  },
  "topology-classes": {
    start: (ns) => topologyCluster(ns),
    edits: [
      [
        "the machine template is copied under a new name",
        (files) => ({
          ...copy(files, "workers", "workers-2"),
          [`${WORKER_CLASS}/infrastructure/templateRef/name`]: "workers-2",
        }),
        NONE,
      ],
      [
        "the new machine template differs",
        (files) => ({
          ...copy(files, "workers", "workers-3"),
          "workers-3/template/spec/backend/inMemory/vm/provisioning/startupDuration": "2s",
          [`${WORKER_CLASS}/infrastructure/templateRef/name`]: "workers-3",
        }),
        replaced(1),
      ],
      [
        "the bootstrap template writes out the default format",
        { "join/template/spec/format": "cloud-config", ...touch(1) },
        NONE,
      ],
      [
        "the kubelet's arguments change their order",
        { [KUBELET_ARGUMENTS]: argumentsIn("v1beta2", { "event-burst": "20", "max-pods": "80" }), ...touch(2) },
        replaced(1),
      ],
      [
        "the new control plane template has its arguments in another order",
        (files) => ({
          ...copy(files, "cp", "cp-2"),
          [`cp-2/template/spec/kubeadmConfigSpec/${API_ARGUMENTS}`]: argumentsIn("v1beta2", SORTED),
          "class/controlPlane/templateRef/name": "cp-2",
        }),
        replaced(1),
      ],
      [
        "a pool moves to an equal worker class",
        (files) => ({
          "class/workers/machineDeployments/1": {
            ...files["class.yaml"].spec.workers.machineDeployments[0],
            class: "general-2",
          },
          [`${POOLS}/0/class`]: "general-2",
        }),
        NONE,
      ],
      [
        "the cluster moves to an equal class",
        (files) => ({ ...copy(files, "class", "copy"), "cluster/topology/classRef/name": "copy" }),
        NONE,
      ],
      [
        "the worker class gets a failure domain",
        { "copy/workers/machineDeployments/1/failureDomain": "east" },
        replaced(1),
      ],
    ],
  },
  "topology-v1beta1": {
    start: (ns) => topologyCluster(ns, "v1beta1"),
    edits: [
      [
        "a required variable joins the class and the Cluster",
        {
          "class/variables/3": { ...variable("rack", { type: "string" }), required: true },
          [`${VARIABLES}/1`]: { name: "rack", value: "a" },
        },
        NONE,
      ],
      ["a variable that a patch reads is set", { [`${VARIABLES}/2`]: { name: "greeting", value: "hi" } }, replaced(1)],
      ["the version rises", { "cluster/topology/version": "v1.33.2" }, replaced(2)],
      ["a pool is added", { [`${POOLS}/1`]: { name: "batch", class: "general", replicas: 1 } }, added(1)],
      ["a pool is removed", { [`${POOLS}/1`]: undefined }, removed(1), { deletes: "shop#batch" }],
      [
        "the map of the kubelet's arguments changes its order",
        { [KUBELET_ARGUMENTS]: { "event-burst": "20", "max-pods": "80" }, ...touch(1) },
        NONE,
      ],
    ],
  },
  "topology-metadata": {
    start: (ns) => topologyCluster(ns),
    edits: [
      ["the bootstrap template labels its objects", { "join/template/metadata": TEAM, ...touch(1) }, replaced(1)],
      [
        "the control plane's new machine template labels its objects",
        (files) => ({
          ...copy(files, "masters", "masters-2"),
          "masters-2/template/metadata": TEAM,
          "class/controlPlane/machineInfrastructure/templateRef/name": "masters-2",
        }),
        replaced(1),
      ],
      [
        "the new control plane template labels its objects",
        (files) => ({
          ...copy(files, "cp", "cp-2"),
          "cp-2/template/metadata": TEAM,
          "class/controlPlane/templateRef/name": "cp-2",
        }),
        NONE,
      ],
    ],
  },
  "plain-paused": {
    start: (ns) => plainCluster(ns),
    edits: [
      [
        "a paused pool gets a failure domain",
        { "md/paused": true, [`${WORKER}/failureDomain`]: "east" },
        NONE,
        { staysOutdated: true },
      ],
      ["the pool's pause ends", { "md/paused": undefined }, replaced(1)],
      ["the pool's machines get a label", { "md/template/metadata/labels/team": "web" }, NONE],
      ["the pool selects by that label", { "md/selector/matchLabels/team": "web" }, NONE],
    ],
  },
  "topology-resync": {
    start: (ns) => topologyCluster(ns),
    edits: [["only the bootstrap template is edited in place", { "join/template/spec/verbosity": 3 }, replaced(1)]],
  },
  "topology-deferred": {
    start: (ns) => topologyCluster(ns),
    edits: [
      [
        "the version rises while a pool defers its upgrade",
        { "cluster/topology/version": "v1.34.0", [`${POOLS}/0/metadata`]: { annotations: { [DEFER]: "" } } },
        replaced(1),
        { staysOutdated: true },
      ],
      ["the pool stops deferring its upgrade", { [`${POOLS}/0/metadata`]: undefined }, replaced(1)],
    ],
  },
};

/** Each history's name is also its namespace. Each of its steps has the files before and after the edit. */
export const OBSERVED_HISTORIES = Object.entries(HISTORIES).map(([name, { start, edits }]) => {
  const steps = [];
  for (const [title, edit, machines, notes] of edits) {
    const before = steps.at(-1)?.after ?? start(name);
    steps.push({
      title,
      before,
      after: edited(before, typeof edit === "function" ? edit(before) : edit),
      machines,
      ...notes,
    });
  }
  return { name, steps };
});
