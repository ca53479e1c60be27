// The loader: reads a snapshot, renders it, validates it, and returns the desired state of each target.

import { collect, memoized } from "../lib/collections.ts";
import { createInterpreter, manifestFormat } from "../manifest/documents.ts";
import type { Expander } from "../manifest/expander.ts";
import { createFileReader, type ReadFile } from "../manifest/files.ts";
import {
  type Backends,
  defaultFleet,
  type FleetFile,
  readFleetFile,
  type ValidSettings,
} from "../manifest/fleet-config.ts";
import type { Follower } from "../manifest/follower.ts";
import type { Renderer } from "../manifest/renderer.ts";
import type { Decrypt } from "../manifest/sops.ts";
import type { Document, FileFormat, Manifest, PassedAs } from "../model/document.ts";
import { type Finding, type RuleInfo, startOf } from "../model/finding.ts";
import { CONFIG_FILE, type Fleet } from "../model/fleet.ts";
import type { Provider } from "../model/provider.ts";
import { isSameFile, type Snapshot } from "../model/snapshot.ts";
import { combineTraits, type Traits } from "../model/traits.ts";
import { ajvFindings } from "../validate/ajv-findings.ts";
import { openBundledSchemas } from "../validate/bundled.ts";
import { createTargetChecker } from "../validate/check-target.ts";
import { createRuleRunner } from "../validate/run-rules.ts";
import { checkTargets, countFiles, eachDocumentOnce, withLiveReader, withSettingsChecked } from "./all-targets.ts";
import { contentsOf, createFilesChecker } from "./check-files.ts";
import { readWithClusterVariables } from "./cluster-variables.ts";
import { findTargets } from "./find-targets.ts";
import { asReported, type JudgeChange, judgeFrom, markedAgainst, sortedOnce, withAllFindings } from "./findings.ts";
import type { DesiredFleet, DesiredTarget } from "./fleet.ts";
import { asSettings, type Proposal, proposeFromEntryPoints, proposeFromFolders } from "./propose.ts";
import { createRenderRunner } from "./render.ts";
import { readRepository, viewOf } from "./repository.ts";
import { targetsOnOneCluster, unusedFollowFlag } from "./settings-rules.ts";
import type { TargetFiles } from "./target-files.ts";
import { isSame, isUnchanged, keptIfSame, type Work } from "./unchanged.ts";
import { withoutUnknowns } from "./unknowns.ts";
import { unusedApprovals } from "./unused-approvals.ts";
import { withErrorOfParent } from "./workload-targets.ts";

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
  /** What an earlier run has saved of the snapshot that is loaded. */
  saved?: Saved | undefined;
  /** Without it, encrypted files are checked as ciphertext. */
  decrypt?: Decrypt | undefined;
}

export interface Saved {
  /** A reader that stands in for `read` where it can. `parse` reads a manifest file at once, for a finding's line. */
  reader(read: ReadFile, parse: FileFormat["read"]): ReadFile;
  passedAs: PassedAs;
}

export interface LoadOptions {
  /** With a base, the rules on a change run too, and each finding says whether it is new. */
  base?: DesiredFleet | undefined;
  /** For a change that does not start from the base. */
  judgeChange?: JudgeChange | undefined;
  /**
   * An earlier result of this loader. Whatever has not changed since is the very same object: the settings, each
   * manifest, and each target whose files, schemas and findings are the same. It never changes what the result says.
   */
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
  const { providers, followers, expanders, backends, decrypt, saved } = options;
  const interpret = createInterpreter(providers);
  const formats = providers.flatMap((provider) => provider.formats ?? []);
  const format = manifestFormat(interpret);
  const readAfresh = createFileReader([format, ...formats], options.reuse, decrypt);
  const readFile = saved?.reader(readAfresh, format.read) ?? readAfresh;
  const addonFormat = manifestFormat(interpret, readWithClusterVariables);
  const readAddonFile = createFileReader([addonFormat, ...formats], options.reuse, decrypt);

  const schemaFiles = providers.flatMap((provider) => provider.schemas ?? []);
  const schemas = openBundledSchemas(options.packageRoot, schemaFiles);
  const traits = combineTraits(providers);
  const rules = createRuleRunner(providers.flatMap((provider) => provider.rules));
  const checkSchemas = createTargetChecker(schemas, providers, traits, saved?.passedAs);
  const checkFiles = createFilesChecker(providers, checkSchemas, rules);
  const workOf = new WeakMap<DesiredFleet, Work>();
  const shape = (schema: string, document: Document) =>
    ajvFindings(schemas.load(schema), { document, value: document.value, base: [] });
  const openRenderers = createRenderRunner(options.renderers);
  const readers = { readFile, readAddonFile, openRenderers, followers, expanders, interpret, decrypt, traits, shape };

