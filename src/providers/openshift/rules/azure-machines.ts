// Checks the machine settings of an install-config for Azure.

import { repeats } from "../../../lib/collections.ts";
import {
  type Json,
  type JsonObject,
  listAt,
  numberAt,
  objectAt,
  type Path,
  stringAt,
  valueAt,
} from "../../../lib/json.ts";
import { count, quote } from "../../../lib/text.ts";
import type { Cluster, Pool } from "../clusters.ts";
import { DISK_BLOCKS } from "../kinds.ts";
import { type Flaw, inSite, under, WARNING } from "./define.ts";

const ENCRYPTION_TYPE = ["osDisk", "securityProfile", "securityEncryptionType"];
const ENCRYPTION_SET = ["osDisk", "diskEncryptionSet"];
const NOT_ON_STACK: readonly Path[] = [["encryptionAtHost"], ENCRYPTION_SET, ["settings"]];
const STACK_DISK_GB = { least: 128, most: 1023 };
const LAST_LUN = 63;

export function* azureMachineFlaws(cluster: Cluster): Iterable<Flaw> {
  const defaults = objectAt(cluster.site, "defaultMachinePlatform");
  if (listAt(defaults, "dataDisks").length > 0)
    yield [inSite(cluster, "defaultMachinePlatform", "dataDisks"), "can be set only on a pool"];
  for (const pool of cluster.pools) {
    const machine = inheriting(defaults, pool.ownMachine);
    yield* under(pool.machinePath, [
      ...diskFlaws(machine, pool),
      ...blockFlaws(machine),
      ...securityFlaws(machine),
      ...dataDiskFlaws(machine, pool),
      ...(cluster.site.cloudName === "AzureStackCloud" ? stackFlaws(machine) : []),
    ]);
  }
}

/** A pool's block replaces the default one as a whole. Only osDisk is filled in field by field. */
function inheriting(defaults: JsonObject, own: JsonObject): JsonObject {
  return { ...defaults, ...own, osDisk: { ...objectAt(defaults, "osDisk"), ...objectAt(own, "osDisk") } };
}

function* diskFlaws(machine: JsonObject, pool: Pool): Iterable<Flaw> {
  if (pool.name === "master" && stringAt(machine, "osDisk", "diskType") === "Standard_LRS")
    yield [["osDisk", "diskType"], "cannot be Standard_LRS for the control plane"];
  if (valueAt(machine, ...ENCRYPTION_SET) && !valueAt(machine, ...ENCRYPTION_SET, "subscriptionId"))
    yield [ENCRYPTION_SET, "has no subscriptionId, which some releases require", WARNING];
}

/** The blocks whose fields go together. */
function* blockFlaws(machine: JsonObject): Iterable<Flaw> {
  const image = objectAt(machine, "osImage");
  const missing = ["publisher", "offer", "sku", "version"].filter((field) => !image[field]);
  if (Object.keys(image).length > 0 && missing.length > 0) yield [["osImage"], `needs ${missing.join(" and ")} too`];

  const diagnostics = objectAt(machine, "bootDiagnostics");
  const isUserManaged = diagnostics.type === "UserManaged";
  for (const field of ["resourceGroup", "storageAccountName"]) {
    if (isUserManaged && !diagnostics[field]) yield [["bootDiagnostics"], `is UserManaged, which needs ${field}`];
    if (!isUserManaged && diagnostics[field]) yield [["bootDiagnostics", field], "needs type: UserManaged"];
  }

  const identity = objectAt(machine, "identity");
  if (identity.userAssignedIdentities && identity.type !== "UserAssigned")
    yield [["identity", "userAssignedIdentities"], "needs type: UserAssigned"];
}

