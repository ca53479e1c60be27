// What one target wanted at any commit, and what became of the objects that git has dropped since.

import type { DesiredFleet, DesiredTarget } from "../desired/fleet.ts";
import { counterpartIn, isValid } from "../desired/fleet.ts";
import type { Loader } from "../desired/load.ts";
import { formUnits, withMembers } from "../desired/units.ts";
import type { ChangeFinding } from "../desired/waivers.ts";
import { memoized, remember } from "../lib/collections.ts";
import { stringAt } from "../lib/json.ts";
import { formatId, type KubeObject, kindOf, parseId } from "../lib/kube/object.ts";
import type { ServedKinds } from "../model/backend.ts";
import type { Document } from "../model/document.ts";
import type { Origin } from "../model/entry-point.ts";
import { isError } from "../model/finding.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import type { Entry } from "../model/inventory.ts";
import type { CommitInfo } from "../model/rollout.ts";
import type { DesiredUnits } from "../model/unit-index.ts";
import { indexUnits, reindexUnits, type UnitIndex } from "../model/unit-index.ts";
import type { Baseline } from "../plan/lookups.ts";
import { withLiveScopes } from "../validate/live-scopes.ts";

/** Undefined if the commit is lost. */
export type LoadCommit = (commit: string) => Promise<DesiredFleet | undefined>;

/** Gives a commit in which one target has the variables that its cluster has now. */
export type Complete = (desired: DesiredFleet) => Promise<DesiredFleet>;

/** The commits before `commit` along first parents, newest first. For a working tree, they start at its HEAD. */
export type EarlierCommits = (
  commit: string | undefined,
) => AsyncIterable<{ commit: string; fleet: Fleet | undefined; info?: CommitInfo }>;

export interface History {
  /** The target's units, formed with what the cluster says about its kinds. */
  unitsOf(target: DesiredTarget, served: ServedKinds): DesiredUnits;
  /** Undefined if the commit is lost. */
  unitsAt(commit: string, served: ServedKinds): Promise<DesiredUnits | undefined>;
  /** An object as git had it at a commit. */
  objectAt(id: string, commit: string, served: ServedKinds): Promise<KubeObject | "lost" | undefined>;
  settingsAt(commit: string): Promise<Fleet | undefined>;
  /** The entry point that an object came from at a commit, and the target's settings then. */
  originAt(
    entry: Entry,
    commit: string,
    served: ServedKinds,
  ): Promise<{ origin?: Origin | undefined; target?: TargetConfig }>;
  /** Whether a commit surely does not want an object. One that is lost, or has errors, shows nothing. */
  lacks(id: string, commit: string, served: ServedKinds): Promise<boolean>;
  /** A unit at a commit, and the errors in the change from there to `current`. Without `current`, no rules run. */
  baseline(unit: string, commit: string, current: DesiredTarget | undefined, served: ServedKinds): Promise<Baseline>;
  /** A file at `head` that this target does not read, and to which the object may have moved since `commit`. */
  stillIn(entry: Entry, commit: string, head: DesiredFleet): Promise<string | undefined>;
}

interface FormedUnits {
  units: DesiredUnits;
  /** For each kind that the providers asked about, what the cluster said, as JSON. */
  answers: Map<string, string | undefined>;
}

