// Checks a ClusterServiceVersion's name, versions, install modes, annotations and related images.

import { repeats } from "../../../lib/collections.ts";
import { isObject, parseJson, stringAt } from "../../../lib/json.ts";
import { checkDnsSubdomain, checkLabelValue, isImageReference } from "../../../lib/kube/names.ts";
import { kindOf } from "../../../lib/kube/object.ts";
import { quote } from "../../../lib/text.ts";
import { parseVersion } from "../../../lib/versions.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { CSV, GROUP, GROUP_ANNOTATIONS } from "../kinds.ts";
import { type Operator, ownedApis, parseOperatorVersion, supportedModes } from "../operators.ts";
import { info, onOperator } from "./define.ts";

const KNOWN_ANNOTATIONS = [...GROUP_ANNOTATIONS, "olm.skipRange", "olm.providedAPIs"];

export const csvRules: Rule[] = [
  onOperator(
    info(
      "name",
      "error",
      "OLM puts the name of a ClusterServiceVersion into labels.",
      "Use up to 63 lower-case letters, digits, '-' and '.'.",
    ),
    function* ({ name, spec, manifest, at }) {
      const replacesFault = spec.replaces && (checkDnsSubdomain(spec.replaces) ?? checkLabelValue(spec.replaces));
      // A name that is no DNS subdomain breaks a rule for all objects.
      if (!checkDnsSubdomain(name) && checkLabelValue(name))
        yield {
          at: manifest.document.locate(["metadata", "name"]),
          message: `name ${quote(name)} ${checkLabelValue(name)}`,
        };
      if (replacesFault)
        yield { at: at("replaces"), message: `replaces ${quote(spec.replaces ?? "")} ${replacesFault}` };
      if (!spec.displayName)
        yield { at: at("displayName"), message: "displayName is empty", fix: "Give it a name for people." };
    },
  ),
  onOperator(
    info(
      "placeholder",
      "warning",
      "A catalog replaces a bundle's namespace. From git it is applied as written, and no namespace is created unasked.",
      "Write the namespace that the operator runs in.",
    ),
    function* ({ manifest: { document }, namespace }) {
      const written = stringAt(document.value, "metadata", "namespace");
      if (!written || written === "placeholder")
        yield {
          at: document.locate(["metadata", "namespace"]),
          message: written
            ? "the namespace is a placeholder"
            : `the ClusterServiceVersion names no namespace, so it goes to ${namespace}`,
        };
    },
  ),
  onOperator(
    info(
      "version",
      "error",
      "OLM cannot read a ClusterServiceVersion whose versions do not parse, although the API server stores it.",
      "Write it like 1.2.0.",
    ),
    function* ({ spec: { version, minKubeVersion }, manifest, at }) {
      if (version === undefined)
        yield { at: at("version"), message: "the ClusterServiceVersion has no version", severity: "warning" };
      else if (!parseOperatorVersion(version))
        yield { at: at("version"), message: `version ${quote(version)} is not a semantic version` };
      if (minKubeVersion && !isExactVersion(minKubeVersion))
        yield {
          at: at("minKubeVersion"),
          message: `minKubeVersion ${quote(minKubeVersion)} must be x.y.z, without a v`,
        };
      const range = manifest.object.metadata.annotations?.["olm.skipRange"];
      if (range && !isRange(range)) {
        const at = manifest.document.locate(["metadata", "annotations", "olm.skipRange"]);
        yield {
          at,
          message: `olm.skipRange ${quote(range)} does not parse, so OLM drops it`,
          fix: "Write it like >=1.0.0 <1.2.0.",
          severity: "warning",
        };
      }
    },
  ),
  onOperator(
    info(
      "install-modes",
      "error",
      "An operator is installed only in a mode that it supports.",
      "List each mode once, and support at least one.",
    ),
    function* (operator) {
      const {
        spec: { installModes = [], webhookdefinitions = [] },
        at,
      } = operator;
      const supported = supportedModes(operator);
      if (supported.length === 0) yield { at: at("installModes"), message: "installModes has no supported mode" };
      for (const [[index, { type }]] of repeats(installModes.entries(), ([, mode]) => mode.type))
        yield { at: at("installModes", index, "type"), message: `installModes has a duplicate of ${type}` };
      const converting = webhookdefinitions.findIndex(({ conversionCRDs }) => conversionCRDs?.length);
      if (converting >= 0 && supported.join() !== "AllNamespaces")
        yield {
          at: at("webhookdefinitions", converting, "conversionCRDs"),
          message: "with conversionCRDs, AllNamespaces must be the only supported install mode",
          fix: "Set supported: false on the others.",
        };
    },
  ),
  onOperator(
    info(
      "examples",
      "error",
      "Consoles offer these examples to the operator's users.",
      "Write a JSON array of the operator's own resources.",
    ),
    exampleProblems,
  ),
  {
    ...info(
      "annotation-case",
      "error",
      "OLM ignores its own annotations in any other letter case.",
      "Correct the letter case.",
    ),
    kinds: [CSV, GROUP],
    *object({ object, document }) {
      for (const key of Object.keys(object.metadata.annotations ?? {})) {
        const meant = KNOWN_ANNOTATIONS.find((each) => each !== key && each.toLowerCase() === key.toLowerCase());
        if (meant)
          yield {
            at: document.locate(["metadata", "annotations", key], "key"),
            message: `annotation ${key} must be spelt ${meant}`,
          };
      }
    },
  },
  onOperator(
    info(
      "related-image",
      "error",
      "These images are mirrored for clusters without internet access.",
      "Write it like registry.example.com/team/image:tag.",
    ),
    function* ({ spec, at }) {
      for (const [index, { image }] of (spec.relatedImages ?? []).entries()) {
        if (!isImageReference(image))
          yield {
            at: at("relatedImages", index, "image"),
            message: `relatedImages[${index}].image ${quote(image)} is not an image reference`,
          };
      }
    },
  ),
];

function isExactVersion(text: string): boolean {
  return /^\d/.test(text) && parseVersion(text) !== undefined;
}

function isRange(range: string): boolean {
  const terms = range.split("||").flatMap((either) =>
    either
      .trim()
      .replace(/([<>=!])\s+/g, "$1")
      .split(/\s+/),
  );
  return terms.every((term) =>
    isExactVersion(
      term
        .replace(/^(?:[<>=!]=?)/, "")
        .replace(/^(\d+)\.x(?:\.x)?$/, "$1.0.0")
        .replace(/\.x$/, ".0"),
    ),
  );
}

function* exampleProblems(operator: Operator): Iterable<Problem> {
  const { object, document } = operator.manifest;
  const annotations = object.metadata.annotations ?? {};
  const key = "alm-examples" in annotations ? "alm-examples" : "olm.examples";
  if (!annotations[key]?.trim()) return;
  const [examples, at] = [parseJson(annotations[key]), document.locate(["metadata", "annotations", key], "key")];
  if (!Array.isArray(examples) || !examples.every(isObject)) {
    yield { at, message: `${key} is not a JSON array of objects` };
    return;
  }
  for (const { apiVersion = "", kind = "" } of examples) {
    const type = { apiVersion: String(apiVersion), kind: String(kind) };
    if (!ownedApis(operator).includes(`${kindOf(type)}/${type.apiVersion.split("/").at(-1)}`))
      yield {
        at,
        message: `${key} has an example of ${quote(type.kind)} in ${quote(type.apiVersion)}, which the ClusterServiceVersion does not own`,
      };
  }
}
