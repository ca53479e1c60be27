import { compareText, lazy } from "../lib/collections.ts";
import { createInterpreter, manifestFormat } from "../manifest/documents.ts";
import { withoutEncryptedValues } from "../manifest/encrypted.ts";
import { createFileReader, type ReadFile } from "../manifest/files.ts";
import { type FleetFile, readFleetFile } from "../manifest/fleet-config.ts";
import type { Decrypt } from "../manifest/sops.ts";
import { type Document, indexManifests } from "../model/document.ts";
import { type Finding, isError, markNew, type RuleInfo } from "../model/finding.ts";
import { CONFIG_FILE, type Fleet } from "../model/fleet.ts";
import type { Pool } from "../model/machines.ts";
import type { Provider } from "../model/provider.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { combineTraits, type Traits } from "../model/traits.ts";
import type { Unit } from "../model/unit.ts";
import type { BuildTools } from "../renderers/kustomize/build.ts";
import { createKustomizer } from "../renderers/kustomize/index.ts";
import { ajvFindings } from "../validate/ajv-findings.ts";
import { openBundledSchemas } from "../validate/bundled.ts";
import { type CheckedTarget, createTargetChecker } from "../validate/check-target.ts";
import { createRuleRunner, withConfiguredSeverity } from "../validate/run-rules.ts";
import { readRepository, type TargetFiles } from "./repository.ts";
import { formUnits } from "./units.ts";
import { approvalsInWait, type ChangeFinding, withWaiverInFix, withWaivers } from "./waivers.ts";

export interface DesiredTarget extends TargetFiles, CheckedTarget {
  /** As far as files alone can tell. */
  units(): readonly Unit[];
  pools(): readonly Pool[];
  /** What the rules on a change say, coming from another revision. */
  changeFrom(base: DesiredTarget): ChangeFinding[];
}

/** A snapshot, read and validated. Every command starts from one. */
export interface DesiredFleet {
  snapshot: Snapshot;
  /** Undefined, and without targets, if `fleetwright.yaml` has errors. */
  fleet: Fleet | undefined;
  targets: ReadonlyMap<string, DesiredTarget>;
  /** Of all targets, each once. */
  findings: readonly Finding[];
  counts: { files: number; documents: number; skipped: number };
  excluded?: ReadonlySet<string>;
  /** Why it was not read at all. */
  refusal?: string;
  /** Checking it again may give a better result: a key or a program was missing. */
  isProvisional?: boolean;
}

export interface LoaderOptions {
  /** Keep files and verdicts from one snapshot to the next. */
  reuse: boolean;
  /** Every rule that `fleetwright.yaml` may name. */
  rules: readonly RuleInfo[];
  kustomize: BuildTools["command"];
  /** Without it, encrypted files are checked as ciphertext. */
  decrypt?: Decrypt;
}

export interface Loader {
  providers: readonly Provider[];
  traits: Traits;
  readFile: ReadFile;
  /** With a base, the rules on a change run too. */
  load(snapshot: Snapshot, base?: DesiredFleet): Promise<DesiredFleet>;
}

