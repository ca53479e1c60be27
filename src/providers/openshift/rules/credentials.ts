// Checks the pull secret, SSH key and trust bundle of an install-config. No finding quotes one of them.

import { isObject, objectAt, parseJson, valueAt } from "../../../lib/json.ts";
import { parseSshKey } from "../../../lib/ssh-key.ts";
import type { Rule } from "../../../model/provider.ts";
import { isCertificate } from "../../shared/certificates.ts";
import { inlinePullSecret } from "../clusters.ts";
import { info, onCluster, WARNING } from "./define.ts";

const PEM_BLOCK = /-----BEGIN ([A-Z\d ]+)-----[^-]*-----END \1-----/g;

export const credentialRules: Rule[] = [
  onCluster(
    info(
      "pull-secret",
      "error",
      "Without a valid pull secret, no image of the release can be pulled.",
      "Paste the whole pull secret, or name a Secret in the annotation fleetwright.dev/pull-secret.",
    ),
    function* (cluster) {
      const text = inlinePullSecret(cluster);
      const auths = Object.values(objectAt(parseJson(text ?? ""), "auths"));
      const isSound =
        auths.length > 0 &&
        auths.every((each) => valueAt(each, "auth") !== undefined || valueAt(each, "credsStore") !== undefined);
      if (text && !isSound)
        yield [
          ["pullSecret"],
          "must be JSON whose auths map each registry to an auth or a credsStore",
          { at: cluster.at(["pullSecret"], "key") },
        ];
    },
  ),
  onCluster(
    info(
      "pull-secret-in-git",
      "warning",
      "Everyone who can read the repository, now or later, has the credential.",
      "Put it in an encrypted Secret, and name that in the annotation fleetwright.dev/pull-secret.",
    ),
    function* (cluster) {
      if (isObject(valueAt(parseJson(inlinePullSecret(cluster) ?? ""), "auths")))
        yield [["pullSecret"], "is a credential, and is kept in git", { at: cluster.at(["pullSecret"], "key") }];
    },
  ),
  onCluster(
    info(
      "ssh-key",
      "error",
      "It is the only way into a node whose install has failed.",
      "Paste the whole line of a .pub file.",
    ),
    function* (cluster) {
      const { sshKey = "", fips } = cluster.config;
      const here = { at: cluster.at(["sshKey"], "key") };
      const keys = sshKey
        .split("\n")
        .filter((line) => line.trim())
        .map(parseSshKey);
      if (keys.includes(undefined))
        yield [
          ["sshKey"],
          sshKey.includes("PRIVATE KEY")
            ? "is a private key, which must now be replaced"
            : "has a line that is no SSH public key",
          here,
        ];
      for (const { type, label } of keys.filter((key) => key !== undefined)) {
        if (fips && !/^(?:ssh-rsa|ecdsa-sha2-nistp\d+)$/.test(type))
          yield [["sshKey"], "must be an RSA or ECDSA key, since fips is on", here];
        if (label !== type)
          yield [
            ["sshKey"],
            "has a key whose first word is not its type, so logging in would fail",
            { ...here, ...WARNING, fix: "Remove any quotes from inside the text." },
          ];
      }
    },
  ),
  onCluster(
    info(
      "trust-bundle",
      "error",
      "Every node adds these certificates to its trust store.",
      "Keep only whole PEM certificates.",
    ),
    function* (cluster) {
      const bundle = cluster.config.additionalTrustBundle;
      if (bundle === undefined) return;
      const blocks = [...bundle.matchAll(PEM_BLOCK)];
      const isWhole =
        blocks.length > 0 &&
        bundle.trimEnd().endsWith(blocks.at(-1)?.[0] ?? "") &&
        blocks.length === bundle.split("-----BEGIN").length - 1;
      if (!isWhole || !blocks.every(([pem]) => isCertificate(pem)))
        yield [
          ["additionalTrustBundle"],
          "must hold PEM certificates, and nothing else",
          { at: cluster.at(["additionalTrustBundle"], "key") },
        ];
    },
  ),
];
