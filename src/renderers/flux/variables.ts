// Collects the variables of a Kustomization's `postBuild`, from git and, where git lacks them, from the cluster.

import { type Json, listAt, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { formatId } from "../../lib/kube/object.ts";
import type { FollowContext } from "../../manifest/follower.ts";
import type { Document } from "../../model/document.ts";

export type Variable = { text: string; isSecret: boolean } | "unknown";

export interface Variables {
  byName: ReadonlyMap<string, Variable>;
  /** Some source could not be read, so it may have any variable. */
  hasUnreadSource: boolean;
  /** All sources are in git, so an unset variable is a mistake there. */
  areAllInGit: boolean;
}

/** What can hold variables: a document, or a live object. */
type Holder = Pick<Document, "encryption" | "unknownVariables"> & { value: Json };

/** Undefined if Flux would substitute nothing, not even defaults. */
export function variablesOf(entry: Document, context: FollowContext): Variables | undefined {
  const postBuild = valueAt(entry.value, "spec", "postBuild");
  const byName = new Map<string, Variable>();
  let hasUnreadSource = false;
  let isSourceMissing = false;
  let areAllInGit = true;
  for (const reference of listAt(postBuild, "substituteFrom")) {
    const kind = stringAt(reference, "kind") ?? "";
    if (kind !== "ConfigMap" && kind !== "Secret") continue;
    const id = formatId({ kind, namespace: context.namespaceOf(entry), name: stringAt(reference, "name") ?? "" });
    const inGit = context.find(id);
    const live = inGit ? undefined : context.findLive(id);
    areAllInGit &&= inGit !== undefined;
    hasUnreadSource ||= !inGit && live === undefined;
    isSourceMissing ||= live === "absent" && valueAt(reference, "optional") !== true;
    const holder = inGit ?? (typeof live === "object" ? { value: live } : undefined);
    for (const [name, variable] of holder ? variablesIn(holder, kind) : []) byName.set(name, variable);
  }
  // The missing source could override any of the others.
  if (isSourceMissing) byName.clear();
  for (const [name, value] of Object.entries(objectAt(postBuild, "substitute"))) {
    byName.set(name, variableOf(entry, value, false));
  }
  hasUnreadSource ||= isSourceMissing;
  const isUsed = byName.size > 0 || hasUnreadSource || stringAt(postBuild, "substituteStrategy") === "Always";
  return isUsed ? { byName, hasUnreadSource, areAllInGit } : undefined;
}

function variablesIn(holder: Holder, kind: string): [string, Variable][] {
  const isSecret = kind === "Secret";
  const read = (field: string, decode: (text: string) => string) =>
    Object.entries(objectAt(holder.value, field)).map(([name, value]): [string, Variable] => [
      name,
      variableOf(holder, value, isSecret, decode),
    ]);
  if (!isSecret) return read("data", String);
  return [...read("data", (text) => Buffer.from(text, "base64").toString()), ...read("stringData", String)];
}

function variableOf(holder: Holder, value: Json, isSecret: boolean, decode: (text: string) => string = String): Variable {
  const { encryption, unknownVariables = [] } = holder;
  const written = String(value ?? "");
  const isEncrypted = encryption?.values.includes(value) ?? false;
  if ((isEncrypted && !encryption?.isDecrypted) || mentioned(unknownVariables, written).length > 0) return "unknown";
  return { text: decode(written).replaceAll("\n", ""), isSecret: isSecret || isEncrypted };
}

/** The variables among `names` that a text still holds. */
export function mentioned(names: readonly string[], text: string): string[] {
  if (names.length === 0) return [];
  const held = new Set([...text.matchAll(/\$\{#?(\w+)/g)].map(([, name]) => name));
  return names.filter((name) => held.has(name));
}
