import { manifestFormat } from "../manifest/documents.ts";
import { createFileReader, type ReadFile } from "../manifest/files.ts";
import { type FleetFile, readFleetFile } from "../manifest/fleet-config.ts";
import { readRepository, type TargetFiles } from "../manifest/repository.ts";
import { READING } from "../manifest/rules.ts";
import { compareText } from "../model/collections.ts";
import { type Document, indexManifests, type Manifest, type Manifests } from "../model/document.ts";
import { type Finding, finding, isError, type RuleInfo } from "../model/finding.ts";
import { CONFIG_FILE, type Fleet } from "../model/fleet.ts";
import type { Provider } from "../model/provider.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { combineTraits, type Traits } from "../model/traits.ts";
import type { Unit } from "../model/unit.ts";
import { ajvFindings } from "../validate/ajv-findings.ts";
import { openBundledSchemas } from "../validate/bundled.ts";
import { type CheckedTarget, createTargetChecker } from "../validate/check-target.ts";
import { SHAPE } from "../validate/rules.ts";
import { createRuleRunner, withConfiguredSeverity } from "../validate/run-rules.ts";

export interface TargetRevision extends TargetFiles, CheckedTarget {}

/** A snapshot, read and validated. Every command starts from one. */
export interface Revision {
  snapshot: Snapshot;
  /** Undefined, and without targets, if `fleetwright.yaml` has errors. */
  fleet: Fleet | undefined;
  targets: ReadonlyMap<string, TargetRevision>;
  /** Of all targets, each once. */
  findings: readonly Finding[];
  counts: { files: number; documents: number; skipped: number };
}

export interface Engine {
  providers: readonly Provider[];
  traits: Traits;
  readFile: ReadFile;
  /** With a base, the rules on a change run too. */
  check(snapshot: Snapshot, base?: Revision): Promise<Revision>;
  unitsOf(manifests: Manifests): Unit[];
}

const LIVE_APPROVAL: RuleInfo = {
  id: "config/approval-in-wait",
  severity: "error",
  reason: "An approval for something still wanted would lie in wait, and let a later slip delete it.",
  fix: "Remove the approval, or remove the object in the same commit.",
  mandatory: true,
};

export function allRules(providers: readonly Provider[]): RuleInfo[] {
  return [
    ...Object.values(READING),
    LIVE_APPROVAL,
    ...Object.values(SHAPE),
    ...providers.flatMap(({ rules }) => rules),
  ];
}

/** With `reuse`, files and verdicts are kept from one snapshot to the next. */
export function createEngine(providers: readonly Provider[], packageRoot: string, reuse: boolean): Engine {
  const schemas = openBundledSchemas(
    packageRoot,
    providers.flatMap((provider) => provider.schemas ?? []),
  );
  const readFile = createFileReader(
    [manifestFormat, ...providers.flatMap((provider) => provider.formats ?? [])],
    reuse,
  );
  const checkTarget = createTargetChecker(schemas);
  const rules = createRuleRunner(providers.flatMap((provider) => provider.rules));
  const shape = (document: Document) =>
    ajvFindings(schemas.load("fleetwright.json"), { document, value: document.value, base: [] });

  async function checkFiles(files: TargetFiles, base: TargetRevision | undefined): Promise<TargetRevision> {
    const contents = [...files.files.values()].flatMap((each) => each ?? []);
    const checked = await checkTarget(
      contents.flatMap((each) => each.documents),
      files.config.namespace,
    );
    const { manifests } = checked;
    const findings = [
      ...[files, ...contents, checked].flatMap((each) => each.findings),
      ...rules.onTarget(manifests),
      ...(base ? [...rules.onChange(manifests, base.manifests), ...checked.transitionFindings(base.manifests)] : []),
    ];
    return { ...files, ...checked, findings };
  }

  async function check(snapshot: Snapshot, base?: Revision): Promise<Revision> {
    const { fleet, ...config } = await readFleetFile(snapshot, { shape, rules: allRules(providers) });
    if (!fleet)
      return {
        snapshot,
        fleet,
        targets: new Map(),
        findings: tidy(config.findings),
        counts: { files: 1, documents: 0, skipped: 0 },
      };
    const repository = await readRepository(snapshot, { fleet, ...config }, readFile);
    const checked: TargetRevision[] = [];
    for (const files of repository.targets) checked.push(await checkFiles(files, base?.targets.get(files.config.name)));

    const everything = [
      ...new Map(checked.flatMap(({ manifests }) => manifests.all.map((each) => [each.document, each]))).values(),
    ];
    const fleetWide = rules.onFleet(indexManifests(everything));
    const targets = checked.map((target) => {
      const touches = (found: Finding) => [found, ...found.related].some(({ file }) => target.files.has(file));
      const findings = [
        ...target.findings,
        ...fleetWide.filter(touches),
        ...approvalsInWait(fleet, config.locate, target),
      ];
      return { ...target, findings: tidy(withConfiguredSeverity(findings, fleet.rules)) };
    });
    const files = new Set(
      targets.flatMap((target) =>
        [...target.files].filter(([, read]) => read?.documents.length || read?.findings.length).map(([path]) => path),
      ),
    );
    return {
      snapshot,
      fleet,
      targets: new Map(targets.map((target) => [target.config.name, target])),
      findings: tidy(targets.flatMap((target) => target.findings)),
      counts: {
        files: files.size + Number(snapshot.has(CONFIG_FILE)),
        documents: everything.length,
        skipped: repository.skipped,
      },
    };
  }

  return {
    providers,
    traits: combineTraits(providers),
    readFile,
    check,
    unitsOf: (manifests) => formUnits(providers, manifests),
  };
}

export function isValid(target: TargetRevision | undefined): target is TargetRevision {
  return target !== undefined && !target.findings.some(isError);
}

function approvalsInWait(fleet: Fleet, locate: FleetFile["locate"], { config, manifests }: TargetRevision): Finding[] {
  return fleet.approvals.flatMap((approval, index) => {
    const wanted = approval.target === config.name && manifests.get(approval.delete ?? "");
    if (!wanted) return [];
    const message = `the deletion of ${wanted.id} is approved, but ${wanted.file} still has it`;
    return finding(LIVE_APPROVAL, {
      at: locate(["spec", "approvals", index, "delete"]),
      message,
      related: [wanted.document.locate([])],
    });
  });
}

/** In reading order. A file in several targets yields the same findings in each. */
function tidy(findings: readonly Finding[]): Finding[] {
  const unique = new Map(
    findings.map((found) => [[found.file, found.line, found.column, found.message].join("\0"), found]),
  );
  return [...unique.values()].sort((a, b) => compareText(a.file, b.file) || a.line - b.line || a.column - b.column);
}

function formUnits(providers: readonly Provider[], manifests: Manifests): Unit[] {
  let free: readonly Manifest[] = manifests.all;
  return providers.flatMap((provider) => {
    const units = provider.units(free === manifests.all ? manifests : indexManifests(free));
    const taken = new Set(units.flatMap(({ members }) => members.map(({ id }) => id)));
    if (taken.size > 0) free = free.filter(({ id }) => !taken.has(id));
    return units;
  });
}
