// Lets a live control plane keep its own wording of what we render, because new wording would reinstall its servers.

import { type Json, type JsonObject, listAt, objectAt, sameJson, stringAt } from "../../../lib/json.ts";
import { findFields, withField } from "../../../lib/json-pointer.ts";
import { idOf, type KubeObject } from "../../../lib/kube/object.ts";
import { type Live, presentObject } from "../../../model/backend.ts";
import { ARGUMENT_LISTS } from "../../cluster-api/kubeadm.ts";
import { isContained, opened, withLoginsAlike } from "./sameness.ts";

const CONFIG = ["spec", "kubeadmConfigSpec"];
const COMMANDS = "preKubeadmCommands";

/** Bottlerocket's certificates, which differ in their last line breaks. */
const CERTIFICATES = ["/*/registryMirror/caCert", "/*/certBundles/*/data"];

const ARGUMENTS = ARGUMENT_LISTS.map((pointer) => `/spec/kubeadmConfigSpec${pointer}`);

/** The same arguments in another order would replace every machine. */
function withLiveOrder(controlPlane: KubeObject, existing: KubeObject | undefined): KubeObject {
  let result = controlPlane;
  for (const path of findFields(controlPlane, ARGUMENTS)) {
    const theirs = listAt(existing, ...path);
    const ours = listAt(controlPlane, ...path);
    if (sameJson(opened(ours, "extraArgs"), opened(theirs, "extraArgs"))) result = withField(result, path, theirs);
  }
  return result;
}

/** A control plane keeps the text of files, commands and arguments that already do what ours would. */
export function withLiveText(controlPlane: KubeObject, live: Live): KubeObject {
  const existing = presentObject(live.get(idOf(controlPlane)));
  const ours = objectAt(withLiveOrder(controlPlane, existing), ...CONFIG);
  const theirs = objectAt(existing, ...CONFIG);
  return withField(controlPlane, CONFIG, withLiveCertificates(withLiveSetup(ours, theirs), theirs));
}

function withLiveSetup(ours: JsonObject, theirs: JsonObject): JsonObject {
  const theirFiles = listAt(theirs, "files");
  const theirCommands = theirs[COMMANDS] ? { [COMMANDS]: theirs[COMMANDS] } : {};
  // A login to the mirror is spread over files and commands, so its live form can be kept only with all of them.
  if (hasSameSetup(...withLoginsAlike(ours, theirs))) return { ...ours, files: theirFiles, ...theirCommands };
  const files = listAt(ours, "files").map((file) => theirFiles.find((other) => isSameFile(file, other)) ?? file);
  return { ...ours, files, ...(hasSameCommands(ours, theirs) && theirCommands) };
}

function hasSameSetup(ours: JsonObject, theirs: JsonObject): boolean {
  return isSameList(listAt(ours, "files"), listAt(theirs, "files"), isSameFile) && hasSameCommands(ours, theirs);
}

function hasSameCommands(ours: JsonObject, theirs: JsonObject): boolean {
  const isForKubeVip = (command: Json) => String(command).includes("super-admin.conf");
  const isSame = (a: Json, b: Json) => a === b || (isForKubeVip(a) && isForKubeVip(b));
  return isSameList(listAt(ours, COMMANDS), listAt(theirs, COMMANDS), isSame);
}

function isSameList(ours: Json[], theirs: Json[], isSame: (a: Json, b: Json) => boolean): boolean {
  return ours.length === theirs.length && ours.every((item, index) => isSame(item, theirs[index] ?? null));
}

/** Their kube-vip pod may have more fields. Any other file is the user's, and must say the same. */
function isSameFile(ours: Json, theirs: Json): boolean {
  const path = stringAt(ours, "path");
  if (path !== stringAt(theirs, "path") || !isContained(opened(ours), opened(theirs))) return false;
  return path?.endsWith("kube-vip.yaml") || isContained(opened(theirs), opened(ours));
}

function withLiveCertificates(ours: JsonObject, theirs: JsonObject): JsonObject {
  return findFields(ours, CERTIFICATES)
    .filter((path) => stringAt(ours, ...path)?.trim() === stringAt(theirs, ...path)?.trim())
    .reduce((result, path) => withField(result, path, stringAt(theirs, ...path)), ours);
}
