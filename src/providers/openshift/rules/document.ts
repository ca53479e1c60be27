// Checks an install-config as a document: its version, keys, name and annotations.

import { formatPath, objectAt } from "../../../lib/json.ts";
import { checkDnsLabel, checkDnsSubdomain, longerThan } from "../../../lib/kube/names.ts";
import { didYouMean, nearest, quote } from "../../../lib/text.ts";
import { safeKey } from "../../../model/document.ts";
import type { Rule } from "../../../model/provider.ts";
import { baseDomainOf, type Cluster, missingAnnotations } from "../clusters.ts";
import { INSTALL_CONFIG, PREFIX, SETTINGS } from "../kinds.ts";
import type { InstallConfigDocument } from "../reading.ts";
import { type Flaw, info, inSite, onCluster } from "./define.ts";

const VERSIONS = ["v1", "v1beta4", "v1beta3"];
const WITHOUT_DOTS = ["baremetal", "openstack", "vsphere", "nutanix", "powervc"];
const NAME = ["metadata", "name"];

export const documentRules: Rule[] = [
  onCluster(
    info("api-version", "error", "The installer reads only these versions.", "Write apiVersion: v1."),
    function* ({ reading }) {
      const version = reading.fields.apiVersion;
      if (typeof version !== "string" || !VERSIONS.includes(version))
        yield [
          ["apiVersion"],
          `must be one of ${VERSIONS.join(", ")}${typeof version === "string" ? `, not ${quote(version)}` : ""}`,
        ];
    },
  ),
  {
    ...info(
      "unknown-field",
      "warning",
      "The installer stops at a key that it does not know, and Hive drops it without a word.",
      "Remove the key, or check its indentation.",
    ),
    // Also where the shape is wrong: a misspelt key may be why a required one is missing.
    *target(manifests) {
      for (const { document } of manifests.allOfKind(INSTALL_CONFIG)) {
        for (const { path, known, isRepeat } of (document as InstallConfigDocument).reading.strays) {
          const [key, at] = [safeKey(document, String(path.at(-1))), document.locate(path, "key")];
          const [where, guess] = [formatPath(path.slice(0, -1)) || "the install-config", nearest(key, known)];
          if (isRepeat)
            yield {
              at,
              severity: "error",
              message: `${quote(key)} is repeated in ${where}: letter case does not tell keys apart`,
              fix: "Remove one of the two.",
            };
          else
            yield {
              at,
              message: `unknown field ${quote(key)} in ${where}${guess ? `; the nearest is ${guess}` : ""}`,
              fix: didYouMean(key, known),
            };
        }
      }
    },
  },
  onCluster(
    info(
      "two-spellings",
      "warning",
      "Where a field has its old and its new name, the new one wins.",
      "Remove the old one.",
    ),
    function* ({ converted, manifest }) {
      for (const { old, now, isClash } of converted.doubled) {
        const related = [manifest.document.locate(now)];
        yield isClash
          ? [old, `conflicts with ${formatPath(now)}, which replaces it`, { related, severity: "error" }]
          : [old, `is ignored, because ${formatPath(now)} is set too`, { related }];
      }
    },
  ),
  {
    ...onCluster(
      info("name", "error", "The name and the base domain make up the cluster's DNS names.", "Choose another."),
      nameFlaws,
    ),
    replaces: "kubernetes/name",
    mandatory: true,
  },
  onCluster(
    info("setting", "error", "These annotations tell Hive what an install-config cannot.", "Correct the annotation."),
    function* ({ reading, settings }) {
      const known = SETTINGS.map((setting) => PREFIX + setting);
      for (const key of Object.keys(objectAt(reading.fields, "metadata", "annotations")).filter((each) =>
        each.startsWith("fleetwright."),
      )) {
        if (!known.includes(key))
          yield [["metadata", "annotations", key], "is no setting", { fix: didYouMean(key, known) }];
      }
      for (const [setting, value] of Object.entries(settings)) {
        const check = {
          namespace: checkDnsLabel,
          prune: (text: string) => (/^(?:true|false)$/.test(text) ? undefined : 'must be "true" or "false"'),
        }[setting];
        const fault = (check ?? checkDnsSubdomain)(value);
        if (fault) yield [["metadata", "annotations", PREFIX + setting], fault];
      }
    },
  ),
  onCluster(
    info(
      "not-applied",
      "warning",
      "Hive installs a cluster only on some platforms, and only with a release and credentials.",
      "Add the annotation under metadata.annotations.",
    ),
    function* (cluster) {
      const { platform, isApplied, site } = cluster;
      if (platform && !isApplied)
        yield [
          inSite(cluster),
          "is validated, but the cluster is not applied: Hive cannot install it from an install-config",
          { fix: "Install it another way. The reports list it as unmanaged." },
        ];
      const missing = missingAnnotations(cluster);
      if (isApplied && missing.length > 0)
        yield [["metadata"], `lacks the annotation ${missing.join(" and ")}, so the cluster is blocked`];
      if (platform === "baremetal" && !/^[\w+]+:\/\/[^/]/.test(String(site.libvirtURI)))
        yield [
          inSite(cluster, "libvirtURI"),
          "must name a remote provisioning host for Hive's install to work",
          { fix: "Write it like qemu+ssh://user@host/system." },
        ];
    },
  ),
];

function* nameFlaws({ name, domain, platform, config }: Cluster): Iterable<Flaw> {
  const faults = [
    longerThan(54, name) ?? checkDnsSubdomain(name),
    ["gcp", "azure"].includes(platform) && /^\d/.test(name) && `must start with a letter on ${platform}`,
    WITHOUT_DOTS.includes(platform) && name.includes(".") && `may have no dot on ${platform}`,
    platform === "gcp" && /^goog|g[o0]{2}gle/.test(name) && "may not start with goog, or look like google",
  ];
  const fault = faults.find(Boolean);
  if (fault) yield [NAME, name ? `${quote(name)} ${fault}` : "is required"];
  const domainFault = checkDnsSubdomain(baseDomainOf(config));
  if (domainFault) yield [["baseDomain"], `${quote(config.baseDomain)} ${domainFault}`];
  else if (longerThan(253, domain)) yield [["baseDomain"], `makes a cluster domain that ${longerThan(253, domain)}`];
}
