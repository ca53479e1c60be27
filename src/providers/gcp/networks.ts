// Reads the network, subnets and ranges of a GCPCluster.

import { memoized } from "../../lib/collections.ts";
import type { Path } from "../../lib/json.ts";
import type { Location } from "../../model/finding.ts";
import type { Fields } from "./specs.ts";
import type { InfraSpec, Subnet } from "./types.ts";

export type Infra = Fields<InfraSpec>;

export interface PlacedSubnet extends Subnet {
  infra: Infra;
  region: string;
  /** Region and name. */
  key: string;
  at(...path: Path): Location;
}

export interface Range {
  subnet: PlacedSubnet;
  cidr: string;
  /** Of a secondary range. */
  name?: string;
  at(): Location;
}

/** The dash counts: europe-west10-a is not in europe-west1. */
export function isInRegion(zone: string, region: string): boolean {
  return zone.startsWith(`${region}-`);
}

export function isSharedVpc({ project, network }: InfraSpec): boolean {
  return Boolean(network?.hostProject) && network?.hostProject !== project;
}

export function networkName({ network }: InfraSpec): string {
  return network?.name || "default";
}

export const subnetsOf = memoized((infra: Infra): PlacedSubnet[] =>
  (infra.spec.network?.subnets ?? []).map((subnet, index) => {
    const region = subnet.region || infra.spec.region;
    const at = (...path: Path) => infra.at("network", "subnets", index, ...path);
    return { ...subnet, infra, region, key: `${region}/${subnet.name}`, at };
  }),
);

export function rangesOf(subnet: PlacedSubnet): Range[] {
  const { cidrBlock, secondaryCidrBlocks = {}, at } = subnet;
  const secondary = Object.entries(secondaryCidrBlocks).map(([name, cidr]) => ({
    subnet,
    cidr,
    name,
    at: () => at("secondaryCidrBlocks", name),
  }));
  return cidrBlock ? [{ subnet, cidr: cidrBlock, at: () => at("cidrBlock") }, ...secondary] : secondary;
}

export function describeRange({ subnet, cidr, name }: Range): string {
  return `${cidr} (${name === undefined ? "" : `range ${name} of `}subnet ${subnet.name})`;
}