export function createLoader(
  providers: readonly Provider[],
  packageRoot: string,
  { reuse, kustomize: command, decrypt, rules: knownRules }: LoaderOptions,
): Loader {
  const interpret = createInterpreter(providers);
  const kustomize = createKustomizer({ command, interpret, decrypt });
  const schemas = openBundledSchemas(
    packageRoot,
    providers.flatMap((provider) => provider.schemas ?? []),
  );
  const readFile = createFileReader(
    [manifestFormat(interpret), ...providers.flatMap((provider) => provider.formats ?? [])],
    reuse,
    decrypt,
  );
  const traits = combineTraits(providers);
  const checkTarget = createTargetChecker(schemas, providers, traits);
  const rules = createRuleRunner(providers.flatMap((provider) => provider.rules));
  const shape = (document: Document) =>
    ajvFindings(schemas.load("fleetwright.json"), { document, value: document.value, base: [] });

  async function checkFiles(
    files: TargetFiles,
    config: FleetFile & { fleet: Fleet },
    snapshot: Snapshot,
  ): Promise<DesiredTarget> {
    const contents = [...files.files.values()].flatMap((each) => each ?? []);
    const checked = await checkTarget(
      contents.flatMap((each) => each.documents),
      files.config,
      snapshot,
    );
    const { manifests, context } = checked;
    const units = lazy(() => formUnits(providers, { ...context, manifests, served: () => undefined }));
    const approvals = { fleet: config.fleet, target: files.config.name, units };
    const findings = [
      ...[files, ...contents, checked].flatMap((each) => each.findings),
      ...rules.onTarget(manifests, context),
      ...approvalsInWait(approvals, config.locate),
    ];
    function changeFrom(base: DesiredTarget): ChangeFinding[] {
      const found = [
        ...rules.onChange(manifests, base.manifests, context),
        ...checked.transitionFindings(base.manifests),
      ];
      return withWaivers(approvals, withConfiguredSeverity(withoutEncryptedValues(found), config.fleet.rules));
    }
    const pools = lazy(() => providers.flatMap((provider) => provider.pools?.(manifests, files.config) ?? []));
    return { ...files, ...checked, findings, units, pools, changeFrom };
  }

  async function load(snapshot: Snapshot, base?: DesiredFleet): Promise<DesiredFleet> {
    const { fleet, ...config } = await readFleetFile(snapshot, { shape, rules: knownRules });
    if (!fleet)
      return {
        snapshot,
        fleet,
        targets: new Map(),
        findings: against(base, tidy(config.findings)),
        counts: { files: 1, documents: 0, skipped: 0 },
      };
    const repository = await readRepository(snapshot, { fleet, ...config }, { readFile, kustomize });
    const checked: DesiredTarget[] = [];
    for (const files of repository.targets) checked.push(await checkFiles(files, { fleet, ...config }, snapshot));

    const everything = [
      ...new Map(checked.flatMap(({ manifests }) => manifests.all.map((each) => [each.document, each]))).values(),
    ];
    const fleetWide = rules.onFleet(indexManifests(everything));
    const targets = checked.map((target) => {
      const touches = (found: Finding) => [found, ...found.related].some(({ file }) => target.files.has(file));
      const findings = withConfiguredSeverity(
        withoutEncryptedValues([...target.findings, ...fleetWide.filter(touches)]),
        fleet.rules,
      );
      const before = base?.targets.get(target.config.name);
      // What could not be read would pass for removed.
      const changes = before && isReadable({ findings }) ? target.changeFrom(before).map(withWaiverInFix) : [];
      return { ...target, findings: tidy([...findings, ...changes]) };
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
      findings: against(base, tidy(targets.flatMap((target) => target.findings))),
      counts: {
        files: files.size + Number(snapshot.has(CONFIG_FILE)),
        documents: everything.length,
        skipped: repository.skipped,
      },
      excluded: repository.excluded,
      isProvisional: targets.some((target) => [...target.files.values()].some((contents) => contents?.isProvisional)),
    };
  }

  return { providers, traits, readFile, load };
}

export function isValid(target: DesiredTarget | undefined): target is DesiredTarget {
  return target !== undefined && !target.findings.some(isError);
}

/** Every file could be read, so an object that is missing has really been removed. */
export function isReadable({ findings }: Pick<DesiredTarget, "findings">): boolean {
  return !findings.some(
    (found) =>
      isError(found) && /^syntax\/|^config\/kustomization|^schema\/(?:identity|not-an-object)|\/csv-/.test(found.rule),
  );
}

function against(base: DesiredFleet | undefined, findings: Finding[]): Finding[] {
  return base ? markNew(findings, base.findings) : findings;
}

/** In reading order. A file in several targets yields the same findings in each. */
function tidy(findings: readonly Finding[]): Finding[] {
  const unique = new Map(
    findings.map((found) => [[found.file, found.line, found.column, found.message].join("\0"), found]),
  );
  return [...unique.values()].sort((a, b) => compareText(a.file, b.file) || a.line - b.line || a.column - b.column);
}
