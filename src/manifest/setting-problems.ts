// Finds the mistakes in `fleetwright.yaml` that its schema cannot show.

import { repeats } from "../lib/collections.ts";
import { checkRequirement } from "../lib/kube/selector.ts";
import { didYouMean, quote } from "../lib/text.ts";
import { parseDuration } from "../lib/time.ts";
import type { BackendDefinition } from "../model/backend.ts";
import type { Document } from "../model/document.ts";
import type { Problem, RuleInfo } from "../model/finding.ts";
import { type Fleet, namesOf } from "../model/fleet.ts";
import { approvalProblems } from "./approval-problems.ts";

type BackendOf = (name: string) => BackendDefinition;

/** `rules` are all those that the file may name. */
export async function settingProblems(
  fleet: Fleet,
  locate: Document["locate"],
  rules: readonly RuleInfo[],
  backendOf: BackendOf,
): Promise<Problem[]> {
  return [
    ...backendProblems(fleet, locate, backendOf),
    ...repeatedTargets(fleet, locate),
    ...takenFormerNames(fleet, locate),
    ...(await windowProblems(fleet, locate)),
    ...rolloutProblems(fleet, locate),
    ...addonProblems(fleet, locate),
    ...approvalProblems(fleet, locate, rules),
    ...ruleProblems(fleet, locate, rules),
  ];
}

/** The calendar library is loaded only for a fleet that has windows. */
async function windowProblems({ targets }: Fleet, locate: Document["locate"]): Promise<Problem[]> {
  if (!targets.some(({ windows }) => windows)) return [];
  const { checkWindow } = await import("../model/windows.ts");
  const problems: Problem[] = [];
  for (const [targetIndex, { windows = [] }] of targets.entries()) {
    for (const [index, window] of windows.entries()) {
      const problem = checkWindow(window);
      if (!problem) continue;
      problems.push({
        at: locate(["spec", "targets", targetIndex, "windows", index, problem.field]),
        message: `${problem.field} ${quote(window[problem.field] ?? "")} ${problem.message}`,
      });
    }
  }
  return problems;
}

function* rolloutProblems({ targets }: Fleet, locate: Document["locate"]): Iterable<Problem> {
  for (const [index, { rollout = {} }] of targets.entries()) {
    const at = (field: string) => locate(["spec", "targets", index, "rollout", field]);
    for (const field of ["soak", "deadline"] as const) {
      const text = rollout[field];
      if (text === undefined || parseDuration(text) > 0) continue;
      const fix = "Write it in hours, minutes and seconds, such as 48h or 1h30m.";
      yield { at: at(field), message: `rollout.${field} ${quote(text)} is not a duration above zero`, fix };
    }
    if (rollout.soak !== undefined && !rollout.first?.length) {
      const fix = "Name a canary in rollout.first, or remove soak.";
      yield { at: at("soak"), message: "rollout.soak has no effect without a canary", fix };
    }
  }
}

function* backendProblems(fleet: Fleet, locate: Document["locate"], backendOf: BackendOf): Iterable<Problem> {
  for (const [index, target] of fleet.targets.entries()) {
    for (const { field, message, fix } of backendOf(target.backend).checkSettings(target)) {
      yield { at: locate(["spec", "targets", index, field], "key"), message, fix };
    }
  }
}

function* repeatedTargets(fleet: Fleet, locate: Document["locate"]): Iterable<Problem> {
  const fixes = { name: "Give each target its own name.", context: "A target is one cluster: merge the two targets." };
  for (const field of ["name", "context"] as const) {
    for (const [[index, target], [first]] of repeats(fleet.targets.entries(), ([, each]) => each[field])) {
      yield {
        at: locate(["spec", "targets", index, field]),
        message: `two targets have the ${field} ${quote(target[field] ?? "")}`,
        fix: fixes[field],
        related: [locate(["spec", "targets", first, field])],
      };
    }
  }
}

/** Two targets that answer to one name would each take the other's inventory for their own. */
function* takenFormerNames({ targets }: Fleet, locate: Document["locate"]): Iterable<Problem> {
  for (const [targetIndex, target] of targets.entries()) {
    for (const [index, name] of target.formerNames.entries()) {
      const other = targets.find((each) => each !== target && namesOf(each).includes(name));
      if (!other) continue;
      yield {
        at: locate(["spec", "targets", targetIndex, "formerNames", index]),
        message: `target ${other.name} has the name ${quote(name)} too`,
        fix: "Remove it from formerNames. Reuse a name only after the renamed target has synced.",
      };
    }
  }
}

function* addonProblems({ targets }: Fleet, locate: Document["locate"]): Iterable<Problem> {
  for (const [index, { addons = [], ownership }] of targets.entries()) {
    const path = ["spec", "targets", index, "addons"];
    if (addons.length > 0 && ownership !== "inventory") {
      const fix = "Remove addons, or apply these clusters to their management cluster.";
      yield { at: locate(path, "key"), message: "this back end has no Secret with a cluster's kubeconfig", fix };
    }
    for (const [item, { selector }] of addons.entries()) {
      for (const [each, message] of (selector?.matchExpressions ?? []).map(checkRequirement).entries()) {
        if (message) yield { at: locate([...path, item, "selector", "matchExpressions", each]), message };
      }
    }
  }
}

function* ruleProblems(fleet: Fleet, locate: Document["locate"], rules: readonly RuleInfo[]): Iterable<Problem> {
  for (const [id, level] of Object.entries(fleet.rules)) {
    const rule = rules.find((known) => known.id === id);
    const at = () => locate(["spec", "rules", id], "key");
    if (!rule) {
      const ids = rules.map((known) => known.id);
      yield { at: at(), message: `there is no rule ${quote(id)}`, fix: didYouMean(id, ids) };
    } else if (rule.mandatory && level !== "error") {
      yield { at: at(), message: `rule ${id} cannot be lowered. ${rule.reason}`, fix: "Remove this line." };
    }
  }
}
