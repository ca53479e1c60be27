// Reads the order of an Application's objects from their sync waves and hooks.

import { memoized } from "../../lib/collections.ts";
import { sha256 } from "../../lib/digest.ts";
import { canonicalJson, objectAt, stringAt } from "../../lib/json.ts";
import { withoutSecrets } from "../../lib/kube/secrecy.ts";
import type { Document } from "../../model/document.ts";
import type { Placement } from "../../model/entry-point.ts";
import { ARGO_HOOK, HELM_HOOK } from "../../model/marks.ts";

/** Waves are 32-bit integers, so this keeps the phases apart. */
const PHASE = 2 ** 33;
const LONGEST_PREFIX = 52;

export const BEFORE_ALL = { rank: -2 * PHASE, name: "its namespace" };

export function orderOf({ value }: Document): Placement {
  const annotation = (key: string) => stringAt(value, "metadata", "annotations", key);
  const ownHooks = annotation(ARGO_HOOK);
  const hooks = (ownHooks ?? annotation(HELM_HOOK) ?? "").split(",").map((hook) => hook.trim());
  const number =
    Number.parseInt(annotation("argocd.argoproj.io/sync-wave") ?? annotation("helm.sh/hook-weight") ?? "", 10) || 0;
  const isAny = (...names: string[]) => hooks.some((hook) => names.includes(hook));
  const inWave = number === 0 ? "" : ` of wave ${number}`;
  if (isAny("PreSync", "pre-install", "pre-upgrade")) {
    return { wave: { rank: number - PHASE, name: `the PreSync hooks${inWave}` }, isHook: true };
  }
  if (isAny("PostSync", "post-install", "post-upgrade")) {
    return { wave: { rank: number + PHASE, name: `the PostSync hooks${inWave}` }, isHook: true };
  }
  return { wave: { rank: number, name: `wave ${number}` }, ...(isAny("Sync") && { isHook: true }) };
}

/** A hook with `generateName` gets a name from its content, so that it runs once for each change to it. */
export const withName = memoized((document: Document): Document => {
  const { value, encryption } = document;
  const { generateName, ...metadata } = objectAt(value, "metadata");
  if (metadata.name || typeof generateName !== "string" || !orderOf(document).isHook) return document;
  // The name must give no hint of a secret, and must be the same with the key and without it.
  const content = canonicalJson(encryption ? document.file : withoutSecrets(value));
  const name = generateName.slice(0, LONGEST_PREFIX) + sha256(content).slice(0, 8);
  return { ...document, value: { ...value, metadata: { ...metadata, name } } };
});
