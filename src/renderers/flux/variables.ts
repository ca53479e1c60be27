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

interface VariableSource {
  state: "in-git" | "live" | "unread" | "missing";
  variables: [string, Variable][];
}

/** What can hold variables: a document, or a live object. */
type Holder = Pick<Document, "encryption" | "unknownVariables"> & { value: Json };

/** Undefined if Flux would substitute nothing, not even defaults. */
export function variablesOf(entry: Document, context: FollowContext): Variables | undefined {
  const postBuild = valueAt(entry.value, "spec", "postBuild");
  const sources = listAt(postBuild, "substituteFrom").map((reference) => sourceOf(reference, entry, context));
  // A source that is missing from the cluster could override any of the others.
  const isMissing = sources.some(({ state }) => state === "missing");
  const inline = Object.entries(objectAt(postBuild, "substitute"));
  const byName = new Map([
    ...(isMissing ? [] : sources.flatMap(({ variables }) => variables)),
    ...inline.map(([name, value]) => [name, variableOf(entry, value, false)] as const),
  ]);
  const hasUnreadSource = isMissing || sources.some(({ state }) => state === "unread");
  const isUsed = byName.size > 0 || hasUnreadSource || stringAt(postBuild, "substituteStrategy") === "Always";
  return isUsed
    ? { byName, hasUnreadSource, areAllInGit: sources.every(({ state }) => state === "in-git") }
    : undefined;
}

function sourceOf(reference: Json, entry: Document, context: FollowContext): VariableSource {
  const kind = stringAt(reference, "kind") === "Secret" ? "Secret" : "ConfigMap";
  const id = formatId({ kind, namespace: context.namespaceOf(entry), name: stringAt(reference, "name") ?? "" });
  const inGit = context.find(id);
  if (inGit) return { state: "in-git", variables: variablesIn(inGit, kind) };
  const live = context.findLive(id);
  if (live === undefined) return { state: "unread", variables: [] };
  if (live !== "absent") return { state: "live", variables: variablesIn({ value: live }, kind) };
  return { state: valueAt(reference, "optional") === true ? "live" : "missing", variables: [] };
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

function variableOf(
  holder: Holder,
  value: Json,
  isSecret: boolean,
  decode: (text: string) => string = String,
): Variable {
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
