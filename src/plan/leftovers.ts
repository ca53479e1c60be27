// Follows the fields that git has dropped and that stay live, because another manager sets them too.

import { canonicalJson, startsWith } from "../lib/json.ts";
import { findFields, toPointer } from "../lib/json-pointer.ts";
import { type FieldKeys, ownersOf, pathOfField, valueOfField } from "../lib/kube/field-sets.ts";
import { FIELD_MANAGER, type KubeObject } from "../lib/kube/object.ts";
import { someOf } from "../lib/text.ts";
import { presentObject } from "../model/backend.ts";
import type { Stop } from "../model/step.ts";
import { formerManagers } from "./adoption.ts";
import type { ObjectDiff } from "./diff.ts";
import { fieldRules } from "./field-rules.ts";
import type { PlanInput } from "./input.ts";
import { isKubectl } from "./unset-fields.ts";

/** The recorded leftovers of a desired object and the `added` ones, as far as they are still left over. */
export function leftoversOf(input: PlanInput, id: string, added: readonly FieldKeys[] = []): FieldKeys[] {
  const recorded = input.inventory?.entries.get(id)?.leftovers ?? [];
  const member = input.desired.get(id);
  if (!member || recorded.length + added.length === 0) return [];
  const observed = input.live.get(id, member.object.apiVersion);
  if (observed.state !== "present") return observed.state === "unknown" ? [...recorded] : [];

  const live = observed.object;
  const ignored = findFields(live, fieldRules(input)(member).kept);
  const unique = new Map([...recorded, ...added].map((keys) => [canonicalJson([...keys]), keys]));
  return [...unique.values()].filter((keys) => {
    const path = pathOfField(live, keys);
    const isBackInGit = valueOfField(member.object, keys) !== undefined;
    // If its other owner has let go, what is left is the server's default or someone's own.
    const isShared = otherOwners(live, keys).length > 0;
    return path !== undefined && isShared && !isBackInGit && !ignored.some((start) => startsWith(path, start));
  });
}

/** These holds are only reported. They stop no write, so the rest of git's version is still applied. */
export function leftoverHolds(input: PlanInput, diffs: ReadonlyMap<string, ObjectDiff>): Stop[] {
  const holds: Stop[] = [];
  for (const [id, diff] of diffs) {
    const leftovers = leftoversOf(input, id, input.isReadOnly ? diff.leftovers : []);
    if (leftovers.length === 0) continue;
    const live = presentObject(input.live.get(id, input.desired.get(id)?.object.apiVersion));
    if (live) holds.push({ action: "hold", id, reason: describe(live, leftovers) });
  }
  return holds;
}

function describe(live: KubeObject, leftovers: readonly FieldKeys[]): string {
  const pointers = leftovers.map((keys) => toPointer(pathOfField(live, keys) ?? []));
  const others = [...new Set(leftovers.flatMap((keys) => otherOwners(live, keys)))];
  const isAdoptable = others.every((manager) => formerManagers(live).includes(manager));
  const removal = isAdoptable
    ? "To remove that, run once with --adopt. See first what diff --adopt shows, since it takes over all objects"
    : "Remove that there, or by hand";
  return `What git has dropped stays live, because ${someOf(others)} sets it too: ${someOf(pointers)}. ${removal}. To keep it, list it under spec.ignore.`;
}

function otherOwners(live: KubeObject, keys: FieldKeys): string[] {
  return ownersOf(live, keys)
    .filter((entry) => entry.manager !== FIELD_MANAGER && !isKubectl(entry))
    .map(({ manager = "" }) => manager);
}
