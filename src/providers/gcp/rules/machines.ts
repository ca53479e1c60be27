// Checks the settings of a VM: its disks, keys, image, scopes and metadata.

import { formatPath, type Path } from "../../../lib/json.ts";
import { quote } from "../../../lib/text.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import type { Fields } from "../specs.ts";
import type { EncryptionKey, MachineSpec } from "../types.ts";
import { info, rule } from "./define.ts";

const CONFIDENTIAL_SERIES: Readonly<Record<string, readonly string[]>> = {
  Enabled: ["n2d", "c2d", "c3d"],
  AMDEncryptedVirtualization: ["n2d", "c2d", "c3d"],
  AMDEncryptedVirtualizationNestedPaging: ["n2d"],
  IntelTrustedDomainExtensions: ["c3"],
};

const LOCAL_SSD = "local-ssd";
const LOCAL_SSD_GB = 375;
const SMALLEST_DISK_GB = 10;
const METADATA_KEY = /^[\w-]{1,127}$/;
const LARGEST_METADATA_VALUE = 256 * 1024;

function keysOf({ rootDiskEncryptionKey, additionalDisks = [] }: MachineSpec): { key: EncryptionKey; path: Path }[] {
  return [
    { key: rootDiskEncryptionKey, path: ["rootDiskEncryptionKey"] },
    ...additionalDisks.map((disk, index) => ({
      key: disk.encryptionKey,
      path: ["additionalDisks", index, "encryptionKey"],
    })),
  ].flatMap(({ key, path }) => (key ? { key, path } : []));
}

