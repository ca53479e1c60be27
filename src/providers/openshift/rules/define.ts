// Helps to write a rule on an install-config.

import type { Path } from "../../../lib/json.ts";
import { quote } from "../../../lib/text.ts";
import type { Manifest } from "../../../model/document.ts";
import { type Problem, type RuleInfo, rulesOf } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { FORMATS } from "../../../validate/formats.ts";
import { type Cluster, clusterOf } from "../clusters.ts";
import { INSTALL_CONFIG } from "../kinds.ts";

export const info = rulesOf("openshift");

/** A field, and what is wrong with it: the rest of a sentence that starts with its name. */
export type Flaw = [path: Path, fault: string, more?: Partial<Problem>];

/** Reports at the line that the user wrote, under the name that they used. */
export function problemOf(cluster: Cluster, [path, fault, more]: Flaw): Problem {
  return { at: cluster.at(path), message: `${cluster.field(path)} ${fault}`, ...more };
}

export function onCluster(
  about: RuleInfo,
  check: (cluster: Cluster) => Iterable<Flaw>,
  platforms?: readonly string[],
): Rule {
  function object(manifest: Manifest): Problem[] {
    const cluster = clusterOf(manifest);
    if (platforms && !platforms.includes(cluster.platform)) return [];
    return [...check(cluster)].map((flaw) => problemOf(cluster, flaw));
  }
  return { ...about, kinds: [INSTALL_CONFIG], object };
}

export const WARNING = { severity: "warning" } as const;

export function inSite({ platform }: Cluster, ...path: Path): Path {
  return ["platform", platform, ...path];
}

/** Places flaws whose paths start at a block. */
export function under(block: Path, flaws: Iterable<Flaw>): Flaw[] {
  return Array.from(flaws, ([path, ...rest]) => [[...block, ...path], ...rest]);
}

/** What keeps a text from being the MAC address of one interface. */
export function macFault(text: string): string | undefined {
  if (!FORMATS.mac?.validate(text)) return `${quote(text)} is not a MAC address`;
  const isMulticast = Number.parseInt(text.slice(0, 2), 16) % 2 === 1;
  return isMulticast ? `${quote(text)} is a multicast address: its first byte must be even` : undefined;
}
