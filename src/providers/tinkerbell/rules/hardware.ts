// Checks that each Hardware is complete, has a MAC of its own, and has its BMC.

import { repeats } from "../../../lib/collections.ts";
import { canonicalMac } from "../../../lib/ip.ts";
import { formatPath, listAt, stringAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import type { Rule } from "../../../model/provider.ts";
import { BMC_MACHINE, HARDWARE } from "../kinds.ts";
import { bmcOf, credentialsOf } from "../servers.ts";

const NEEDED_TO_INSTALL = [
  ["spec", "interfaces", 0, "dhcp", "ip", "address"],
  ["spec", "metadata", "instance", "id"],
  ["spec", "disks", 0, "device"],
];

export const hardwareRules: Rule[] = [
  {
    id: "tinkerbell/incomplete-hardware",
    severity: "error",
    reason: "A server cannot be installed without an address, an instance id (its MAC) and a disk.",
    fix: "Add the field.",
    kinds: [HARDWARE],
    *object({ object, document }) {
      for (const path of NEEDED_TO_INSTALL.filter((each) => !stringAt(object, ...each))) {
        yield { at: document.locate(path), message: `Hardware ${object.metadata.name} has no ${formatPath(path)}` };
      }
      for (const [index, nic] of listAt(object, "spec", "interfaces").entries()) {
        if (!stringAt(nic, "dhcp", "tftp_server_name") === !stringAt(nic, "dhcp", "boot_file_name")) continue;
        const message = "tftp_server_name and boot_file_name must be set together";
        yield { at: document.locate(["spec", "interfaces", index, "dhcp"]), message };
      }
    },
  },
  {
    id: "tinkerbell/duplicate-mac",
    severity: "error",
    reason: "Two entries would answer one lease, and the wrong server could be installed.",
    fix: "Correct one of the two. If the server has moved, remove its old entry.",
    *fleet(manifests) {
      const nics = manifests.ofKind(HARDWARE).flatMap(({ object, document }) =>
        findFields(object, ["/spec/interfaces/*/dhcp/mac"]).map((path) => ({
          mac: canonicalMac(stringAt(object, ...path) ?? ""),
          server: object.metadata.name,
          at: () => document.locate(path),
        })),
      );
      for (const [nic, first] of repeats(nics, ({ mac }) => mac)) {
        yield {
          at: nic.at(),
          message: `MAC ${nic.mac} of ${nic.server} is also that of ${first.server}`,
          related: [first.at()],
        };
      }
    },
  },
  {
    id: "tinkerbell/missing-bmc",
    severity: "warning",
    reason: "Without its BMC Machine and Secret, a server cannot be powered on or off.",
    fix: "Add it, unless it reaches the cluster another way.",
    *target(manifests) {
      const links = [
        [HARDWARE, bmcOf, ["spec", "bmcRef", "name"]],
        [BMC_MACHINE, credentialsOf, ["spec", "connection", "authSecretRef", "name"]],
      ] as const;
      const reported = new Set<string>();
      for (const [kind, targetOf, path] of links) {
        for (const { object, document } of manifests.ofKind(kind)) {
          const [id] = targetOf(object);
          // The point of the column bmc_secret is a Secret that stays out of git.
          if (id === undefined || manifests.get(id) || reported.has(id) || /\.csv$/i.test(document.file)) continue;
          reported.add(id);
          yield { at: document.locate(path), message: `${id} is not in the repository` };
        }
      }
    },
  },
];
