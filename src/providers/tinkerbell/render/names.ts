import { digest } from "../../../lib/digest.ts";
import { listAt, sameJson, stringAt, valueAt } from "../../../lib/json.ts";
import { findFields, withField } from "../../../lib/json-pointer.ts";
import { formatId, idOf, type KubeObject, kindOf, parseId, withMetadata } from "../../../lib/kube/object.ts";
import { type Live, presentObject } from "../../../model/backend.ts";
import { referredIds } from "../../cluster-api/references.ts";
import { convert } from "../../cluster-api/shape.ts";
import { MACHINE_TEMPLATE, EKSA_NAMESPACE as namespace } from "../kinds.ts";
import type { Rendering } from "./cluster.ts";
import { isContained, opened } from "./sameness.ts";

/** What a template was rendered as. Unlike a look at its fields, it also tells when one has been removed. */
const RENDERED = "fleetwright.dev/rendered";

function numbered(template: KubeObject, number: number): KubeObject {
  return withMetadata(template, {
    name: `${template.metadata.name}-${number}`,
    annotations: { [RENDERED]: digest(template.spec ?? {}) },
  });
}

export function isNumbered({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[RENDERED] !== undefined;
}

/** Without a cluster to look at, every template is the first. */
export const placeFirst: Rendering["place"] = (template) => numbered(template, 1);

/** A new name replaces every machine of the group, so the live one is kept for as long as its content is right. */
export function placeAmong(live: Live): Rendering["place"] {
  return (template, user) => {
    const find = (name: string) => presentObject(live.get(formatId({ kind: kindOf(template), namespace, name })));
    const owner = presentObject(live.get(formatId({ ...user, namespace })));
    const current = (owner ? referredIds(owner) : []).map(parseId).find(({ kind }) => kind === kindOf(template))?.name;
    const existing = current === undefined ? undefined : find(current);
    const suffix = Number(current?.startsWith(`${template.metadata.name}-`) ? /\d+$/.exec(current)?.[0] : 0) || 0;
    // If the template in use has been deleted, it is made again under its name.
    return existing
      ? (asKept(template, existing) ?? firstFitting(template, suffix + 1, live))
      : firstFitting(template, suffix || 1, live);
  };
}

/** A pass that was cut short may have left a template under the next name, with this content or another. */
function firstFitting(template: KubeObject, number: number, live: Live): KubeObject {
  const candidate = numbered(template, number);
  const taken = presentObject(live.get(idOf(candidate)));
  return taken ? (asKept(template, taken) ?? firstFitting(template, number + 1, live)) : candidate;
}

function asKept(wanted: KubeObject, existing: KubeObject): KubeObject | undefined {
  const { name, annotations } = existing.metadata;
  const stamp = annotations?.[RENDERED];
  // A machine template is immutable, and an adopted template is not ours to respell.
  const asItIs = { ...wanted, apiVersion: existing.apiVersion, spec: existing.spec ?? {} };
  if (stamp === undefined)
    return isContained(opened(wanted.spec ?? {}), opened(convert(existing).spec))
      ? withMetadata(asItIs, { name })
      : undefined;
  if (stamp !== digest(wanted.spec ?? {})) return undefined;
  return withMetadata(kindOf(wanted) === MACHINE_TEMPLATE ? asItIs : wanted, {
    name,
    annotations: { [RENDERED]: stamp },
  });
}

const ARGUMENT_LISTS = [
  "/clusterConfiguration/*/extraArgs",
  "/clusterConfiguration/etcd/local/extraArgs",
  "/*/nodeRegistration/kubeletExtraArgs",
].map((pointer) => `/spec/kubeadmConfigSpec${pointer}`);

/** The same arguments in another order would replace every machine. */
function withLiveOrder(controlPlane: KubeObject, existing: KubeObject | undefined): KubeObject {
  let result = controlPlane;
  for (const path of findFields(controlPlane, ARGUMENT_LISTS)) {
    const theirs = listAt(existing, ...path);
    const ours = listAt(controlPlane, ...path);
    if (sameJson(opened(ours, "extraArgs"), opened(theirs, "extraArgs"))) result = withField(result, path, theirs);
  }
  return result;
}

/** A control plane keeps the text of files, commands and arguments that already do what ours would. */
export function withLiveText(controlPlane: KubeObject, live: Live): KubeObject {
  const existing = presentObject(live.get(idOf(controlPlane)));
  const [files, commands] = [
    ["spec", "kubeadmConfigSpec", "files"],
    ["spec", "kubeadmConfigSpec", "preKubeadmCommands"],
  ] as const;
  const kept = listAt(controlPlane, ...files).map((file) => {
    const twin = listAt(existing, ...files).find((other) => stringAt(other, "path") === stringAt(file, "path"));
    const isOurs = stringAt(file, "path")?.endsWith("kube-vip.yaml");
    const isSame =
      twin && isContained(opened(file), opened(twin)) && (isOurs || isContained(opened(twin), opened(file)));
    return isSame ? twin : file;
  });
  const [command, ...more] = listAt(existing, ...commands);
  const keepsCommand =
    valueAt(controlPlane, ...commands) && more.length === 0 && String(command).includes("super-admin.conf");
  const ordered = withLiveOrder(controlPlane, existing);
  return withField(keepsCommand ? withField(ordered, commands, [command ?? ""]) : ordered, files, kept);
}
