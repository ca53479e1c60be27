// The rules on Flux's variables and images.

import { type RuleInfo, rulesOf } from "../../model/finding.ts";

const rule = rulesOf("flux");

export const VARIABLES = {
  unset: rule(
    "unset-variable",
    "error",
    "Older versions of Flux put nothing in its place, and newer ones fail. If this rule is lowered, it is empty here too.",
    "Set it, or give it a default as in ${NAME:=value}. To keep the text as it is, write $${NAME}.",
  ),
  bad: {
    ...rule(
      "bad-substitution",
      "error",
      "Flux fails on it, and applies nothing of that Kustomization.",
      "To keep the text as it is, write $${ for ${, or annotate the object with kustomize.toolkit.fluxcd.io/substitute: disabled.",
    ),
    mandatory: true,
    hidesObjects: true,
  },
} satisfies Record<string, RuleInfo>;

export const PARTIAL_IMAGE = rule(
  "partial-image",
  "warning",
  "Up to version 2.8, Flux replaces the kustomization's entry for the image, as fleetwright does. Later versions merge the two.",
  "Give both the name and the version of the image in the Flux Kustomization.",
);
