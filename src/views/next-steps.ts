// Says why a unit is ailing, and what a person should do about a concern. Commands and names of files are in backticks.

import { isError } from "../model/finding.ts";
import { CONFIG_FILE } from "../model/fleet.ts";
import { isFailedWorkflow, type MachineStatus } from "../model/running.ts";
import { bareName } from "../model/short-names.ts";
import type { TargetStatus, UnitStatus } from "../model/status.ts";
import { isAiling } from "../model/unit.ts";
import { sentences } from "../report/concern-text.ts";
import type { Concern, ConcernKind } from "../report/concerns.ts";
import { healthNote } from "../report/facts.ts";
import { unitIn } from "./links.ts";

const IF_FROM_GIT = "If a commit caused this, push a fix.";

const BY_KIND: Partial<Record<ConcernKind, string>> = {
  unreachable: "Check that the cluster runs, and that the daemon can reach it and sign in.",
  unseen: "Get the target working again, then see whether this is still so.",
  halted: "Deal with the failed cluster. The rollout goes on by itself once that is ready.",
  refused: "Correct the cause, in git or on the cluster.",
  blocked: "Correct the cause. No approval can release this.",
  drift: "Undo the change, or make it in git.",
  pending: "To apply it, run the daemon without `--report-only`.",
};

/** It is empty for what needs only time. */
export function nextStepOn({ kind, subjects, cause, canBeApproved }: Concern, status: TargetStatus): string {
  const [first = ""] = subjects;
  if (kind === "error") return status.findings.find(({ message }) => message === cause)?.fix ?? "";
  if (kind === "invalid") {
    const isInSettings = status.findings.some((finding) => isError(finding) && finding.file.endsWith(CONFIG_FILE));
    return `Correct the errors, and push. Until then, drift ${isInSettings ? "may go uncorrected" : "is still corrected"}.`;
  }
  if (kind === "held") {
    return canBeApproved
      ? "Read what approving it does, and decide."
      : "Do what the reason says. No approval can release this.";
  }
  if (kind !== "failed" && kind !== "degraded") return BY_KIND[kind] ?? "";
  const unit = unitIn(status, first);
  return unit && subjects.length === 1
    ? nextStepForAiling(unit, status)
    : `Open each one for its details. ${IF_FROM_GIT}`;
}

/** The machine that best explains why a cluster is ailing. */
function suspectIn({ groups = [] }: UnitStatus): MachineStatus | undefined {
  const unready = groups.flatMap(({ machines = [] }) => machines).filter(({ ready }) => !ready);
  return unready.find(({ workflow }) => isFailedWorkflow(workflow)) ?? unready[0];
}

/** Why a unit has its health. It is empty if that needs no saying. */
export function causeOfHealth(unit: UnitStatus): string {
  return isAiling(unit) ? causeOfAiling(unit) : healthNote(unit);
}

/** A cluster's own message often says only that a machine is in trouble. That machine's condition says why. */
export function causeOfAiling(unit: UnitStatus): string {
  const machine = suspectIn(unit);
  const detail = machine?.condition?.message;
  const isNews = machine && detail && !unit.message.includes(detail);
  return isNews ? sentences(unit.message, `The machine ${machine.name} reports: ${detail}`) : unit.message;
}

export function nextStepForAiling(unit: UnitStatus, status: TargetStatus): string {
  const { category } = unit;
  if (category === "server") return nextStepForServer(bareName(unit.name), status, ", and the network of its BMC");
  if (category !== "cluster") return `Look at the object and its events with \`kubectl describe\`. ${IF_FROM_GIT}`;
  const machine = suspectIn(unit);
  if (machine?.server) return `${nextStepForServer(machine.server, status)} ${IF_FROM_GIT}`;
  const suspect = machine ? `the machine ${machine.name}` : "the cluster's conditions";
  return `Look at ${suspect} on the management cluster, and at its controller's log. ${IF_FROM_GIT}`;
}

function nextStepForServer(name: string, { pools = [], units }: TargetStatus, alsoCheck = ""): string {
  const move = "approve the move of its machine to a spare, under Decisions.";
  if (pools.some(({ outOfService }) => outOfService?.includes(name))) {
    return `The server ${name} is marked out of service. If it still has a machine, ${move}`;
  }
  const source = units.find((unit) => unit.category === "server" && bareName(unit.name) === name)?.source;
  const row = source ? `${source.file}:${source.line}` : "hardware.csv";
  return (
    `Check the server ${name}${alsoCheck}. If it is broken, give a reason in the column \`out_of_service\` ` +
    `of its row in \`${row}\`, and push. You can then ${move}`
  );
}
