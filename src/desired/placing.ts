// Ties what an entry point holds to that entry point, so that findings name it and the planner can obey it.

import { memoized, remember } from "../lib/collections.ts";
import { canonicalJson } from "../lib/json.ts";
import { toPointer } from "../lib/json-pointer.ts";
import { someOf } from "../lib/text.ts";
import { FOLLOWING } from "../manifest/follow-rules.ts";
import { type Followed, nameOf, type Reading } from "../manifest/follower.ts";
import type { Document } from "../model/document.ts";
import { findEncrypted } from "../model/encrypted-fields.ts";
import type { EntryPoint, Origin } from "../model/entry-point.ts";
import { withEntryPoint } from "../model/finding.ts";

/** Checks and diffs are cached by a document's identity, so an unchanged document is placed only once. */
const placedForms = memoized((_document: Document) => new Map<string, Document>());

export function labelOf({ value }: Document, namespace: string): string {
  return `${value.kind} ${namespace}/${nameOf(value)}`;
}

/** An entry point never has more rights than the one that holds it. */
export function entryPointOf(entry: Document, names: Pick<EntryPoint, "id" | "label">, followed: Followed): EntryPoint {
  const { origin } = entry;
  const user = followed.policy.user ?? origin?.entryPoint.user;
  const refusal = origin && whyRefused(names.label, user, origin.entryPoint);
  return {
    ...followed.policy,
    ...names,
    ...(user && { user }),
    ...(refusal && { refusal }),
    ...(origin && { origin }),
  };
}

export function placed(followed: Followed, entryPoint: EntryPoint, entry: Document): Reading {
  const { label } = entryPoint;
  const entryKey = canonicalJson(entryPoint);

  function place(document: Document): Document {
    const blockedBy = entryPoint.refusal ?? whyUnknown(document) ?? entry.origin?.blockedBy;
    const own = { ...followed.placementOf?.(document), ...(blockedBy && { blockedBy }) };
    const key = entryKey + canonicalJson(own);
    return remember(placedForms(document), key, () => withOrigin(document, { ...own, entryPoint }));
  }

  const findings = followed.findings.map((found) => {
    if (found.rule === FOLLOWING.pinnedRoot.id) return found;
    // A finding on the entry point's own document already names the one that holds that.
    const message = found.message.replace(withEntryPoint("", entry.origin?.entryPoint.label), "");
    return { ...found, message: withEntryPoint(message, label) };
  });
  return {
    ...followed,
    documents: followed.documents.map(place).map((document) => withSecretsOf(entry, document)),
    findings,
  };
}

/** It is a function of its own so that the document, which outlives the commit, keeps no snapshot alive. */
function withOrigin(document: Document, origin: Origin): Document {
  const entryPoint = origin.entryPoint.label;
  return { ...document, origin, locate: (path, part) => ({ ...document.locate(path, part), entryPoint }) };
}

/** A value that is secret in an entry point stays so wherever its patches, values or metadata put it. */
function withSecretsOf({ encryption }: Document, document: Document): Document {
  if (!encryption?.isDecrypted) return document;
  const pointers = findEncrypted(document.value, encryption.values).map(toPointer);
  if (pointers.length === 0) return document;
  const { isDecrypted = true, failure, values = [] } = document.encryption ?? {};
  return {
    ...document,
    sensitive: true,
    encryption: { isDecrypted, failure, values: [...values, ...encryption.values] },
    locate(path, part) {
      const at = document.locate(path, part);
      return pointers.includes(toPointer(path)) ? { ...at, encrypted: "plaintext" } : at;
    },
  };
}

function whyUnknown({ unknownVariables }: Document): string | undefined {
  if (!unknownVariables) return undefined;
  const advice = "Check that the ConfigMaps and Secrets under postBuild.substituteFrom exist, and can be read.";
  return `No value is known for ${someOf([...unknownVariables])}. ${advice}`;
}

/** A tenant could otherwise name a service account of any namespace, with an entry point that is never sent. */
function whyRefused(label: string, user: string | undefined, holder: EntryPoint): string | undefined {
  const namespaceOf = (name: string | undefined) => name?.split(":")[2];
  if (holder.refusal || !holder.user || namespaceOf(user) === namespaceOf(holder.user)) return holder.refusal;
  return `${label} comes from ${holder.label}, which acts as ${holder.user}, so it may use only a service account of that namespace.`;
}
