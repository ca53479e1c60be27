// Reads `fleetwright.yaml`, and fills in its defaults.

import { isObject, type Json, type JsonObject, mapChildren, objectAt, valueAt } from "../lib/json.ts";
import type { Approval } from "../model/approvals.ts";
import type { BackendDefinition } from "../model/backend.ts";
import type { Document } from "../model/document.ts";
import { type Finding, finding, isError, type RuleInfo, startOf } from "../model/finding.ts";
import { CONFIG_FILE, type Fleet, type TargetConfig } from "../model/fleet.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { readText } from "./files.ts";
import { READING } from "./rules.ts";
import { settingProblems } from "./setting-problems.ts";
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

/** A file that has no errors. */
export type ValidSettings = Pick<FleetFile, "locate"> & { fleet: Fleet };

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
  const problems = await settingProblems(fleet, locate, checks.rules, (name) => backendNamed(checks.backends, name));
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
