// Checks the mirrors of an install-config. No finding quotes one, as a mistaken URL may hold a password.

import { isAddress } from "../../../lib/ip.ts";
import type { Path } from "../../../lib/json.ts";
import { checkDnsSubdomain } from "../../../lib/kube/names.ts";
import type { Rule } from "../../../model/provider.ts";
import { type Flaw, info, onCluster, WARNING } from "./define.ts";

/** Matches a host name or a bracketed IPv6 address, and then an optional port. */
const REGISTRY = /^(?:[a-z\d](?:[a-z\d.-]*[a-z\d])?|\[[a-f\d:]+\])(?::\d+)?$/i;
/** Matches lower-case words that are joined by a dot, one or two underscores, or dashes. */
const PATH_PART = /^[a-z\d]+(?:(?:\.|__?|-+)[a-z\d]+)*$/;

export const mirrorRules: Rule[] = [
  onCluster(
    info(
      "mirror",
      "error",
      "Nodes find a mirror by the name of a repository, and the installer refuses anything else.",
      "Write it like registry.example.com:5000/ocp/release.",
    ),
    function* ({ config }) {
      for (const list of ["imageContentSources", "imageDigestSources"] as const) {
        for (const [index, { source = "", mirrors = [], sourcePolicy }] of (config[list] ?? []).entries()) {
          yield* sourceFlaws([list, index, "source"], source);
          for (const [position, mirror] of mirrors.entries()) {
            const fault = repositoryFault(mirror);
            if (fault) yield [[list, index, "mirrors", position], fault];
          }
          if (list === "imageDigestSources" && sourcePolicy && mirrors.length === 0)
            yield [[list, index, "sourcePolicy"], "needs at least one mirror", { fix: "Add mirrors, or remove it." }];
        }
      }
    },
  ),
];

function* sourceFlaws(path: Path, source: string): Iterable<Flaw> {
  const fault = repositoryFault(source);
  if (source.startsWith("*.") && !repositoryFault(source.slice(2)))
    yield [path, "has a wildcard, which a running cluster accepts but the installer may refuse", WARNING];
  else if (fault) yield [path, fault];
}

function repositoryFault(name: string): string | undefined {
  if (name === "") return "is required";
  if (name.includes("://")) return "must be a repository without a scheme such as https://";
  const [registry = "", ...parts] = name.split("/");
  if (name.includes("@") || parts.at(-1)?.includes(":")) return "must be a repository without a user, tag or digest";
  if (!REGISTRY.test(registry)) return "must start with the host name of a registry";
  if (parts.length === 0) {
    const host = registry.replace(/:\d+$/, "");
    return isAddress(host) || !checkDnsSubdomain(host) ? undefined : "must be a lower-case host name or an address";
  }
  if (!parts.every((part) => PATH_PART.test(part)))
    return "must have a path of lower-case letters, digits and separators, with no slash at its end";
  if (!/[.:]/.test(registry) && registry !== "localhost") return "must start with a registry that has a dot or a port";
  if (registry === "docker.io" && parts.length === 1) return "must be written in full, as docker.io/library/NAME";
  return undefined;
}