/** The result keeps its work from pass to pass. Each pass calls it with the target's settings as they are now. */
export function createHistory(
  loader: Loader,
  loadAsWritten: LoadCommit,
): (target: TargetConfig, fleet: Fleet, complete?: Complete) => History {
  const formed = new WeakMap<DesiredTarget, FormedUnits>();
  const changeErrors = memoized((_current: DesiredTarget) => new Map<string, ChangeFinding[]>());
  const unitsByName = ({ units }: DesiredUnits) => indexUnits(units).byName;
  let latest: UnitIndex | undefined;
  const filesOutside = new WeakMap<DesiredFleet, Promise<Map<string, string>>>();

  /** The units are formed again only if the cluster now says something else about a kind that they depend on. */
  function unitsOf(target: DesiredTarget, served: ServedKinds): DesiredUnits {
    const known = formed.get(target);
    if (known && [...known.answers].every(([kind, answer]) => JSON.stringify(served(kind)) === answer))
      return known.units;

    const answers: FormedUnits["answers"] = new Map();
    const recording: ServedKinds = (kind) => {
      remember(answers, kind, () => JSON.stringify(served(kind)));
      return served(kind);
    };
    const manifests = withLiveScopes(target.manifests, recording, target.config.namespace);
    latest = reindexUnits(formUnits(loader.providers, { ...target.context, manifests, served: recording }), latest);
    const units = withMembers(latest.units);
    formed.set(target, { answers, units });
    return units;
  }

  return (config, fleetNow, complete) => {
    async function loadCommit(commit: string): Promise<DesiredFleet | undefined> {
      const desired = await loadAsWritten(commit);
      return desired && complete ? complete(desired) : desired;
    }

    const targetIn = (fleet: DesiredFleet | undefined) => fleet && counterpartIn(fleet, config, fleetNow);

    async function unitsAt(commit: string, served: ServedKinds): Promise<DesiredUnits | undefined> {
      const fleet = await loadCommit(commit);
      if (!fleet) return undefined;
      const target = targetIn(fleet);
      return target ? unitsOf(target, served) : withMembers([]);
    }

    async function fileOutside(fleet: DesiredFleet, id: string): Promise<string | undefined> {
      const files = await remember(filesOutside, fleet, () => objectsOutside(loader, fleet, targetIn(fleet)));
      // A document may leave its namespace to its target.
      return files.get(id) ?? files.get(formatId({ ...parseId(id), namespace: undefined }));
    }

    return {
      unitsOf,
      unitsAt,
      async objectAt(id, commit, served) {
        const then = await unitsAt(commit, served);
        return then ? then.desired.get(id)?.object : "lost";
      },
      settingsAt: async (commit) => (await loadCommit(commit))?.fleet,
      async originAt({ id, unit }, commit, served) {
        const target = targetIn(await loadCommit(commit));
        if (!target) return {};
        return { origin: unitsByName(unitsOf(target, served)).get(unit)?.originOf?.(id), target: target.config };
      },
      async lacks(id, commit, served) {
        const target = targetIn(await loadCommit(commit));
        return isValid(target) && !unitsOf(target, served).desired.has(id);
      },
      async baseline(name, commit, current, served) {
        const base = targetIn(await loadCommit(commit));
        if (!base) return { unit: undefined, errors: [] };
        const unit = unitsByName(unitsOf(base, served)).get(name);
        if (!current || current === base) return { unit, errors: [] };
        const errors = remember(changeErrors(current), commit, () => current.changeFrom(base).filter(isError));
        return { unit, errors: errors.filter(({ units }) => units.includes(name)) };
      },
      async stillIn({ id, file }, commit, head) {
        if (head.snapshot.has(file) && !isReadInFull(targetIn(head), file)) return file;
        const elsewhere = await fileOutside(head, id);
        if (elsewhere === undefined) return undefined;
        // Another target may always have had its own object of the same name. That is no move.
        const then = await loadCommit(commit);
        const wasThereBefore = then !== undefined && (await fileOutside(then, id)) !== undefined;
        return wasThereBefore ? undefined : elsewhere;
      },
    };
  };
}

/** Whether the target applies everything in the file. That is not so for a renderer's input. */
function isReadInFull(target: DesiredTarget | undefined, file: string): boolean {
  const contents = target?.files.get(file);
  return contents !== undefined && !contents.partial && !contents.consumedBy && !target?.unclearFiles.has(file);
}

/** Maps the id of each object in the files that the target does not read in full to its file. */
async function objectsOutside(
  loader: Loader,
  fleet: DesiredFleet,
  target: DesiredTarget | undefined,
): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const [path, entry] of fleet.snapshot) {
    if (isReadInFull(target, path)) continue;
    for (const document of (await loader.readFile(path, entry))?.documents ?? [])
      files.set(idAsWritten(document), path);
  }
  return files;
}

function idAsWritten({ value }: Document): string {
  return formatId({
    kind: kindOf(value),
    namespace: stringAt(value, "metadata", "namespace"),
    name: stringAt(value, "metadata", "name") ?? "",
  });
}
