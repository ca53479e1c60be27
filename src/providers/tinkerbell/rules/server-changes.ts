// Warns of a change to a server that may be in use.

import { lazy } from "../../../lib/collections.ts";
import { type Path, sameJson, valueAt } from "../../../lib/json.ts";
import type { KubeObject } from "../../../lib/kube/object.ts";
import type { Manifest, Manifests } from "../../../model/document.ts";
import { type Problem, startOf } from "../../../model/finding.ts";
import type { Identity } from "../../../model/identity.ts";
import type { Rule } from "../../../model/provider.ts";
import { nearestFinder } from "../../shared/nearest.ts";
import { identitiesOfHardware } from "../identities.ts";
import { HARDWARE } from "../kinds.ts";
import { outOfService } from "../servers.ts";
import { warning } from "./define.ts";

const SERVER_FIELDS: Readonly<Record<string, Path>> = {
  MAC: ["spec", "interfaces", 0, "dhcp", "mac"],
  address: ["spec", "interfaces", 0, "dhcp", "ip", "address"],
  disk: ["spec", "disks"],
  labels: ["metadata", "labels"],
};

export const serverChangeRules: Rule[] = [
  {
    ...warning(
      "server-changed",
      "The server may be in use, and removing its row does not choose which node leaves.",
      "Retire the node first, if the server is claimed.",
    ),
    *change(manifests, before) {
      const find = nearestFinder(manifests.allOfKind(HARDWARE));
      const newcomers = lazy(() => newServersByMac(manifests, before));
      for (const { id, object: old, file } of before.ofKind(HARDWARE)) {
        const now = find(id, file);
        if (!now) yield { ...removalOf(old, file, newcomers()), subjects: [id] };
        if (!now || now.object === old) continue;
        for (const [label, path] of Object.entries(SERVER_FIELDS)) {
          if (isUnchanged(path, now.object, old)) continue;
          yield {
            at: now.document.locate(path),
            message: `server ${old.metadata.name} changes its ${label}, and may be in use`,
            subjects: [id],
          };
        }
      }
    },
  },
];

/** A server's labels go and come back with `out_of_service`, which is how it is retired. */
function isUnchanged(path: Path, now: KubeObject, old: KubeObject): boolean {
  const isSetAside = path.includes("labels") && (outOfService(now) ?? outOfService(old)) !== undefined;
  return isSetAside || sameJson(valueAt(now, ...path), valueAt(old, ...path));
}

function macsOf(hardware: KubeObject): Identity[] {
  return identitiesOfHardware(hardware).filter((identity) => identity.startsWith("MAC "));
}

/** The servers that have a MAC which their name did not have before. */
function newServersByMac(manifests: Manifests, before: Manifests): Map<Identity, Manifest> {
  const byMac = new Map<Identity, Manifest>();
  for (const server of manifests.ofKind(HARDWARE)) {
    const old = before.get(server.id);
    const oldMacs = old ? macsOf(old.object) : [];
    for (const mac of macsOf(server.object)) {
      if (!oldMacs.includes(mac)) byMac.set(mac, server);
    }
  }
  return byMac;
}

function removalOf(old: KubeObject, file: string, newcomers: ReadonlyMap<Identity, Manifest>): Problem {
  const { name } = old.metadata;
  const successor = macsOf(old)
    .map((mac) => newcomers.get(mac))
    .find((server) => server !== undefined);
  if (!successor) return { at: startOf(file), message: `server ${name} is removed, and may be in use` };
  const { metadata } = successor.object;
  const newName = metadata.name === name ? `${metadata.namespace}/${name}` : metadata.name;
  return {
    at: successor.document.locate(["metadata", "name"]),
    message: `server ${name} is renamed to ${newName}, which has the same MAC: it would count as a new, free server, though it may be in use`,
    fix: "Keep the old name. To rename a claimed server, retire its node first.",
  };
}
