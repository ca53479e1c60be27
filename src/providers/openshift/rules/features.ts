// Checks the capabilities, feature set and feature gates of an install-config, whose release is not known.

import type { Path } from "../../../lib/json.ts";
import { isMisspeltName } from "../../../lib/spelling.ts";
import { quote } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import { isDisabled, isSurelyOptional, KNOWN_CAPABILITIES } from "../capabilities.ts";
import type { Cluster } from "../clusters.ts";
import { type Flaw, info, onCluster, WARNING } from "./define.ts";

/** Only old releases have the last two. */
const FEATURE_SETS = [
  "TechPreviewNoUpgrade",
  "DevPreviewNoUpgrade",
  "CustomNoUpgrade",
  "OKD",
  "LatencySensitive",
  "IPv6DualStackNoUpgrade",
];
const BASELINE = /^(?:None|vCurrent|v4\.(?:1[1-9]|[2-9]\d)|v[5-9]\.\d+)$/;
/** Matches a name, and then one of the spellings of a boolean that Go reads. */
const FEATURE_GATE = /^[^=]*=(?:[01tTfF]|true|True|TRUE|false|False|FALSE)$/;
const ADDED = ["capabilities", "additionalEnabledCapabilities"];

export const featureRules: Rule[] = [
  onCluster(
    info(
      "capability",
      "error",
      "The installer refuses a capability that it does not know, and a cluster without one that it needs.",
      "Correct the capabilities.",
    ),
    (cluster) => [...capabilityNameFlaws(cluster), ...missingCapabilityFlaws(cluster)],
  ),
  onCluster(
    info(
      "feature-gate",
      "error",
      "The installer takes a feature set by its name, and single gates only in the custom set.",
      "Write featureSet: CustomNoUpgrade, and each gate as Name=true or Name=false.",
    ),
    function* ({ config: { featureSet, featureGates = [] } }) {
      if (featureSet === "Default")
        yield [["featureSet"], "cannot be Default: the default set has no name", { fix: "Remove the field." }];
      else if (featureSet) yield* unknownNameFlaws(["featureSet"], featureSet, FEATURE_SETS);
      if (featureGates.length > 0 && featureSet !== "CustomNoUpgrade")
        yield [["featureGates"], "needs featureSet: CustomNoUpgrade"];
      for (const [index, gate] of featureGates.entries()) {
        if (!FEATURE_GATE.test(gate)) yield [["featureGates", index], `${quote(gate)} must be Name=true or Name=false`];
      }
    },
  ),
];

/** A slip is an error. Any other name may come from a newer release, as may a known one with another number. */
function* unknownNameFlaws(path: Path, name: string, known: readonly string[]): Iterable<Flaw> {
  if (known.includes(name)) return;
  const digitsOf = (text: string) => text.replace(/\D/g, "");
  const meant = known.find(
    (each) =>
      each === `${name}NoUpgrade` ||
      (digitsOf(each) === digitsOf(name) && isMisspeltName(name, each.replaceAll("-", ""))),
  );
  yield meant
    ? [path, `${quote(name)} is misspelt`, { fix: `Write ${meant}.` }]
    : [path, `${quote(name)} is in no release that we know`, { ...WARNING, fix: "Check that your release has it." }];
}

function* capabilityNameFlaws({ config: { capabilities } }: Cluster): Iterable<Flaw> {
  if (!capabilities) return;
  const { baselineCapabilitySet = "", additionalEnabledCapabilities = [] } = capabilities;
  if (!BASELINE.test(baselineCapabilitySet))
    yield [
      ["capabilities", "baselineCapabilitySet"],
      baselineCapabilitySet ? `${quote(baselineCapabilitySet)} is no set of capabilities` : "is required",
      { fix: "Write None, vCurrent, or a release from v4.11 on." },
    ];
  for (const [index, name] of additionalEnabledCapabilities.entries())
    yield* unknownNameFlaws([...ADDED, index], name, KNOWN_CAPABILITIES);
}

/** Each capability that the cluster cannot do without, and what needs it. */
function neededCapabilities({ config, platform, site }: Cluster): Map<string, string> {
  const needed = new Map([["Ingress", "every cluster"]]);
  const thePlatform = `platform ${platform}`;
  if (platform === "baremetal") needed.set("baremetal", thePlatform);
  if (!isDisabled(config, "marketplace")) needed.set("OperatorLifecycleManager", "the capability marketplace");
  if (platform === "baremetal" || platform === "none") return needed;
  needed.set("CloudCredential", thePlatform);
  if (platform !== "external" || site.cloudControllerManager === "External")
    needed.set("CloudControllerManager", thePlatform);
  return needed;
}

function* missingCapabilityFlaws(cluster: Cluster): Iterable<Flaw> {
  for (const [capability, user] of neededCapabilities(cluster)) {
    if (!isDisabled(cluster.config, capability)) continue;
    const fault = `lacks the capability ${capability}, which ${user} needs`;
    const fix = `Add ${capability} to additionalEnabledCapabilities`;
    yield isSurelyOptional(cluster.config, capability) || capability === "baremetal"
      ? [ADDED, fault, { fix: `${fix}.` }]
      : [ADDED, `${fault} in newer releases`, { ...WARNING, fix: `${fix}, unless the release is too old to know it.` }];
  }
}
