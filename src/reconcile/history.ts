import type { DesiredFleet, DesiredTarget, Loader } from "../desired/load.ts";
import { type DesiredUnits, formUnits, withMembers } from "../desired/units.ts";
import type { ChangeFinding } from "../desired/waivers.ts";
import { groupBy, memoized, remember } from "../lib/collections.ts";
import { stringAt } from "../lib/json.ts";
import { formatId, isReferenceOnly, type KubeObject, kindOf, parseId } from "../lib/kube/object.ts";
import { poolName } from "../model/approvals.ts";
import type { ServedKinds } from "../model/backend.ts";
import type { Document } from "../model/document.ts";
import { isError } from "../model/finding.ts";
import type { Entry } from "../model/inventory.ts";
import { removedGroups } from "../model/machines.ts";
import type { RemovalHistory } from "../plan/guards/approvals.ts";
import type { Baseline, BaselineAt } from "../plan/guards/machines.ts";
import { commitsOf } from "../plan/guards/machines.ts";
import type { PlanInput } from "../plan/input.ts";
import type { RemovedObject } from "../plan/prune.ts";
import { unwantedEntries } from "../plan/prune.ts";
import { withLiveScopes } from "../validate/check-target.ts";

/** Undefined if the commit is lost. */
export type LoadCommit = (commit: string) => Promise<DesiredFleet | undefined>;

/** What one target wanted at any commit. */
export interface History {
  desired(target: DesiredTarget, served: ServedKinds): DesiredUnits;
  desiredAt(commit: string, served: ServedKinds): Promise<DesiredUnits | undefined>;
  /** An entry's object as git had it at a commit. */
  before(entry: Entry, commit: string, served: ServedKinds): Promise<KubeObject | "lost" | undefined>;
  stillIn(entry: Entry, commit: string, head: DesiredFleet): Promise<RemovedObject["stillIn"]>;
  /** Without `current`, no rules are run. */
  baseline(unit: string, commit: string, current: DesiredTarget | undefined, served: ServedKinds): Promise<Baseline>;
}

export function createHistory(loader: Loader, name: string, load: LoadCommit): History {
  const rendered = new WeakMap<DesiredTarget, { facts: Map<string, string | undefined>; desired: DesiredUnits }>();
  const outsidersOf = memoized((revision: DesiredFleet) => objectsOutside(loader, revision, name));
  const breaches = new WeakMap<DesiredTarget, Map<string, ChangeFinding[]>>();
  const unitsByName = memoized(({ units }: DesiredUnits) => new Map(units.map((unit) => [unit.name, unit])));

  /** Rendered again only if the target now says something else of a kind that rendering asked about. */
  function desired(target: DesiredTarget, served: ServedKinds): DesiredUnits {
    const known = rendered.get(target);
    if (known && [...known.facts].every(([kind, fact]) => JSON.stringify(served(kind)) === fact)) return known.desired;
    const facts = new Map<string, string | undefined>();
    const asking: ServedKinds = (kind) => {
      remember(facts, kind, () => JSON.stringify(served(kind)));
      return served(kind);
    };
    const manifests = withLiveScopes(target.manifests, asking, target.config.namespace);
    const result = withMembers(formUnits(loader.providers, { ...target.context, manifests, served: asking }));
    rendered.set(target, { facts, desired: result });
    return result;
  }

  async function desiredAt(commit: string, served: ServedKinds): Promise<DesiredUnits | undefined> {
    const revision = await load(commit);
    const target = revision?.targets.get(name);
    return target ? desired(target, served) : revision && withMembers([]);
  }

  /** The file that defines an object outside this target. A document may leave its namespace to its target. */
  async function fileOutside(revision: DesiredFleet, id: string): Promise<string | undefined> {
    const files = await outsidersOf(revision);
    return files.get(id) ?? files.get(formatId({ ...parseId(id), namespace: undefined }));
  }

  return {
    desired,
    desiredAt,
    async before({ id }, commit, served) {
      const then = await desiredAt(commit, served);
      return then ? then.desired.get(id)?.object : "lost";
    },
    async baseline(unit, commit, current, served) {
      const base = (await load(commit))?.targets.get(name);
      if (!base) return { unit: undefined, breaches: [] };
      const then = desired(base, served);
      const errors =
        current && current !== base
          ? remember(
              remember(breaches, current, () => new Map()),
              commit,
              () => current.changeFrom(base).filter(isError),
            )
          : [];
      return {
        unit: unitsByName(then).get(unit),
        breaches: errors.filter(({ units }: ChangeFinding) => units.includes(unit)),
      };
    },
    async stillIn({ id, file }, commit, head) {
      if (head.snapshot.has(file) && !isReadInFull(head.targets.get(name), file)) return file;
      const now = await fileOutside(head, id);
      const then = now === undefined ? undefined : await load(commit);
      // Another target may always have had a namesake of its own.
      return then && (await fileOutside(then, id)) ? undefined : now;
    },
  };
}

