// Compares our rendering with what another tool rendered, by meaning: its text differs, and a rotation reinstalls servers.

import { load } from "js-yaml";
import { compareText } from "../../../lib/collections.ts";
import { isObject, type Json, type JsonObject, mapChildren, objectAt, sameJson, valueAt } from "../../../lib/json.ts";
import { sortedByName } from "../../shared/values.ts";
import { splitOffLogin } from "./containerd.ts";

/** A live object may have more than we render, but not more of these. */
const ALL_OR_NOTHING = [
  "taints",
  "kubeletExtraArgs",
  "files",
  "ntp",
  "proxy",
  "registryMirror",
  "bottlerocket",
  "certBundles",
];

function parsed(text: string): Json {
  try {
    return (load(text) ?? null) as Json;
  } catch {
    return text.trimEnd();
  }
}

/** Opens embedded YAML, and drops what cannot be compared: the names of actions, and files that are Go templates. */
export function opened(value: Json, key?: string | number): Json {
  if (typeof value === "string" && ["templateOverride", "content", "CONTENTS"].includes(String(key))) {
    const inner = key === "CONTENTS" && value.includes("{{") ? null : parsed(value);
    return typeof inner === "string" ? inner : opened(inner);
  }
  if (typeof value === "string" && (key === "caCert" || key === "data")) return value.trim();
  const inner = mapChildren(value, (child, name) =>
    name === "name" && valueAt(value, "timeout") ? undefined : opened(child, name),
  );
  // The names that an admission exclusion lists are a set.
  if (key === "name" && Array.isArray(inner)) return [...new Set(inner.map(String))].sort(compareText);
  const isNamed = Array.isArray(inner) && ["env", "extraArgs", "kubeletExtraArgs"].includes(String(key));
  // YAML 1.2 reads cloud-init's `off` as text.
  if (inner === "off") return false;
  return isNamed ? sortedByName(inner) : inner;
}

/** Takes two kubeadm configurations. If both log in to the mirror, each in its own way, it leaves that out. */
export function withLoginsAlike(wanted: Json | undefined, live: Json | undefined): [JsonObject, JsonObject] {
  const [ours, theirs] = [splitOffLogin(wanted), splitOffLogin(live)];
  const differInForm = ours.login === "from-secret" && theirs.login === "written-out";
  return differInForm ? [ours.rest, theirs.rest] : [objectAt(wanted), objectAt(live)];
}

export function isContained(wanted: Json | undefined, live: Json | undefined): boolean {
  if (Array.isArray(wanted))
    return (
      Array.isArray(live) &&
      wanted.length === live.length &&
      wanted.every((item, index) => isContained(item, live[index]))
    );
  if (!isObject(wanted)) return sameJson(wanted, live);
  const lacks = (key: string) => !(key in wanted) && Object.keys(valueAt(live, key) ?? {}).length > 0;
  return (
    isObject(live) &&
    !ALL_OR_NOTHING.some(lacks) &&
    Object.entries(wanted).every(([key, child]) => isContained(child, live[key]))
  );
}
