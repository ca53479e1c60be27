// The pieces that a node's configuration is put together from: arguments, files, YAML texts and images.

import { dump } from "js-yaml";
import type { Json, JsonObject } from "../../../lib/json.ts";

/** What one feature adds to a node. The commands run before kubeadm. */
export interface Additions {
  files: JsonObject[];
  commands: string[];
}

export function named(values: Readonly<Record<string, string>>): JsonObject[] {
  return Object.entries(values).map(([name, value]) => ({ name, value }));
}

/** Sorted and never folded, so that equal input gives equal bytes and no template is cut in two. */
export function yamlText(value: Json): string {
  return dump(value, { sortKeys: true, lineWidth: -1, noRefs: true });
}

export function file(path: string, content: string): JsonObject {
  return { path, owner: "root:root", content };
}

/** Cluster API reads the Secret when it makes a machine, so the value never passes through us. */
export function fileFromSecret(path: string, secret: { name: string; key: string }, permissions: string): JsonObject {
  return { path, owner: "root:root", permissions, contentFrom: { secret } };
}

export function readOnlyFileMount(name: string, mountPath: string, hostPath: string): JsonObject {
  return { name, hostPath, mountPath, pathType: "File", readOnly: true };
}

/** For an image that is named in full. kubeadm's own images are named by their folder instead. */
export function imageAndTag(image: string): { imageRepository: string; imageTag: string } {
  const colon = image.lastIndexOf(":");
  return { imageRepository: image.slice(0, colon), imageTag: image.slice(colon + 1) };
}
