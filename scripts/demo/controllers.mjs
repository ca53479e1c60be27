// Plays the controllers of one simulated region, by editing the files that stand in for its live objects.

import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse, stringify } from "yaml";

const OWNER_LABEL = "v1alpha1.tinkerbell.org/ownerName";
const ROLES = ["cp", "web"];
const MACHINE_TYPES = {
  machine: { apiVersion: "cluster.x-k8s.io/v1beta2", kind: "Machine" },
  install: { apiVersion: "infrastructure.cluster.x-k8s.io/v1beta1", kind: "TinkerbellMachine" },
  workflow: { apiVersion: "tinkerbell.org/v1alpha1", kind: "Workflow" },
};

const ready = (reason, message) => ({ type: "Ready", status: reason ? "False" : "True", reason, message });

export function playControllers(live, region) {
  const fileOf = (id) => join(live, region.name, `${id}.yaml`);
  const clusterId = (store) => `Cluster.anywhere.eks.amazonaws.com/clusters/${store}`;
  const idOf = ({ apiVersion, kind }, name) => `${kind}.${apiVersion.split("/")[0]}/eksa-system/${name}`;
  const read = (id) => parse(readFileSync(fileOf(id), "utf8"));
  const spares = [...region.servers];
  /** By store and role. */
  const machines = new Map();

  /** The daemon reads these files at any time, and must never see half of one. */
  function write(id, object) {
    mkdirSync(dirname(fileOf(id)), { recursive: true });
    writeFileSync(`${fileOf(id)}.draft`, stringify(object));
    renameSync(`${fileOf(id)}.draft`, fileOf(id));
  }

  function change(id, edit) {
    const object = read(id);
    edit(object);
    write(id, object);
  }

  function setClaim(server, owner) {
    change(`Hardware.tinkerbell.org/eksa-system/${server.name}`, ({ metadata }) => {
      metadata.labels[OWNER_LABEL] = owner;
    });
  }

  function report(store, condition) {
    change(clusterId(store), (cluster) => {
      cluster.metadata.generation ??= 1;
      cluster.status = { observedGeneration: cluster.metadata.generation, conditions: [condition] };
    });
  }

  /** `problem` is the unmet condition of a machine that has not joined its cluster. */
  function writeMachine({ name, store, role, version, server }, state, problem) {
    const group =
      role === "cp" ? { "cluster.x-k8s.io/control-plane": "" } : { "cluster.x-k8s.io/deployment-name": `${store}-web` };
    const metadata = { name, namespace: "eksa-system", labels: { "cluster.x-k8s.io/cluster-name": store, ...group } };
    const joined = { phase: "Running", nodeRef: { name }, conditions: [ready()] };
    const bodies = {
      machine: {
        spec: { version: `v${version}.1`, infrastructureRef: { name } },
        status: problem ? { phase: "Provisioning", conditions: [problem] } : joined,
      },
      install: { spec: { hardwareName: server.name } },
      workflow: { status: { state } },
    };
    for (const [part, type] of Object.entries(MACHINE_TYPES))
      write(idOf(type, name), { ...type, metadata, ...bodies[part] });
  }

  function newMachine(store, role) {
    const version = wantedVersion(store);
    const [server] = spares.splice(
      spares.findIndex((spare) => spare.role === role),
      1,
    );
    const name = `${store}-${role}-${server.name.slice(-2)}`;
    setClaim(server, name);
    return { name, store, role, version, server };
  }

  function removeMachine({ name, server }) {
    for (const type of Object.values(MACHINE_TYPES)) rmSync(fileOf(idOf(type, name)));
    setClaim(server, undefined);
    spares.push(server);
  }

  function wantedVersion(store) {
    return read(clusterId(store)).spec.kubernetesVersion;
  }

  return {
    change,
    clusterId,
    build(store) {
      for (const role of ROLES) {
        const machine = newMachine(store, role);
        writeMachine(machine, "STATE_SUCCESS");
        machines.set(`${store} ${role}`, machine);
      }
      report(store, ready());
    },
    isOutOfDate: (store) => ROLES.some((role) => machines.get(`${store} ${role}`).version !== wantedVersion(store)),
    /** Replaces one machine after the other. `install` resolves when a server has been installed. */
    async upgrade(store, install) {
      for (const role of ROLES) {
        report(store, ready("RollingOut", `the ${role === "cp" ? "control plane" : "worker"} is being replaced`));
        const machine = newMachine(store, role);
        writeMachine(machine, "STATE_RUNNING", ready("WaitingForInfrastructure", "the server is being installed"));
        await install();
        writeMachine(machine, "STATE_SUCCESS");
        removeMachine(machines.get(`${store} ${role}`));
        machines.set(`${store} ${role}`, machine);
      }
      report(store, ready());
    },
    breakWorker(store) {
      const problem = ready("WorkflowFailed", "cannot write the image to /dev/sda: input/output error");
      writeMachine(machines.get(`${store} web`), "STATE_FAILED", problem);
      report(store, ready("WorkersNotReady", "0 of 1 workers are ready"));
    },
  };
}
