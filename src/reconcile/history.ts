import { memoized, remember } from "../model/collections.ts";
import type { Document } from "../model/document.ts";
import { isError } from "../model/finding.ts";
import type { Entry } from "../model/inventory.ts";
import { stringAt } from "../model/json.ts";
import { formatId, type KubeObject, kindOf, parseId } from "../model/object.ts";
import type { ServedKinds } from "../model/target.ts";
import type { Departure } from "../plan/removals.ts";
import type { Baseline } from "../plan/review.ts";
import { withLiveScopes } from "../validate/check-target.ts";
import type { ChangeFinding } from "./approvals.ts";
import type { Engine, Revision, TargetRevision } from "./revision.ts";
import { type Desired, formUnits, withMembers } from "./units.ts";

/** Undefined if the commit is lost. */
export type LoadRevision = (commit: string) => Promise<Revision | undefined>;

/** What one target wanted at any commit. */
export interface History {
  desired(target: TargetRevision, served: ServedKinds): Desired;
  desiredAt(commit: string, served: ServedKinds): Promise<Desired | undefined>;
  /** An entry's object as git had it at a commit. */
  before(entry: Entry, commit: string, served: ServedKinds): Promise<KubeObject | "lost" | undefined>;
  stillIn(entry: Entry, commit: string, head: Revision): Promise<Departure["stillIn"]>;
  /** Without `current`, no rules are run. */
  baseline(unit: string, commit: string, current: TargetRevision | undefined, served: ServedKinds): Promise<Baseline>;
}

export function createHistory(engine: Engine, name: string, load: LoadRevision): History {
  const rendered = new WeakMap<TargetRevision, { facts: Map<string, string | undefined>; desired: Desired }>();
  const outsidersOf = memoized((revision: Revision) => objectsOutside(engine, revision, name));
  const breaches = new WeakMap<TargetRevision, Map<string, ChangeFinding[]>>();
  const unitsByName = memoized(({ units }: Desired) => new Map(units.map((unit) => [unit.name, unit])));

  /** Rendered again only if the target now says something else of a kind that rendering asked about. */
  function desired(target: TargetRevision, served: ServedKinds): Desired {
    const known = rendered.get(target);
    if (known && [...known.facts].every(([kind, fact]) => JSON.stringify(served(kind)) === fact)) return known.desired;
    const facts = new Map<string, string | undefined>();
    const asking: ServedKinds = (kind) => {
      remember(facts, kind, () => JSON.stringify(served(kind)));
      return served(kind);
    };
    const manifests = withLiveScopes(target.manifests, asking, target.config.namespace);
    const result = withMembers(formUnits(engine.providers, { ...target.context, manifests, served: asking }));
    rendered.set(target, { facts, desired: result });
    return result;
  }

  async function desiredAt(commit: string, served: ServedKinds): Promise<Desired | undefined> {
    const revision = await load(commit);
    const target = revision?.targets.get(name);
    return target ? desired(target, served) : revision && withMembers([]);
  }

  /** The file that defines an object outside this target. A document may leave its namespace to its target. */
  async function fileOutside(revision: Revision, id: string): Promise<string | undefined> {
    const files = await outsidersOf(revision);
    return files.get(id) ?? files.get(formatId({ ...parseId(id), namespace: undefined }));
  }

  return {
    desired,
    desiredAt,
    async before({ id }, commit, served) {
      const then = await desiredAt(commit, served);
      return then ? then.wanted.get(id)?.object : "lost";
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
function isReadInFull(target: TargetRevision | undefined, file: string): boolean {
  const contents = target?.files.get(file);
  return contents !== undefined && !contents.partial && !contents.fate && !target?.unclearFiles.has(file);
}

async function objectsOutside(engine: Engine, revision: Revision, name: string): Promise<Map<string, string>> {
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
    for (const document of (await engine.readFile(path, entry))?.documents ?? []) files.set(idOf(document), path);
  }
  return files;
}