  const onSettingsAlone = memoized((settings: ValidSettings) => [
    ...targetsOnOneCluster(settings.fleet, settings.locate),
    ...unusedFollowFlag(options.follow, settings),
  ]);
  const entryPointKinds = new Set(followers.flatMap(({ kinds }) => kinds));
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
    return whole ? proposeFromFolders(await checkFiles(whole, settings, snapshot)) : { targets: [] };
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

  async function settingsFrom(snapshot: Snapshot, earlier: Work | undefined): Promise<FleetFile> {
    const isSameText = earlier && isSameFile(earlier.snapshot.get(CONFIG_FILE), snapshot.get(CONFIG_FILE));
    if (!isSameText) return readSettings(snapshot);
    if (!options.follow) return earlier.settings;
    // The targets may be proposed from the other files.
    const now = await readSettings(snapshot);
    return now.fleet && isSame(earlier.settings.fleet, now.fleet) ? earlier.settings : now;
  }

  async function load(
    snapshot: Snapshot,
    { base, judgeChange = judgeFrom(base), previous = base }: LoadOptions = {},
  ): Promise<DesiredFleet> {
    const earlier = previous && workOf.get(previous);
    const file = await settingsFrom(snapshot, earlier);
    const work: Work = { snapshot, settings: file, read: earlier?.read, targets: new Map(), catalog: new Map() };
    const desired = hasFleet(file)
      ? await loadTargets(file, work, earlier?.settings === file ? earlier : undefined, { base, judgeChange })
      : withBrokenSettings(snapshot, markedAgainst(base, sortedOnce(file.findings)));
    workOf.set(desired, work);
    return desired;
  }

  /** Fills in `work`. `earlier` is given only if it had the same settings. */
  async function loadTargets(
    settings: ValidSettings,
    work: Work,
    earlier: Work | undefined,
    { base, judgeChange }: { base: DesiredFleet | undefined; judgeChange: JudgeChange },
  ): Promise<DesiredFleet> {
    const { snapshot } = work;
    const { fleet } = settings;
    const repository = await readRepository(snapshot, settings, readers, work.read);
    work.read = repository.read;

    async function check(files: TargetFiles, among: "targets" | "catalog"): Promise<DesiredTarget> {
      const before = earlier?.[among].get(files.config.name);
      const isReusable = before && isUnchanged(before, files, snapshot);
      const own = isReusable
        ? { ...before }
        : { files, checked: await checkFiles(files, settings, snapshot, before?.checked.manifests) };
      work[among].set(files.config.name, own);
      return own.checked;
    }

    const checked = await checkTargets(repository, { fleet, traits }, (files) => check(files, "targets"));
    const manifests = eachDocumentOnce(checked);
    const duplicates = collect(checked, (target) => target.duplicates);
    const documents = () => manifests.all.map(({ document }) => document);
    const fleetWide = withoutUnknowns(rules.onFleet(manifests, duplicates), documents);
    const targets = new Map<string, DesiredTarget>();
    for (const target of withSettingsChecked(checked, settings, traits)) {
      const { name, parent } = target.config;
      const judged = withAllFindings(target, fleetWide, fleet, judgeChange);
      const complete = withErrorOfParent(judged, parent && targets.get(parent.target));
      const result = withLiveReader(complete, { checkFiles, settings, snapshot, fleetWide });
      targets.set(name, keptIfSame(result, work.targets.get(name)));
    }
    // Alternatives may well share an address, so the rules on the whole fleet leave them out.
    const catalog: DesiredTarget[] = [];
    for (const files of repository.catalog) {
      const result = withAllFindings(await check(files, "catalog"), [], fleet, () => []);
      catalog.push(keptIfSame(result, work.catalog.get(files.config.name)));
    }
    const all = [...targets.values(), ...catalog];
    const reviewOnly = asReported([...onSettingsAlone(settings), ...unusedApprovals(settings, targets, base)], fleet);
    const isEntryPoint = ({ kind }: Manifest) => entryPointKinds.has(kind);
    const isFollowing = options.follow || fleet.targets.some(({ follow }) => follow);

    return {
      snapshot,
      fleet,
      targets,
      catalog,
      findings: markedAgainst(base, sortedOnce([...reviewOnly, ...all.flatMap((target) => target.findings)])),
      counts: {
        files: countFiles(all, snapshot),
        documents: manifests.all.length + eachDocumentOnce(catalog).all.length,
        skipped: repository.skipped,
      },
      unfollowed: isFollowing ? 0 : manifests.all.filter(isEntryPoint).length,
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

function hasFleet(file: FleetFile): file is FleetFile & ValidSettings {
  return file.fleet !== undefined;
}

function withBrokenSettings(snapshot: Snapshot, findings: readonly Finding[]): DesiredFleet {
  return { snapshot, fleet: undefined, targets: new Map(), findings, counts: { files: 1, documents: 0, skipped: 0 } };
}
