// Moves a machine off a server that is out of service: its Machine is deleted, and its group builds another on a spare.

import { memoized } from "../../lib/collections.ts";
import { listAt, objectAt, stringAt } from "../../lib/json.ts";
import { idOf, type KubeObject, kindOfId, parseId } from "../../lib/kube/object.ts";
import type { LabelSelector } from "../../lib/kube/selector.ts";
import { approvalLine, namesServer } from "../../model/approvals.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import type { Repair, RepairContext } from "../../model/provider.ts";
import { CONTROL_PLANE_GROUP } from "../../model/running.ts";
import type { Stop } from "../../model/step.ts";
import { rootOf, type Unit } from "../../model/unit.ts";
import { findCondition } from "../cluster-api/conditions.ts";
import { CLUSTER_LABEL, MACHINE } from "../cluster-api/kinds.ts";
import { isPaused } from "../cluster-api/pause.ts";
import { groupNameOfMachine, machineStatus } from "../cluster-api/running.ts";
import { handsOffMarks } from "./cluster-steps.ts";
import { matchesAny, termsOf } from "./clusters.ts";
import { inSystemNamespace } from "./installs.ts";
import { HARDWARE, TINKERBELL_MACHINE } from "./kinds.ts";
import { claimantOf, failedContact, liveBmcOf, outOfService } from "./servers.ts";
import type { MachineSpec } from "./types.ts";

/** A machine on a server that is out of service. */
interface Stranded {
  hardware: KubeObject;
  machine: KubeObject;
  /** The selectors by which its group picks a server. */
  terms: readonly LabelSelector[];
  cluster: Unit | undefined;
}

type Obstacle = Pick<Stop, "action" | "reason">;

const serversOutOfService = memoized((units: readonly Unit[]) =>
  units.filter(({ name, members }) => kindOfId(name) === HARDWARE && outOfService(members[0].object) !== undefined),
);

export function repairs(context: RepairContext): Repair[] {
  const { units, live } = context;
  // Until the live server is set aside, the new machine could land on it again.
  const claimed = serversOutOfService(units)
    .flatMap(({ name }) => presentObject(live.get(name)) ?? [])
    .filter((each) => claimantOf(each) && outOfService(each) !== undefined);
  if (claimed.length === 0) return [];
  if (!live.list(MACHINE) || !live.list(TINKERBELL_MACHINE)) return claimed.map(unreadable);

  const stranded = claimed.flatMap((hardware) => strandedOn(hardware, context) ?? []);
  const leaving = stranded.filter(({ machine }) => machine.metadata.deletionTimestamp);
  const found: Repair[] = [];
  for (const each of stranded.filter((one) => !leaving.includes(one))) {
    const repair = repairOf(each, leaving, context);
    if (repair.step.action === "delete") leaving.push(each);
    found.push(repair);
  }
  return found;
}

function unreadable(hardware: KubeObject): Repair {
  const reason =
    "The server is out of service, but its Machine cannot be read. Allow list, watch and delete on Cluster API's machines.";
  return {
    server: idOf(hardware),
    step: { action: "block", id: `${MACHINE}/${claimantOf(hardware)}`, reason, isDrift: true },
  };
}

function strandedOn(hardware: KubeObject, { live, units }: RepairContext): Stranded | undefined {
  const installs = inSystemNamespace(live, TINKERBELL_MACHINE);
  const install = installs.find((each) => stringAt(each, "spec", "hardwareName") === hardware.metadata.name);
  const installName = install?.metadata.name ?? claimantOf(hardware);
  const machine = inSystemNamespace(live, MACHINE).find(
    (each) => stringAt(each, "spec", "infrastructureRef", "name") === installName,
  );
  if (!machine) return undefined;
  const clusterName = clusterNameOf(machine);
  const cluster = units.find(
    ({ name, provider, machines }) => provider === "tinkerbell" && machines && parseId(name).name === clusterName,
  );
  const groupName = groupNameOfMachine(machine);
  const group = cluster?.machines?.().find(({ name }) => name === groupName || `${clusterName}-${name}` === groupName);
  const ownTerms = termsOfInstall(install);
  const terms = ownTerms.length > 0 || !group ? ownTerms : termsOf(group.builtFrom as unknown as MachineSpec);
  return { hardware, machine, terms, cluster };
}

function clusterNameOf(machine: KubeObject): string | undefined {
  return stringAt(machine, "spec", "clusterName") ?? machine.metadata.labels?.[CLUSTER_LABEL];
}

function termsOfInstall(install: KubeObject | undefined): LabelSelector[] {
  return listAt(install, "spec", "hardwareAffinity", "required").map((term) => objectAt(term, "labelSelector"));
}

