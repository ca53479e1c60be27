// The loader: reads a snapshot, renders it, validates it, and returns the desired state of each target.

import { lazy } from "../lib/collections.ts";
import { createInterpreter, manifestFormat } from "../manifest/documents.ts";
import type { Expander } from "../manifest/expander.ts";
import { createFileReader, type ReadFile } from "../manifest/files.ts";
import { type Backends, defaultFleet, type FleetFile, readFleetFile } from "../manifest/fleet-config.ts";
import type { Follower } from "../manifest/follower.ts";
import type { Renderer } from "../manifest/renderer.ts";
import type { Decrypt } from "../manifest/sops.ts";
import type { Manifests } from "../model/document.ts";
import { type Document, type FileContents, indexManifests, type Manifest } from "../model/document.ts";
import { isError, type RuleInfo, startOf } from "../model/finding.ts";
import { CONFIG_FILE, type Fleet, type TargetConfig } from "../model/fleet.ts";
import type { Provider } from "../model/provider.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { combineTraits, type Traits } from "../model/traits.ts";
import { ajvFindings } from "../validate/ajv-findings.ts";
import { openBundledSchemas } from "../validate/bundled.ts";
import { createTargetChecker } from "../validate/check-target.ts";
import { createRuleRunner } from "../validate/run-rules.ts";
import { readWithClusterVariables } from "./cluster-variables.ts";
import { findTargets } from "./find-targets.ts";
import { asReported, type JudgeChange, judgeFrom, markedAgainst, sortedOnce, withAllFindings } from "./findings.ts";
import type { DesiredFleet, DesiredTarget } from "./fleet.ts";
import { asSettings, type Proposal, proposeFromEntryPoints, proposeFromFolders } from "./propose.ts";
import { createRenderRunner } from "./render.ts";
import { readRepository, viewOf } from "./repository.ts";
import { checkSettings, targetsOnOneCluster, unusedFollowFlag } from "./settings-rules.ts";
import type { TargetFiles } from "./target-files.ts";
import { formUnits } from "./units.ts";
import { withoutUnknowns } from "./unknowns.ts";
import { unusedApprovals } from "./unused-approvals.ts";
import { approvalsInAdvance, type ChangeFinding, withWaivers } from "./waivers.ts";
import { withErrorOfParent, workloadClustersOf, workloadTargetsOf } from "./workload-targets.ts";

export interface LoaderOptions {
  providers: readonly Provider[];
  renderers: readonly Renderer[];
  followers: readonly Follower[];
  expanders: readonly Expander[];
  /** `--follow`: where the settings list no targets, those that `propose` gives stand in. */
  follow?: boolean | undefined;
  /** The branch that is read, if that is known. */
  branch?: string | undefined;
  backends: Backends;
  /** Every rule that `fleetwright.yaml` may name. */
  rules: readonly RuleInfo[];
  /** The folder with `schemas/` and `dist/`. */
  packageRoot: string;
  /** Keep parsed files and their findings from one snapshot to the next. */
  reuse: boolean;
  /** Without it, encrypted files are checked as ciphertext. */
  decrypt?: Decrypt | undefined;
}

export interface LoadOptions {
  /** With a base, the rules on a change run too, and each finding says whether it is new. */
  base?: DesiredFleet | undefined;
  /** For a change that does not start from the base. */
  judgeChange?: JudgeChange | undefined;
  /** The result of the last load, from which a loader may take what has not changed. This one does the full work. */
  previous?: DesiredFleet | undefined;
}

export interface Loader {
  providers: readonly Provider[];
  traits: Traits;
  readFile: ReadFile;
  /** The settings of a repository that has no `fleetwright.yaml`. */
  defaultFleet: Fleet;
  /** Only the settings. Undefined if they have errors. */
  readSettings(snapshot: Snapshot): Promise<Fleet | undefined>;
  /** For a repository whose settings list no targets. */
  propose(snapshot: Snapshot, fleet: Fleet): Promise<Proposal>;
  load(snapshot: Snapshot, options?: LoadOptions): Promise<DesiredFleet>;
}