export const machineRules: Rule[] = [
  rule(
    info(
      "confidential-compute",
      "error",
      "A confidential VM cannot migrate, and runs on a few series only.",
      "Set onHostMaintenance to Terminate, and choose a series that supports it.",
    ),
    {
      *machine({ spec: { confidentialCompute = "", onHostMaintenance, instanceType }, at }) {
        const series = CONFIDENTIAL_SERIES[confidentialCompute];
        if (series && onHostMaintenance !== "Terminate")
          yield { at: at("confidentialCompute"), message: "confidentialCompute needs onHostMaintenance: Terminate" };
        if (series && !series.includes(instanceType.split("-")[0] ?? "")) {
          const message = `confidentialCompute ${confidentialCompute} needs the series ${series.join(" or ")}, not instanceType ${instanceType}`;
          yield { at: at("instanceType"), message };
        }
      },
    },
  ),
  rule(
    info(
      "encryption-key",
      "error",
      "A template with a contradictory key is accepted, and then fails on every machine.",
      "Give only the key that keyType names.",
    ),
    {
      *machine({ spec, at }) {
        for (const { key, path } of keysOf(spec)) {
          const [own, other] =
            key.keyType === "Managed"
              ? (["managedKey", "suppliedKey"] as const)
              : (["suppliedKey", "managedKey"] as const);
          if (!key[own] || key[other])
            yield {
              at: at(...path, "keyType"),
              message: `${formatPath(path)} with keyType ${key.keyType} needs ${own}, and no ${other}`,
            };
        }
      },
    },
  ),
  rule(
    info(
      "disk",
      "error",
      "Compute Engine refuses the disk, and the VM is never made.",
      "Use a persistent disk of 10 GB or more.",
    ),
    {
      *machine({ spec: { rootDeviceType, rootDeviceSize, additionalDisks = [] }, at }) {
        if (rootDeviceType === LOCAL_SSD)
          yield { at: at("rootDeviceType"), message: "rootDeviceType local-ssd cannot be a boot disk" };
        if (rootDeviceSize && rootDeviceSize < SMALLEST_DISK_GB)
          yield {
            at: at("rootDeviceSize"),
            message: `rootDeviceSize ${rootDeviceSize} is under ${SMALLEST_DISK_GB} GB`,
          };
        for (const [index, { deviceType, size = SMALLEST_DISK_GB }] of additionalDisks.entries()) {
          if (deviceType !== LOCAL_SSD && size < SMALLEST_DISK_GB)
            yield {
              at: at("additionalDisks", index, "size"),
              message: `disk size ${size} is under ${SMALLEST_DISK_GB} GB`,
            };
        }
      },
    },
  ),
  rule(
    info(
      "extra-disk",
      "warning",
      "The controller does not treat an additional disk as its fields promise.",
      "Correct the disk.",
    ),
    { machine: extraDiskProblems },
  ),
  rule(
    info(
      "image",
      "warning",
      "Without a full reference, the VM gets an image that probably does not exist.",
      "Set one of image and imageFamily, as projects/P/global/images/...",
    ),
    {
      *machine({ spec, name, at }) {
        if (!spec.image && !spec.imageFamily) yield { at: at(), message: `${name} has neither image nor imageFamily` };
        if (spec.image && spec.imageFamily)
          yield { at: at("imageFamily"), message: "imageFamily is ignored, as image is set too" };
        for (const field of (["image", "imageFamily"] as const).filter(
          (each) => spec[each] && !spec[each].includes("/"),
        ))
          yield { at: at(field), message: `${field} ${spec[field]} is not a full reference` };
      },
    },
  ),
  rule(
    info(
      "scopes",
      "warning",
      "Writing serviceAccounts drops the default scope.",
      "List the scopes, usually the one for cloud-platform.",
    ),
    {
      *machine({ spec: { serviceAccounts }, at }) {
        if (serviceAccounts && !serviceAccounts.scopes?.length)
          yield { at: at("serviceAccounts"), message: "serviceAccounts has no scopes, so the VM can call no API" };
      },
    },
  ),
  rule(
    info(
      "not-for-templates",
      "warning",
      "Every machine gets a copy of a template's fields.",
      "Remove the field. For disks, use a managed key.",
    ),
    {
      *machine({ spec, isTemplate, at }) {
        if (!isTemplate) return;
        if (spec.providerID)
          yield { at: at("providerID"), message: "providerID names one VM, and is the controller's to write" };
        for (const { path } of keysOf(spec).filter(({ key }) => key.suppliedKey))
          yield {
            at: at(...path, "keyType"),
            message: "a suppliedKey in a template is a secret in git, and in every machine",
          };
      },
    },
  ),
  rule(
    info(
      "preemptible-control-plane",
      "warning",
      "Google may stop all members of etcd at once.",
      "Use standard VMs for the control plane.",
    ),
    {
      *cluster({ uses, cluster }) {
        for (const { machine } of uses.filter(({ isControlPlane }) => isControlPlane)) {
          const field = machine?.spec.preemptible
            ? "preemptible"
            : machine?.spec.provisioningModel === "Spot" && "provisioningModel";
          if (machine && field)
            yield { at: machine.at(field), message: `the control plane of ${cluster.name} is preemptible or Spot` };
        }
      },
    },
  ),
  rule(info("metadata", "error", "Compute Engine refuses the VM's metadata.", "Correct or remove the entry."), {
    *machine({ spec: { additionalMetadata = [] }, at }) {
      for (const [index, { key, value = "" }] of additionalMetadata.entries()) {
        const fault = metadataFault(key, value);
        if (fault) yield { at: at("additionalMetadata", index, "key"), message: `metadata key ${quote(key)} ${fault}` };
      }
    },
  }),
];

function metadataFault(key: string, value: string): string | undefined {
  if (key === "user-data") return "is added by the controller";
  if (!METADATA_KEY.test(key)) return "must be 1 to 127 letters, digits, dashes and underscores";
  return Buffer.byteLength(value) > LARGEST_METADATA_VALUE ? "has a value over 256 KiB" : undefined;
}

function* extraDiskProblems({ spec, at }: Fields<MachineSpec>): Iterable<Problem> {
  for (const [index, { deviceType, size = LOCAL_SSD_GB, encryptionKey }] of (spec.additionalDisks ?? []).entries()) {
    const here = (...path: Path) => at("additionalDisks", index, ...path);
    if (!deviceType)
      yield {
        at: here(),
        message: "the controller trips over a disk without deviceType",
        fix: "Write deviceType: pd-standard.",
      };
    if (deviceType === LOCAL_SSD && size !== LOCAL_SSD_GB)
      yield {
        at: here("size"),
        message: `size ${size} is ignored: a local-ssd always has ${LOCAL_SSD_GB} GB`,
        fix: "Remove size.",
      };
    if (encryptionKey) {
      const outcome = spec.rootDiskEncryptionKey ? "" : ", and fails as there is none";
      const message = `the controller uses the root disk's key in place of this encryptionKey${outcome}`;
      yield { at: here("encryptionKey", "keyType"), message, fix: "Give rootDiskEncryptionKey the same key." };
    }
  }
}