/** A file under a kustomization or in a chart is not: it has a `fate` in place of objects. */
function isReadInFull(target: DesiredTarget | undefined, file: string): boolean {
  const contents = target?.files.get(file);
  return contents !== undefined && !contents.partial && !contents.fate && !target?.unclearFiles.has(file);
}

async function objectsOutside(loader: Loader, revision: DesiredFleet, name: string): Promise<Map<string, string>> {
  const target = revision.targets.get(name);
  const files = new Map<string, string>();
  const idOf = ({ value }: Document) =>
    formatId({
      kind: kindOf(value),
      namespace: stringAt(value, "metadata", "namespace"),
      name: stringAt(value, "metadata", "name") ?? "",
    });
  for (const [path, entry] of revision.snapshot) {
    if (isReadInFull(target, path)) continue;
    for (const document of (await loader.readFile(path, entry))?.documents ?? []) files.set(idOf(document), path);
  }
  return files;
}

/** What git's history says of everything that the inventory has and git no longer wants. */
export async function removalHistory(
  { history, head, commit }: { history: History; head: DesiredFleet; commit: string | undefined },
  input: PlanInput,
  baselineAt: BaselineAt,
): Promise<RemovalHistory> {
  const removed = new Map<string, RemovedObject>();
  for (const entry of unwantedEntries(input)) {
    const [appliedFrom = ""] = commitsOf(input, [entry.id]);
    const then = await history.before(entry, appliedFrom, input.live.served);
    // A working tree need not have the history that the daemon has.
    const isForgiven = then === "lost" && commit === undefined;
    // Nor can history show members that depended on what was live.
    const wasSettled =
      !then && (await history.baseline(entry.unit, appliedFrom, undefined, input.live.served)).unit?.renderAgainst;
    removed.set(entry.id, {
      before: isForgiven || wasSettled ? "assumed" : then,
      stillIn: await history.stillIn(entry, appliedFrom, head),
      isReference: isReferenceOnly(head.targets.get(input.target.name)?.manifests.get(entry.id)?.object),
    });
  }
  return { removed, poolNames: await droppedPoolNames(input, baselineAt) };
}

/** For the objects of pools that have left a unit which stays: the name by which such a pool can be approved too. */
async function droppedPoolNames(input: PlanInput, baselineAt: BaselineAt): Promise<Map<string, string>> {
  const dropped = groupBy(unwantedEntries(input), ({ unit }) => unit);
  const names = new Map<string, string>();
  for (const unit of dropped.size > 0 ? input.units : []) {
    for (const commit of commitsOf(input, dropped.get(unit.name)?.map(({ id }) => id) ?? [])) {
      const before = (await baselineAt(unit, commit)).unit?.machines?.() ?? [];
      for (const { id = "", name } of removedGroups(before, unit.machines?.() ?? []))
        names.set(id, poolName(unit.name, name));
    }
  }
  return names;
}