function* securityFlaws(machine: JsonObject): Iterable<Flaw> {
  const settings = objectAt(machine, "settings");
  if (settings.securityType === "ConfidentialVM") {
    yield* confidentialFlaws(machine);
  } else if (settings.securityType === "TrustedLaunch") {
    if (!settings.trustedLaunch) yield [["settings", "securityType"], "is TrustedLaunch, which needs trustedLaunch"];
  } else if (valueAt(machine, ...ENCRYPTION_TYPE)) {
    yield [ENCRYPTION_TYPE, "needs settings.securityType: ConfidentialVM"];
  } else if (Object.values(objectAt(settings, "trustedLaunch", "uefiSettings")).includes("Enabled")) {
    yield [["settings", "trustedLaunch"], "needs securityType: TrustedLaunch"];
  }
}

function* confidentialFlaws(machine: JsonObject): Iterable<Flaw> {
  const uefi = ["settings", "confidentialVM", "uefiSettings"];
  for (const needed of [ENCRYPTION_TYPE, uefi].filter((path) => !valueAt(machine, ...path)))
    yield [["settings", "securityType"], `is ConfidentialVM, which needs ${needed.join(".")}`];
  const isOff = (field: string) => (stringAt(machine, ...uefi, field) ?? "Enabled") !== "Enabled";
  if (isOff("virtualizedTrustedPlatformModule"))
    yield [[...uefi, "virtualizedTrustedPlatformModule"], "must be Enabled for a ConfidentialVM"];
  if (stringAt(machine, ...ENCRYPTION_TYPE) !== "DiskWithVMGuestState") return;
  if (isOff("secureBoot")) yield [[...uefi, "secureBoot"], "must be Enabled with DiskWithVMGuestState"];
  if (machine.encryptionAtHost) yield [["encryptionAtHost"], "cannot be true with DiskWithVMGuestState"];
}

/** Each entry of diskSetup uses the data disk at its own position. */
function* dataDiskFlaws(machine: JsonObject, { diskSetup = [] }: Pool): Iterable<Flaw> {
  const disks = listAt(machine, "dataDisks");
  if (disks.length === 0 || diskSetup.length === 0) return;
  if (disks.length < diskSetup.length)
    yield [["dataDisks"], `has ${count(disks.length, "disk")}, and diskSetup needs ${diskSetup.length}`];
  for (const [index, disk] of disks.entries()) {
    yield* under(["dataDisks", index], usedDiskFlaws(disk, diskSetup[index]));
  }
  for (const [[index]] of repeats(disks.entries(), ([, disk]) => numberAt(disk, "lun")?.toString()))
    yield [["dataDisks", index, "lun"], "is a duplicate"];
}

function* usedDiskFlaws(disk: Json, setup: JsonObject | undefined): Iterable<Flaw> {
  const lun = numberAt(disk, "lun") ?? -1;
  if (lun < 0 || lun > LAST_LUN) yield [["lun"], `must be from 0 to ${LAST_LUN}`];
  if ((numberAt(disk, "diskSizeGB") ?? 0) < 1) yield [["diskSizeGB"], "must be at least 1"];
  const block = DISK_BLOCKS.get(stringAt(setup, "type") ?? "");
  const wanted = block && stringAt(setup, block, "platformDiskID");
  if (wanted && wanted !== stringAt(disk, "nameSuffix"))
    yield [["nameSuffix"], `must be ${quote(wanted)}, the platformDiskID at its position in diskSetup`];
}

function* stackFlaws(machine: JsonObject): Iterable<Flaw> {
  for (const path of NOT_ON_STACK.filter((each) => valueAt(machine, ...each)))
    yield [path, "cannot be set on Azure Stack"];
  if (stringAt(machine, "bootDiagnostics", "type") === "Managed")
    yield [["bootDiagnostics", "type"], "cannot be Managed on Azure Stack"];
  const size = numberAt(machine, "osDisk", "diskSizeGB");
  const { least, most } = STACK_DISK_GB;
  // Older releases accept a smaller disk. The upper limit is Azure Stack's own.
  if (size && (size < least || size > most))
    yield [["osDisk", "diskSizeGB"], `must be from ${least} to ${most} on Azure Stack`, size < least ? WARNING : {}];
}
