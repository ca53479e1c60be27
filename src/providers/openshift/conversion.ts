// Moves the old field names of an install-config to today's.

import {
  changedPaths,
  type Json,
  type JsonObject,
  listAt,
  objectAt,
  type Path,
  sameJson,
  startsWith,
  valueAt,
} from "../../lib/json.ts";
import { findFields, withField } from "../../lib/json-pointer.ts";

interface Rename {
  /** Pointers to the maps that may have the old field. */
  within: readonly string[];
  old: string;
  now: Path;
  convert?(value: Json, parent: JsonObject): Json;
  /** A path below the new field leads to this one below the old. */
  inner?(rest: Path): Path;
  /** Whether the two forms contradict each other. Otherwise the new one just wins. */
  clashes?(converted: Json, given: Json): boolean;
}

export interface Doubled {
  old: Path;
  now: Path;
  isClash: boolean;
}

export interface Converted {
  fields: JsonObject;
  doubled: readonly Doubled[];
  /** From a path in today's spelling to the one that was written. */
  origin(path: Path): Path;
}

const NETWORKING = ["/networking"];
const OPENSTACK = ["/platform/openstack"];
const BAREMETAL = ["/platform/baremetal"];
const inList = (value: Json) => [value];
const differs = (converted: Json, given: Json) => !sameJson(converted, given);
const isUnlisted = (converted: Json, given: Json) => !listAt(given).includes(listAt(converted)[0] ?? null);

const RENAMES: readonly Rename[] = [
  { within: NETWORKING, old: "machineCIDR", now: ["machineNetwork"], convert: (cidr) => [{ cidr }] },
  { within: NETWORKING, old: "serviceCIDR", now: ["serviceNetwork"], convert: inList },
  { within: NETWORKING, old: "clusterNetworks", now: ["clusterNetwork"], inner: (rest) => rest },
  { within: NETWORKING, old: "type", now: ["networkType"] },
  {
    within: ["/networking/clusterNetwork/*"],
    old: "hostSubnetLength",
    now: ["hostPrefix"],
    convert: (bits, { cidr }) => (String(cidr).includes(":") ? 128 : 32) - Number(bits),
  },
  ...["apiVIP", "ingressVIP"].map((old) => ({
    within: ["/platform/*"],
    old,
    now: [`${old}s`],
    convert: inList,
    clashes: isUnlisted,
  })),
  {
    within: ["/platform/aws"],
    old: "subnets",
    now: ["vpc", "subnets"],
    convert: (ids) => listAt(ids).map((id) => ({ id })),
    inner: (rest) => rest.slice(0, 1),
    clashes: () => true,
  },
  { within: ["/platform/aws"], old: "amiID", now: ["defaultMachinePlatform", "amiID"] },
  { within: BAREMETAL, old: "provisioningHostIP", now: ["clusterProvisioningIP"], clashes: differs },
  { within: OPENSTACK, old: "lbFloatingIP", now: ["apiFloatingIP"], clashes: differs },
  { within: OPENSTACK, old: "computeFlavor", now: ["defaultMachinePlatform", "type"], clashes: differs },
  {
    within: OPENSTACK,
    old: "machinesSubnet",
    now: ["controlPlanePort"],
    convert: (id) => ({ fixedIPs: [{ subnet: { id } }] }),
    clashes: (converted, given) =>
      changedPaths(converted, { fixedIPs: listAt(given, "fixedIPs") }, []).some((path) => path.at(-1) !== "name"),
  },
  {
    within: [
      "/platform/openstack/defaultMachinePlatform",
      "/controlPlane/platform/openstack",
      "/compute/*/platform/openstack",
    ].map((machine) => `${machine}/rootVolume`),
    old: "type",
    now: ["types"],
    convert: inList,
    clashes: differs,
  },
];

function isGiven(value: Json | undefined): value is Json {
  return value !== undefined && value !== "" && !(Array.isArray(value) && value.length === 0);
}

/** Old field names work under every apiVersion. */
export function convert(given: JsonObject): Converted {
  let fields = given;
  const doubled: Doubled[] = [];
  const moves: ((path: Path) => Path)[] = [];
  const origin = (path: Path) => moves.reduceRight((result, move) => move(result), path);

  for (const { within, old, now, convert = (value: Json) => value, inner, clashes } of RENAMES) {
    for (const parent of findFields(fields, within)) {
      const [from, to] = [
        [...parent, old],
        [...parent, ...now],
      ];
      const [value, existing] = [valueAt(fields, ...from), valueAt(fields, ...to)];
      if (!isGiven(value)) continue;
      const converted = convert(value, objectAt(fields, ...parent));
      fields = withField(fields, from, undefined);
      if (isGiven(existing)) {
        doubled.push({ old: origin(from), now: origin(to), isClash: clashes?.(converted, existing) ?? false });
        continue;
      }
      fields = withField(fields, to, converted);
      moves.push((path) => (startsWith(path, to) ? [...from, ...(inner?.(path.slice(to.length)) ?? [])] : path));
    }
  }
  return { fields, doubled, origin };
}