export function createLoader(options: LoaderOptions): Loader {
  const { providers, followers, expanders, backends, decrypt } = options;
  const interpret = createInterpreter(providers);
  const formats = providers.flatMap((provider) => provider.formats ?? []);
  const readFile = createFileReader([manifestFormat(interpret), ...formats], options.reuse, decrypt);
  const addonFormat = manifestFormat(interpret, readWithClusterVariables);
  const readAddonFile = createFileReader([addonFormat, ...formats], options.reuse, decrypt);

  const schemaFiles = providers.flatMap((provider) => provider.schemas ?? []);
  const schemas = openBundledSchemas(options.packageRoot, schemaFiles);
  const traits = combineTraits(providers);
  const checkSchemas = createTargetChecker(schemas, providers, traits);
  const rules = createRuleRunner(providers.flatMap((provider) => provider.rules));
  const shape = (schema: string, document: Document) =>
    ajvFindings(schemas.load(schema), { document, value: document.value, base: [] });
  const openRenderers = createRenderRunner(options.renderers);
  const readers = { readFile, readAddonFile, openRenderers, followers, expanders, interpret, decrypt, traits, shape };

  const withBranch = (fleet: Fleet) => ({ ...fleet, branch: fleet.branch ?? options.branch });

  async function propose(snapshot: Snapshot, fleet: Fleet): Promise<Proposal> {
    const found = await findTargets({
      followers,
      repository: viewOf(snapshot, fleet, readers),
      fleet: withBranch(fleet),
    });
    if (found.length > 0) return proposeFromEntryPoints(found);
    const settings = { fleet, locate: () => startOf(CONFIG_FILE) };
    const [whole] = (await readRepository(snapshot, settings, readers)).targets;
    return whole ? proposeFromFolders(await checkTarget(whole, settings, snapshot)) : { targets: [] };
  }

  async function readSettings(snapshot: Snapshot): Promise<FleetFile> {
    const standIn = async (fleet: Fleet) => asSettings(await propose(snapshot, fleet));
    const file = await readFleetFile(snapshot, {
      shape: (document) => shape("fleetwright.json", document),
      rules: options.rules,
      backends,
      propose: options.follow ? standIn : undefined,
    });
    return { ...file, fleet: file.fleet && withBranch(file.fleet) };
  }

  /** Everything that can be checked without looking at other targets. */
  async function checkTarget(files: TargetFiles, settings: Settings, snapshot: Snapshot): Promise<DesiredTarget> {
    const contents = contentsOf(files);
    const documents = contents.flatMap((each) => each.documents);
    const checked = await checkSchemas(documents, files.config, snapshot);
    const { manifests, context } = checked;
    const units = lazy(() => formUnits(providers, { ...context, manifests, served: () => undefined }));
    const pools = lazy(() => providers.flatMap((provider) => provider.pools?.(manifests, files.config) ?? []));
    const approvals = { fleet: settings.fleet, target: files.config.name, units };
    const judged = withoutUnknowns(documents);
    const findings = [
      ...files.findings,
      ...contents.flatMap((each) => each.findings),
      ...judged([...checked.findings, ...rules.onTarget(manifests, context, checked.duplicates)]),
      ...approvalsInAdvance(approvals, settings.locate),
    ];

    function changeFrom(base: Pick<DesiredTarget, "manifests">): ChangeFinding[] {
      const found = [
        ...rules.onChange(manifests, base.manifests, context),
        ...checked.transitionFindings(base.manifests),
      ];
      return withWaivers(approvals, asReported(judged(found), settings.fleet));
    }

    function changeBetween(before: Manifests, after: Manifests): ChangeFinding[] {
      return withWaivers(approvals, asReported(rules.onChange(after, before, context), settings.fleet));
    }

    return { ...files, ...checked, findings, units, pools, changeFrom, changeBetween };
  }

  /** A target's workload clusters come right after it. They are known only once its own files are checked. */
  async function checkTargets(all: readonly TargetFiles[], settings: Settings, snapshot: Snapshot) {
    const checked: DesiredTarget[] = [];
    for (const files of all.filter(({ config }) => !config.parent)) {
      const target = await checkTarget(files, settings, snapshot);
      const followed = all.filter(({ config }) => config.parent?.target === files.config.name);
      checked.push(target);
      for (const own of await workloadTargetsOf(target, followed, { fleet: settings.fleet, traits })) {
        checked.push(await checkTarget(own, settings, snapshot));
      }
    }
    return checked;
  }

  async function load(
    snapshot: Snapshot,
    { base, judgeChange = judgeFrom(base) }: LoadOptions = {},
  ): Promise<DesiredFleet> {
    const { fleet, findings, locate } = await readSettings(snapshot);
    if (!fleet) {
      const counts = { files: 1, documents: 0, skipped: 0 };
      return { snapshot, fleet, targets: new Map(), findings: markedAgainst(base, sortedOnce(findings)), counts };
    }

    const settings = { fleet, locate };
    const repository = await readRepository(snapshot, settings, readers);
    const checked = await checkTargets(repository.targets, settings, snapshot);
    const manifests = eachDocumentOnce(checked);
    const duplicates = checked.flatMap((target) => target.duplicates);
    const fleetWide = withoutUnknowns(manifests.map(({ document }) => document))(
      rules.onFleet(indexManifests(manifests), duplicates),
    );
    const targets = new Map<string, DesiredTarget>();
    for (const target of withSettingsChecked(checked, settings, traits)) {
      const { followed, config } = target;
      const parent = config.parent && targets.get(config.parent.target);
      const judged = withErrorOfParent(withAllFindings(target, fleetWide, fleet, judgeChange), parent);
      targets.set(config.name, judged);
      if (!followed) continue;
      const withLive: DesiredTarget["withLive"] = async (live) =>
        withAllFindings(await checkTarget(await followed.again(live), settings, snapshot), fleetWide, fleet, () => []);
      targets.set(config.name, { ...judged, withLive });
    }
    // Alternatives may well share an address, so the rules on the whole fleet leave them out.
    const catalog: DesiredTarget[] = [];
    for (const files of repository.catalog) {
      catalog.push(withAllFindings(await checkTarget(files, settings, snapshot), [], fleet, () => []));
    }
    const all = [...targets.values(), ...catalog];
    const reviewOnly = asReported(
      [
        ...targetsOnOneCluster(fleet, locate),
        ...unusedFollowFlag(options.follow, settings),
        ...unusedApprovals(settings, targets, base),
      ],
      fleet,
    );
    const isEntryPoint = ({ kind }: Manifest) => followers.some(({ kinds }) => kinds.includes(kind));
    const isFollowing = options.follow || fleet.targets.some(({ follow }) => follow);

    return {
      snapshot,
      fleet,
      targets,
      catalog,
      findings: markedAgainst(base, sortedOnce([...reviewOnly, ...all.flatMap((target) => target.findings)])),
      counts: {
        files: countFiles(all, snapshot),
        documents: manifests.length + eachDocumentOnce(catalog).length,
        skipped: repository.skipped,
      },
      unfollowed: isFollowing ? 0 : manifests.filter(isEntryPoint).length,
      excluded: repository.excluded,
      isProvisional: all.some((target) => contentsOf(target).some(({ isProvisional }) => isProvisional)),
    };
  }

  return {
    providers,
    traits,
    readFile,
    defaultFleet: defaultFleet(backends),
    readSettings: async (snapshot) => (await readSettings(snapshot)).fleet,
    propose,
    load,
  };
}

