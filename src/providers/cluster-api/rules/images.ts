// The rule on a new version of Kubernetes for machines that keep their image.

import { canonicalJson, type Json, type Path, stringAt, valueAt } from "../../../lib/json.ts";
import { quote } from "../../../lib/text.ts";
import { compareVersions, minorsBetween, parseVersion, type Version } from "../../../lib/versions.ts";
import type { Manifest, Manifests } from "../../../model/document.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { CONTROL_PLANE, WORKERS } from "../kinds.ts";
import { idOfRef } from "../references.ts";
import { changedShaped, findShaped, type Shaped } from "../shape.ts";
import { partsOf, type TopologyCluster, templatesFor } from "../topology.ts";
import type { Ref } from "../types.ts";
import { imageFieldsBelow } from "../workload.ts";
import { keptTopologies } from "./topology-pairs.ts";

/** With these, the provider finds the image for each version itself, or the field only says where to look. */
const NOT_A_PIN = /lookup|repository|registry|policy|type|format|checksum|(?:image|ami)\.(?:gallery|\w+Gallery\.)/i;
/** Commands or files that fetch a kubelet, for an image that has none. */
const INSTALLS_KUBELET =
  /\b(?:apt|apt-get|dnf|yum|zypper)\b[^"]*kube|dl\.k8s\.io|pkgs\.k8s\.io|sysext|extensions\/kube/;
const READS_VERSION = /builtin\.\w+(?:\.topology)?\.version/;

interface Upgrade {
  from: string | undefined;
  to: string | undefined;
  oldImages: string[];
  newImages: string[];
  /** Whether an image without a version in its name is taken to hold the kubelet. */
  holdsKubelet: boolean;
}

export const imageRules: Rule[] = [
  {
    id: "cluster-api/image-unchanged",
    severity: "warning",
    reason: "A machine's image holds one version of the kubelet, so new machines from the old image run the old one.",
    fix: "Name an image for the new version, in a copy of the machine template under a new name.",
    *change(manifests, before) {
      for (const now of changedShaped(manifests, before, CONTROL_PLANE, ...WORKERS)) {
        const old = findShaped(before, now.id);
        if (!old) continue;
        const was = machinesOf(old, before);
        const { versionPath, version, images, holdsKubelet } = machinesOf(now, manifests);
        const upgrade = { from: was.version, to: version, oldImages: was.images, newImages: images, holdsKubelet };
        yield* problemsOf(now, versionPath, upgrade);
      }
      for (const [now, old] of keptTopologies(manifests, before)) {
        const [from, to] = [old.topology.version, now.topology.version];
        if (from === to) continue;
        const [oldImages, newImages] = [topologyImages(old, before), topologyImages(now, manifests)];
        yield* problemsOf(now.cluster, ["topology", "version"], {
          from,
          to,
          oldImages,
          newImages,
          holdsKubelet: false,
        });
      }
    },
  },
];

function imagesOf(manifest: Manifest | undefined, start: Path): string[] {
  if (!manifest) return [];
  const pins = imageFieldsBelow(manifest.object, start).filter((path) => !NOT_A_PIN.test(path.join(".")));
  return pins.map((path) => stringAt(manifest.object, ...path) ?? "").filter((text) => text && !text.includes("{{"));
}

function templateImages(ref: Json | Ref | undefined, namespace: string | undefined, manifests: Manifests): string[] {
  const template = manifests.get(idOfRef(ref as Ref | undefined, namespace) ?? "");
  // Below `template`, every field would count as an image.
  const start = [["spec", "template", "spec"], ["spec", "template"], ["spec"]].find((path) =>
    valueAt(template?.object, ...path),
  );
  return imagesOf(template, start ?? []);
}

function machinesOf({ manifest, json, namespace }: Shaped<unknown>, manifests: Manifests) {
  const isControlPlane = manifest.kind === CONTROL_PLANE;
  const machine = valueAt(json, isControlPlane ? "machineTemplate" : "template", "spec");
  const versionPath = isControlPlane ? ["version"] : ["template", "spec", "version"];
  const bootstrapRef = valueAt(machine, "bootstrap", "configRef") as Ref | undefined;
  const bootstrap = isControlPlane ? manifest : manifests.get(idOfRef(bootstrapRef, namespace) ?? "");
  return {
    versionPath,
    version: stringAt(json, ...versionPath),
    images: templateImages(valueAt(machine, "infrastructureRef"), namespace, manifests),
    holdsKubelet: Boolean(
      bootstrap?.kind.startsWith("Kubeadm") && !INSTALLS_KUBELET.test(canonicalJson(bootstrap.object)),
    ),
  };
}

/** A class's own images count only if no patch can have chosen another. */
function topologyImages(each: TopologyCluster, manifests: Manifests): string[] {
  const { cluster, clusterClass } = each;
  const given = imagesOf(cluster.manifest, ["spec", "topology"]);
  if (!clusterClass || given.length > 0) return given;
  const { spec, json, namespace } = clusterClass;
  const hasExtension = spec.patches?.some(({ external }) => external?.generatePatchesExtension);
  if (hasExtension || READS_VERSION.test(canonicalJson(json.patches))) return [];
  return partsOf(each)
    .flatMap((part) => templatesFor(spec, part).filter(({ purpose }) => purpose === "machine"))
    .flatMap(({ ref }) => templateImages(ref, namespace, manifests));
}

/** Whether an image has these numbers in its name, as in node-v1-33-4, kube-1.33.4 or k8s_1334. */
function namesVersion(image: string, ...numbers: number[]): boolean {
  return new RegExp(`(?<!\\d)${numbers.join("[._-]?")}(?!\\d)`).test(image);
}

function isOutdated(image: string, old: Version, now: Version, holdsKubelet: boolean): boolean {
  if (namesVersion(image, now.major, now.minor, now.patch)) return false;
  if (namesVersion(image, old.major, old.minor, old.patch)) return true;
  // An image that is named for a minor may be rebuilt for each patch.
  if (namesVersion(image, now.major, now.minor)) return false;
  return holdsKubelet || (minorsBetween(old, now) !== 0 && namesVersion(image, old.major, old.minor));
}

function* problemsOf(holder: Shaped<unknown>, path: Path, upgrade: Upgrade): Iterable<Problem> {
  const { from, to, oldImages, newImages } = upgrade;
  const [old, now] = [from, to].map(parseVersion);
  if (!old || !now || compareVersions(now, old) <= 0) return;
  const kept = newImages.filter((image) => oldImages.includes(image));
  // Several fields may describe one image, so one that has changed makes it another.
  const holdsKubelet = upgrade.holdsKubelet && kept.length === newImages.length;
  const image = kept.find((each) => isOutdated(each, old, now, holdsKubelet));
  if (!image) return;
  yield {
    at: holder.at(...path),
    message: `version is raised from ${from} to ${to}, but the machines keep the image ${quote(image)}`,
    subjects: [holder.id],
  };
}
