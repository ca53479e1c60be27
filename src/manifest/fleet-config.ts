import { repeats } from "../lib/collections.ts";
import { isObject, type Json, type JsonObject, mapChildren, valueAt } from "../lib/json.ts";
import { didYouMean, quote } from "../lib/text.ts";
import type { Approval } from "../model/approvals.ts";
import type { Document } from "../model/document.ts";
import { type Finding, finding, isError, type Problem, type RuleInfo, startOf } from "../model/finding.ts";
import { CONFIG_FILE, type Fleet, type TargetConfig } from "../model/fleet.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { readText } from "./files.ts";
import { READING } from "./rules.ts";
import { readYamlFile } from "./yaml-file.ts";

export const FLEET_TYPE = { apiVersion: "fleetwright.dev/v1", kind: "Fleet" };

const DEFAULT_TARGET: TargetConfig = {
  name: "default",
  backend: "kubernetes",
  fleet: "default",
  namespace: "default",
  drift: "correct",
  providers: {},
  declared: true,
};

interface Settings extends Partial<Pick<Fleet, "exclude" | "ignore">> {
  targets?: Partial<TargetConfig>[];
  deletion?: Partial<Fleet["deletion"]>;
  approvals?: Partial<Approval>[];
  rules?: Record<string, Fleet["rules"][string] | false>;
}

export interface ConfigChecks {
  /** Checks the document against its JSON Schema. */
  shape(document: Document): readonly Finding[];
  rules: readonly RuleInfo[];
}

export interface FleetFile {
  /** Undefined if the file has errors. */
  fleet: Fleet | undefined;
  findings: readonly Finding[];
  locate: Document["locate"];
}

/** One target, `default`, that holds everything. */
export function defaultFleet(): Fleet {
  return withDefaults({});
}

export async function readFleetFile(snapshot: Snapshot, checks: ConfigChecks): Promise<FleetFile> {
  const entry = snapshot.get(CONFIG_FILE);
  const top = () => startOf(CONFIG_FILE);
  const broken = (...findings: Finding[]): FleetFile => ({ fleet: undefined, findings, locate: top });
  if (!entry) return { fleet: defaultFleet(), findings: [], locate: top };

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

/** A key whose entries are all commented out reads as null. An empty `suspend`, `paths` or `windows` is too risky to ignore. */
function withoutNulls(value: Json): Json {
  const matters = (key: string | number) =>
    typeof key === "number" || ["suspend", "paths", "targets", "windows"].includes(key);
  return mapChildren(value, (child, key) => (child === null && !matters(key) ? undefined : withoutNulls(child)));
}

async function interpret(document: Document, checks: ConfigChecks): Promise<FleetFile> {
  const { locate, value } = document;
  const early = checks.shape(document);
  if (early.some(isError)) return { fleet: undefined, findings: early, locate };
  const fleet = withDefaults(value);
  const problems = [
    ...targetProblems(fleet, locate),
    ...(await windowProblems(fleet, locate)),
    ...approvalProblems(fleet, locate, checks.rules),
    ...ruleProblems(fleet, locate, checks.rules),
  ];
  const findings = problems.map((problem) => finding(READING.config, problem));
  return { fleet: findings.length > 0 ? undefined : fleet, findings, locate };
}

function withDefaults({ metadata, spec = {} }: JsonObject): Fleet {
  const settings = spec as Settings;
  const name = String(valueAt(metadata, "name") ?? "default");
  const targets = (settings.targets ?? [{ declared: false }]).map((target) => ({
    ...DEFAULT_TARGET,
    ...target,
    fleet: name,
  }));
  const onlyTarget = targets.length === 1 ? (targets[0]?.name ?? "") : "";
  return {
    name,
    exclude: settings.exclude ?? [],
    targets,
    ignore: settings.ignore ?? [],
    deletion: { limit: 10, protect: [], ...settings.deletion },
    approvals: (settings.approvals ?? []).map((approval) => ({ target: onlyTarget, ...approval })),
    // A bare `off` reads as false.
    rules: Object.fromEntries(Object.entries(settings.rules ?? {}).map(([id, level]) => [id, level || "off"])),
  };
}

/** The calendar library is loaded only for a fleet that has windows. */
async function windowProblems({ targets }: Fleet, locate: Document["locate"]): Promise<Problem[]> {
  if (!targets.some(({ windows }) => windows)) return [];
  const { windowFault } = await import("../model/windows.ts");
  return targets.flatMap(({ windows = [] }, target) =>
    windows.flatMap((window, index) => {
      const [field, fault] = windowFault(window) ?? [];
      return field
        ? {
            at: locate(["spec", "targets", target, "windows", index, field]),
            message: `${field} ${quote(window[field] ?? "")} ${fault}`,
          }
        : [];
    }),
  );
}

function* targetProblems(fleet: Fleet, locate: Document["locate"]): Iterable<Problem> {
  for (const [index, { name, backend, context }] of fleet.targets.entries()) {
    if (backend === "tmc" && context !== undefined)
      yield {
        at: locate(["spec", "targets", index, "context"], "key"),
        message: `target ${name} has backend tmc, which uses no kubeconfig`,
        fix: "Remove context.",
      };
  }
  const why = { name: "Give each target its own name.", context: "A target is one cluster: merge the two targets." };
  for (const field of ["name", "context"] as const) {
    for (const [[index, target], [first]] of repeats(fleet.targets.entries(), ([, each]) => each[field])) {
      yield {
        at: locate(["spec", "targets", index, field]),
        message: `two targets have the ${field} ${quote(target[field] ?? "")}`,
        fix: why[field],
        related: [locate(["spec", "targets", first, field])],
      };
    }
  }
}

function* approvalProblems(fleet: Fleet, locate: Document["locate"], rules: readonly RuleInfo[]): Iterable<Problem> {
  const ids = rules.map(({ id }) => id);
  const names = fleet.targets.map((target) => target.name);
  for (const [index, approval] of fleet.approvals.entries()) {
    const at = (field: string) => locate(["spec", "approvals", index, field]);
    if (!names.includes(approval.target)) {
      const message = approval.target ? `there is no target ${quote(approval.target)}` : "the approval names no target";
      yield { at: at("target"), message, fix: `Set target to one of: ${names.join(", ")}.` };
    }
    if ([approval.delete, approval.recreate, approval.waive].filter(Boolean).length !== 1) {
      yield { at: at("delete"), message: "an approval needs exactly one of delete, recreate and waive" };
    }
    if (approval.waive && !ids.includes(approval.waive)) {
      yield {
        at: at("waive"),
        message: `there is no rule ${quote(approval.waive)}`,
        fix: didYouMean(approval.waive, ids),
      };
    }
  }
}

function* ruleProblems(fleet: Fleet, locate: Document["locate"], rules: readonly RuleInfo[]): Iterable<Problem> {
  for (const [id, level] of Object.entries(fleet.rules)) {
    const rule = rules.find((known) => known.id === id);
    if (rule && !(rule.mandatory && level !== "error")) continue;
    const at = locate(["spec", "rules", id], "key");
    const ids = rules.map((known) => known.id);
    if (rule) yield { at, message: `rule ${id} cannot be lowered. ${rule.reason}`, fix: "Remove this line." };
    else yield { at, message: `there is no rule ${quote(id)}`, fix: didYouMean(id, ids) };
  }
}