type Settings = Pick<FleetFile, "locate"> & { fleet: Fleet };

function contentsOf({ files }: TargetFiles): FileContents[] {
  return [...files.values()].filter((contents) => contents !== undefined);
}

/** Until a target's files are right, it is unknown what a setting matches there. */
function withSettingsChecked(targets: readonly DesiredTarget[], settings: Settings, traits: Traits): DesiredTarget[] {
  const valid = new Map(targets.filter(({ findings }) => !findings.some(isError)).map((each) => [each.config, each]));
  const unitsOf = (config: TargetConfig) => valid.get(config)?.units();
  return targets.map((target) => {
    const { config, manifests, findings } = target;
    if (!valid.has(config) || config.isCheckedOnly || config.parent) return target;
    const clusters = () => workloadClustersOf(target, traits);
    return {
      ...target,
      findings: [...findings, ...checkSettings({ ...settings, target: config, manifests, clusters, unitsOf })],
    };
  });
}

/** Several targets may hold the same document. */
function eachDocumentOnce(targets: readonly DesiredTarget[]): Manifest[] {
  const byDocument = new Map<Document, Manifest>();
  for (const { manifests } of targets) {
    for (const manifest of manifests.all) byDocument.set(manifest.document, manifest);
  }
  return [...byDocument.values()];
}

/** The files that gave a document or a finding, and the settings. */
function countFiles(targets: readonly DesiredTarget[], snapshot: Snapshot): number {
  const paths = new Set<string>();
  for (const { files } of targets) {
    for (const [path, contents] of files) {
      if (contents?.documents.length || contents?.findings.length) paths.add(path);
    }
  }
  return paths.size + (snapshot.has(CONFIG_FILE) ? 1 : 0);
}
