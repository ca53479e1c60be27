// The rules that following an entry point can break, whichever tool it belongs to.

import { type RuleInfo, rulesOf } from "../model/finding.ts";
import { OTHER_REVISION_FIX } from "./repository-url.ts";

const rule = rulesOf("follow");

export const FOLLOWING = {
  broken: {
    ...rule(
      "broken",
      "error",
      "Its own controller would fail on this entry point too, and what it was meant to hold is unknown.",
      "Correct the entry point.",
    ),
    mandatory: true,
    hidesObjects: true,
  },
  left: rule(
    "left",
    "warning",
    "An entry point that is not followed is applied as a plain object. What it holds is not checked.",
    "Keep its controller running.",
  ),
  ignoredField: rule(
    "ignored-field",
    "warning",
    "The entry point is followed, but this field of it has no effect on what fleetwright does.",
    "Check that you can do without it before you stop the other tool.",
  ),
  doubtfulSource: rule(
    "doubtful-source",
    "warning",
    "If it is another repository, a folder of this one is applied in its place.",
    "List this repository's URLs under spec.repository in fleetwright.yaml.",
  ),
  pinnedRoot: rule(
    "pinned-root",
    "warning",
    "The cluster is meant to have another revision than the one that is read. Its objects are checked, and not applied.",
    OTHER_REVISION_FIX,
  ),
  unknownDependency: rule(
    "unknown-dependency",
    "warning",
    "The other tool waits for ever if the dependency does not exist. fleetwright does not wait for what git lacks.",
    "Correct the name or the namespace, or remove the dependency.",
  ),
  dependencyCycle: rule(
    "dependency-cycle",
    "error",
    "Entry points that wait for each other are never applied.",
    "Remove one of the dependencies.",
  ),
} satisfies Record<string, RuleInfo>;
