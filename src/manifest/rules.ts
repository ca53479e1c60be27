// The rules that reading a repository can break.

import type { RuleInfo } from "../model/finding.ts";

/** A rule about a file that cannot be read, so that the objects in it are unknown. */
function unreadable(id: string, reason: string, fix: string): RuleInfo {
  return { id, severity: "error", reason, fix, mandatory: true, hidesObjects: true };
}

const EXCLUDE = "If it holds no manifests, list it under spec.exclude in fleetwright.yaml.";

export const READING = {
  yaml: unreadable(
    "syntax/yaml",
    "kubectl cannot read the file, so what it was meant to hold is unknown.",
    `Correct the file. ${EXCLUDE}`,
  ),
  conflict: unreadable(
    "syntax/conflict",
    "A merge was committed unfinished.",
    "Keep one side, and remove the lines of <, = and > signs.",
  ),
  duplicateKey: unreadable(
    "syntax/duplicate-key",
    "kubectl would silently keep the last value only.",
    "Remove one of the two, or put a line with --- between two objects.",
  ),
  encoding: unreadable("syntax/encoding", "Guessing the encoding could garble values.", "Save the file as UTF-8."),
  limit: unreadable(
    "syntax/limit",
    "Limits on size, nesting and aliases keep one file from stalling the fleet.",
    `Split or simplify the file. ${EXCLUDE}`,
  ),
  unreadable: unreadable(
    "syntax/unreadable",
    "What cannot be read may hide manifests, and is never taken for empty.",
    `Commit the files themselves. ${EXCLUDE}`,
  ),
  notAnObject: unreadable(
    "schema/not-an-object",
    "A manifest needs both apiVersion and kind, and a List holds only manifests.",
    `Give the object its apiVersion and kind. ${EXCLUDE}`,
  ),
  encrypted: unreadable(
    "syntax/encrypted",
    "An object must be known without a key, or a pull request could not be checked.",
    "Encrypt only its values: sops --encrypted-regex '^(data|stringData)$'.",
  ),
  skipped: {
    id: "syntax/skipped",
    severity: "warning",
    reason: "Something that looks like a manifest is not applied.",
    fix: "Write each object as a document of its own, after a line with ---.",
    hidesObjects: true,
  },
  template: {
    id: "syntax/template",
    severity: "warning",
    reason: "Templates are not rendered, and are never applied as they are.",
    fix: "Commit what it renders to, and list the template under spec.exclude.",
    hidesObjects: true,
  },
  otherTool: {
    id: "syntax/other-tool",
    severity: "warning",
    reason: "Another tool would apply these files with a namespace, a chart or patches that are not applied here.",
    fix: "Write the same as a kustomization, or list the folder under spec.exclude.",
  },
  config: {
    id: "config/invalid",
    severity: "error",
    reason: "A mistake in fleetwright.yaml could apply or delete the wrong objects.",
    fix: "Correct the setting.",
    mandatory: true,
  },
  emptyPath: {
    id: "config/empty-path",
    severity: "error",
    reason: "A misspelt path or a moved folder would look like a wish to delete everything in it.",
    fix: "Correct the path, or remove it from the target.",
  },
} satisfies Record<string, RuleInfo>;
