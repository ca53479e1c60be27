// A stand-in for the controllers that build and upgrade a chain of stores on an API server.

import { inSystem } from "./bare-metal.ts";
import { condition } from "./controllers.ts";
import { servers } from "./eksa.ts";
import { CAPI, custom, INFRA } from "./objects.ts";
import { STORES } from "./stores.ts";

export const TEN_STORES = [...STORES, "store-10"];
export const HARDWARE = { "hardware.csv": servers([...Array(22).fill("type=cp"), ...Array(22).fill("type=web")]) };

const CLUSTER_LABEL = "cluster.x-k8s.io/cluster-name";
const ROLES = ["cp", "web"];

const storePath = (name = "") => `/apis/anywhere.eks.amazonaws.com/v1alpha1/namespaces/fra/clusters/${name}`;

export function playStores(cluster) {
  const machinePath = (name) => inSystem(CAPI, "machines", name);
  const machineName = (store, role, version) => `${store}-${role}-${version.replace(".", "-")}`;
  const versionOf = async (store) => (await cluster.get(storePath(store))).spec.kubernetesVersion;

  async function report(store, ready, more = {}) {
    const { metadata } = await cluster.get(storePath(store));
    const status = { observedGeneration: metadata.generation, conditions: [ready], failureMessage: null, ...more };
    await cluster.patch(`${storePath(store)}/status`, { status });
  }

  /** With `workflow`, the machine is still being installed. */
  async function addMachine(store, role, workflow) {
    const version = await versionOf(store);
    const name = machineName(store, role, version);
    const group =
      role === "cp" ? { "cluster.x-k8s.io/control-plane": "" } : { "cluster.x-k8s.io/deployment-name": `${store}-web` };
    const create = (api, kind, spec) => {
      const object = custom(api, kind, [name, "eksa-system"], spec);
      object.metadata.labels = { [CLUSTER_LABEL]: store, ...group };
      return cluster.create(inSystem(api, `${kind.toLowerCase()}s`), object);
    };
    await create(CAPI, "Machine", { version: `v${version}.1-eks-1-9`, infrastructureRef: { name } });
    const joined = { phase: "Running", nodeRef: { name }, conditions: [condition("Ready")] };
    const installing = { phase: "Provisioning", conditions: [condition("Ready", "False", "WaitingForInfrastructure")] };
    await cluster.patch(`${machinePath(name)}/status`, { status: workflow ? installing : joined });
    if (!workflow) return;
    await create(`${INFRA}/v1beta1`, "TinkerbellMachine", { hardwareName: "node-44" });
    await create("tinkerbell.org/v1alpha1", "Workflow", {});
    await cluster.patch(`${inSystem("tinkerbell.org/v1alpha1", "workflows", name)}/status`, {
      status: { state: workflow },
    });
  }

  return {
    async build(store) {
      for (const role of ROLES) await addMachine(store, role);
      await report(store, condition("Ready"));
    },
    /** The control plane has been replaced, and the new worker is being installed. */
    async upgradeHalfway(store, from) {
      await report(store, condition("Ready", "False", "WorkersRolling"));
      await addMachine(store, "cp");
      await cluster.remove(machinePath(machineName(store, "cp", from)));
      await addMachine(store, "web", "STATE_RUNNING");
    },
    fail: (store, failureMessage) => report(store, condition("Ready", "False", failureMessage), { failureMessage }),
    async finishUpgrade(store, from) {
      const name = machineName(store, "web", await versionOf(store));
      const status = { phase: "Running", nodeRef: { name }, conditions: [condition("Ready")] };
      await cluster.patch(`${machinePath(name)}/status`, { status });
      await cluster.remove(machinePath(machineName(store, "web", from)));
      await report(store, condition("Ready"));
    },
    /** Without a cause, the control plane is well again. */
    async setControlPlane(store, cause) {
      const ready = cause ? condition("Ready", "False", cause) : condition("Ready");
      const name = machineName(store, "cp", await versionOf(store));
      await cluster.patch(`${machinePath(name)}/status`, { status: { conditions: [ready] } });
      await report(store, ready);
    },
    /** What the API server has, read without any of the product's code. */
    async truth() {
      const machines = (await cluster.get(inSystem(CAPI, "machines"))).items;
      return (await cluster.get(storePath())).items.map(({ metadata, status }) => {
        const own = machines.filter((machine) => machine.metadata.labels[CLUSTER_LABEL] === metadata.name);
        const versions = own.filter((machine) => machine.status.nodeRef).map(({ spec }) => spec.version.slice(1, 5));
        return {
          name: metadata.name,
          running: [...new Set(versions)].sort(),
          machinesReady: own.filter((machine) => machine.status.conditions[0].status === "True").length,
          isReady: status.conditions[0].status === "True" && status.observedGeneration === metadata.generation,
        };
      });
    },
  };
}