function repairOf(
  stranded: Stranded,
  leaving: readonly Stranded[],
  { live, target, approvals }: RepairContext,
): Repair {
  const { hardware, machine, cluster } = stranded;
  const [server, id, { uid = "" }] = [idOf(hardware), idOf(machine), machine.metadata];
  const about = { server, uid, cluster: cluster?.name, isRunning: isHealthy(machine) };
  const isApproved = approvals.some((each) => each.was === uid && namesServer(each, server));
  const obstacle =
    whyLeftAlone(stranded, live) ?? whyNoQuorum(stranded, leaving, live) ?? whyNoSpare(stranded, leaving, live);
  if (isApproved && !obstacle) return { ...about, step: { action: "delete", id, live: machine, exact: false } };

  const start = `Its server ${hardware.metadata.name} is out of service.`;
  const approval = approvalLine({ target: target.name, replace: server, was: uid });
  const stop: Stop = obstacle
    ? { ...obstacle, id, reason: `${start} ${obstacle.reason}` }
    : {
        action: "hold",
        id,
        reason: `${start} Deleting this Machine makes its group build another on a spare.`,
        approval,
      };
  // No commit asks for this deletion, so later stages do not wait for it.
  return { ...about, step: { ...stop, isDrift: true } };
}

function whyLeftAlone({ hardware, machine, cluster, terms }: Stranded, live: Live): Obstacle | undefined {
  const block = (reason: string): Obstacle => ({ action: "block", reason });
  const root = cluster && presentObject(live.get(rootOf(cluster)));
  if (!root || terms.length === 0)
    return block("Git does not have its cluster or its group, so nothing says that it would be replaced.");
  if (isPaused(root) || isPaused(machine) || handsOffMarks(root).length > 0) {
    return block("Its cluster is paused, so it would not be replaced. Lift the pause first.");
  }
  if (matchesAny(terms, hardware))
    return block(
      "The live server still matches its group's selector, and could be picked again. Remove those labels from it.",
    );
  return undefined;
}

function isHealthy(machine: KubeObject): boolean {
  return machineStatus(machine).ready && (findCondition(machine, "EtcdMemberHealthy")?.status ?? "True") === "True";
}

/** The other members must be a majority of all, or etcd cannot even agree to remove this one. */
function whyNoQuorum({ machine }: Stranded, leaving: readonly Stranded[], live: Live): Obstacle | undefined {
  if (groupNameOfMachine(machine) !== CONTROL_PLANE_GROUP) return undefined;
  const members = inSystemNamespace(live, MACHINE).filter(
    (each) => groupNameOfMachine(each) === CONTROL_PLANE_GROUP && clusterNameOf(each) === clusterNameOf(machine),
  );
  const others = members.filter((each) => each.metadata.uid !== machine.metadata.uid);
  const isLeaving = (each: KubeObject) =>
    each.metadata.deletionTimestamp || leaving.some((other) => other.machine === each);
  const first = others.find(isLeaving);
  if (first) return { action: "wait", reason: `It waits until ${first.metadata.name} has left the control plane.` };
  const [healthy, quorum] = [others.filter(isHealthy).length, Math.floor(members.length / 2) + 1];
  if (healthy >= quorum) return undefined;
  const reason = `Deleting it would cost etcd its quorum: ${healthy} of the other control plane machines are healthy, and ${quorum} must be. Repair those first, or restore etcd from a backup.`;
  return { action: "block", reason };
}

function whyNoSpare({ terms }: Stranded, leaving: readonly Stranded[], live: Live): Obstacle | undefined {
  const spares = inSystemNamespace(live, HARDWARE).filter(
    (hardware) => isUsable(hardware, live) && matchesAny(terms, hardware),
  );
  const unplaced = inSystemNamespace(live, TINKERBELL_MACHINE).filter(
    (install) => !stringAt(install, "spec", "hardwareName"),
  );
  const rivals = [...unplaced.map(termsOfInstall), ...leaving.map((other) => other.terms)].filter((own) =>
    spares.some((spare) => matchesAny(own, spare)),
  );
  if (spares.length > rivals.length) return undefined;
  if (spares.length > 0)
    return { action: "wait", reason: "It waits for a spare: other machines are about to take those that are free." };
  return {
    action: "block",
    reason: "No free server matches its group, so the group would shrink. Add a spare whose BMC answers.",
  };
}

function isUsable(hardware: KubeObject, live: Live): boolean {
  const isSilent = failedContact(liveBmcOf(hardware, live)) !== undefined;
  return (
    !claimantOf(hardware) && outOfService(hardware) === undefined && !hardware.metadata.deletionTimestamp && !isSilent
  );
}
