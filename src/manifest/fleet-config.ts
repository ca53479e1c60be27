// Reads and checks `fleetwright.yaml`, and fills in its defaults.

import { repeats } from "../lib/collections.ts";
import { isObject, type Json, type JsonObject, mapChildren, objectAt, valueAt } from "../lib/json.ts";
import { checkRequirement } from "../lib/kube/selector.ts";
import { didYouMean, quote } from "../lib/text.ts";
import { parseDuration } from "../lib/time.ts";
import type { Approval } from "../model/approvals.ts";
import type { BackendDefinition } from "../model/backend.ts";
import type { Document } from "../model/document.ts";
import { type Finding, finding, isError, type Problem, type RuleInfo, startOf } from "../model/finding.ts";
import { CONFIG_FILE, type Fleet, namesOf, type TargetConfig } from "../model/fleet.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { approvalProblems } from "./approval-problems.ts";
import { readText } from "./files.ts";
import { READING } from "./rules.ts";
import { readYamlFile } from "./yaml-file.ts";

export const FLEET_TYPE = { apiVersion: "fleetwright.dev/v1", kind: "Fleet" };

const TARGET_DEFAULTS = {
  name: "default",
  formerNames: [],
  namespace: "default",
  drift: "correct",
  providers: {},
  declared: true,
} as const;

const DEFAULT_DELETION_LIMIT = 10;

/** Keys whose empty value is an error. Any other empty key is taken as absent. */
const MUST_NOT_BE_EMPTY = [
  "suspend",
  "paths",
  "follow",
  "targets",
  "windows",
  "selector",
  "matchLabels",
  "matchExpressions",
];

/** The back ends that a target may name. The first is the default. */
export type Backends = readonly [BackendDefinition, ...BackendDefinition[]];

/** The file's `spec`, once it has passed its schema. */
export interface Settings
  extends Partial<Pick<Fleet, "formerNames" | "exclude" | "catalog" | "repository" | "branch" | "ignore">> {
  targets?: Partial<TargetConfig>[];
  deletion?: Partial<Fleet["deletion"]>;
  approvals?: Partial<Approval>[];
  rules?: Record<string, Fleet["rules"][string] | false>;
}

export interface ConfigChecks {
  /** Checks the document against its JSON Schema. */
  shape(document: Document): readonly Finding[];
  /** Every rule that the file may name. */
  rules: readonly RuleInfo[];
  backends: Backends;
  /** Gives more settings for a file that lists no targets, or for a repository without the file. */
  propose?: ((fleet: Fleet) => Promise<Settings>) | undefined;
}

export interface FleetFile {
  /** Undefined if the file has errors. */
  fleet: Fleet | undefined;
  findings: readonly Finding[];
  locate: Document["locate"];
}

/** One target, `default`, that holds everything. */
export function defaultFleet(backends: Backends): Fleet {
  return withDefaults({}, backends);
}

export async function readFleetFile(snapshot: Snapshot, checks: ConfigChecks): Promise<FleetFile> {
  const entry = snapshot.get(CONFIG_FILE);
  const top = () => startOf(CONFIG_FILE);
  const broken = (...findings: Finding[]): FleetFile => ({ fleet: undefined, findings, locate: top });
  if (!entry) return { fleet: await withProposal({}, checks), findings: [], locate: top };

  const text = await readText(CONFIG_FILE, entry);
  if ("rule" in text) return broken(text);
  const { documents, findings } = readYamlFile(text);
  if (findings.length > 0) return broken(...findings.map((found): Finding => ({ ...found, severity: "error" })));
  const [first] = documents;
  if (!first || !isObject(first.value) || documents.length > 1) {
    const fix = `Write one document that starts with "apiVersion: ${FLEET_TYPE.apiVersion}" and "kind: Fleet".`;
    return broken(finding(READING.config, { at: top(), message: `${CONFIG_FILE} must hold one Fleet`, fix }));
  }
  return interpret({ ...first, value: withoutNulls(first.value) as Document["value"] }, checks);
}

/** A key whose entries are all commented out reads as null. Such keys are dropped, unless that would be risky. */
function withoutNulls(value: Json): Json {
  return mapChildren(value, (child, key) => {
    if (child !== null) return withoutNulls(child);
    const isListItem = typeof key === "number";
    return isListItem || MUST_NOT_BE_EMPTY.includes(key) ? null : undefined;
  });
}

async function interpret(document: Document, checks: ConfigChecks): Promise<FleetFile> {
  const { locate, value } = document;
  const schemaFindings = checks.shape(document);
  if (schemaFindings.some(isError)) return { fleet: undefined, findings: schemaFindings, locate };
  const fleet = await withProposal(value, checks);
  const problems = [
    ...backendProblems(fleet, locate, checks.backends),
    ...repeatedTargets(fleet, locate),
    ...takenFormerNames(fleet, locate),
    ...(await windowProblems(fleet, locate)),
    ...rolloutProblems(fleet, locate),
    ...addonProblems(fleet, locate),
    ...approvalProblems(fleet, locate, checks.rules),
    ...ruleProblems(fleet, locate, checks.rules),
  ];
  const findings = problems.map((problem) => finding(READING.config, problem));
  return { fleet: findings.length > 0 ? undefined : fleet, findings, locate };
}

async function withProposal(file: JsonObject, { backends, propose }: ConfigChecks): Promise<Fleet> {
  const fleet = withDefaults(file, backends);
  if (!propose || fleet.targets.some(({ declared }) => declared)) return fleet;
  const spec = { ...(await propose(fleet)), ...objectAt(file, "spec") };
  return withDefaults({ ...file, spec: spec as JsonObject }, backends);
}

/** The definition of the back end with this name, or of the default one. */
export function backendNamed(backends: Backends, name: string | undefined): BackendDefinition {
  return backends.find((backend) => backend.name === name) ?? backends[0];
}

function withDefaults({ metadata, spec = {} }: JsonObject, backends: Backends): Fleet {
  const settings = spec as Settings;
  const name = String(valueAt(metadata, "name") ?? "default");
  const targets = (settings.targets ?? [{ declared: false }]).map((target): TargetConfig => {
    const backend = backendNamed(backends, target.backend);
    return { ...TARGET_DEFAULTS, ...target, backend: backend.name, ownership: backend.ownership, fleet: name };
  });
  // With a single target, approvals need not name it.
  const onlyTarget = targets.length === 1 ? (targets[0]?.name ?? "") : "";
  return {
    name,
    formerNames: settings.formerNames ?? [],
    exclude: settings.exclude ?? [],
    catalog: settings.catalog ?? [],
    repository: settings.repository ?? [],
    branch: settings.branch,
    targets,
    ignore: settings.ignore ?? [],
    deletion: { limit: DEFAULT_DELETION_LIMIT, protect: [], ...settings.deletion },
    approvals: (settings.approvals ?? []).map((approval) => ({ target: onlyTarget, ...approval })),
    // A bare `off` reads as false.
    rules: Object.fromEntries(Object.entries(settings.rules ?? {}).map(([id, level]) => [id, level || "off"])),
  };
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

function* backendProblems(fleet: Fleet, locate: Document["locate"], backends: Backends): Iterable<Problem> {
  for (const [index, target] of fleet.targets.entries()) {
    for (const { field, message, fix } of backendNamed(backends, target.backend).checkSettings(target)) {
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
