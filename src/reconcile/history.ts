import { remember } from "../model/collections.ts";
import type { Document } from "../model/document.ts";
import type { Entry } from "../model/inventory.ts";
import { stringAt } from "../model/json.ts";
import { formatId, type KubeObject, kindOf, parseId } from "../model/object.ts";
import type { ServedKinds } from "../model/target.ts";
import type { Member, Unit } from "../model/unit.ts";
import type { Departure } from "../plan/removals.ts";
import { withLiveScopes } from "../validate/check-target.ts";
import type { Engine, Revision, TargetRevision } from "./revision.ts";

/** Undefined if the commit is lost. */
export type LoadRevision = (commit: string) => Promise<Revision | undefined>;

export interface Desired {
  units: readonly Unit[];
  wanted: ReadonlyMap<string, Member>;
}

/** What one target wanted at any commit. */
export interface History {
  desired(target: TargetRevision, served: ServedKinds): Desired;
  desiredAt(commit: string, served: ServedKinds): Promise<Desired | undefined>;
  /** An entry's object as git had it at a commit. */
  before(entry: Entry, commit: string, served: ServedKinds): Promise<KubeObject | "lost" | undefined>;
  stillIn(entry: Entry, commit: string, head: Revision): Promise<Departure["stillIn"]>;
}

export function withMembers(units: readonly Unit[]): Desired {
  return { units, wanted: new Map(units.flatMap(({ members }) => members.map((member) => [member.id, member]))) };
}

export function createHistory(engine: Engine, name: string, load: LoadRevision): History {
  const rendered = new WeakMap<TargetRevision, { unscoped: string[]; scopes: string; desired: Desired }>();
  const outsiders = new WeakMap<Revision, Promise<Map<string, string>>>();

  function desired(target: TargetRevision, served: ServedKinds): Desired {
    const known = rendered.get(target);
    const unscoped = known?.unscoped ?? [
      ...new Set(target.manifests.all.filter(({ scoped }) => !scoped).map(({ kind }) => kind)),
    ];
    const scopes = unscoped.map((kind) => served(kind)?.namespaced).join();
    if (known?.scopes === scopes) return known.desired;
    const result = withMembers(engine.unitsOf(withLiveScopes(target.manifests, served, target.config.namespace)));
    rendered.set(target, { unscoped, scopes, desired: result });
    return result;
  }

  async function desiredAt(commit: string, served: ServedKinds): Promise<Desired | undefined> {
    const revision = await load(commit);
    const target = revision?.targets.get(name);
    return target ? desired(target, served) : revision && withMembers([]);
  }

  /** The file that defines an object outside this target. A document may leave its namespace to its target. */
  async function fileOutside(revision: Revision, id: string): Promise<string | undefined> {
    const files = await remember(outsiders, revision, () => objectsOutside(engine, revision, name));
    return files.get(id) ?? files.get(formatId({ ...parseId(id), namespace: undefined }));
  }

  return {
    desired,
    desiredAt,
    async before({ id }, commit, served) {
      const then = await desiredAt(commit, served);
      return then ? then.wanted.get(id)?.object : "lost";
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

function isReadInFull(target: TargetRevision | undefined, file: string): boolean {
  return target?.files.get(file) !== undefined && !target.files.get(file)?.partial && !target.unclearFiles.has(file);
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
