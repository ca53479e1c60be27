import type { RuleInfo } from "../model/finding.ts";

function blocking(id: string, reason: string, fix: string): RuleInfo {
  return { id, severity: "error", reason, fix, mandatory: true };
}

const EXCLUDE = "If it holds no manifests, list it under spec.exclude in fleetwright.yaml.";

/** The rules that reading a repository can break. */
export const READING = {
  yaml: blocking(
    "syntax/yaml",
    "kubectl cannot read the file, so what it was meant to hold is unknown.",
    `Correct the file. ${EXCLUDE}`,
  ),
  conflict: blocking(
    "syntax/conflict",
    "A merge was committed unfinished.",
    "Keep one side, and remove the lines of <, = and > signs.",
  ),
  duplicateKey: blocking(
    "syntax/duplicate-key",
    "kubectl would silently keep the last value only.",
    "Remove one of the two, or put a line with --- between two objects.",
  ),
  encoding: blocking("syntax/encoding", "Guessing the encoding could garble values.", "Save the file as UTF-8."),
  limit: blocking(
    "syntax/limit",
    "Limits on size, nesting and aliases keep one file from stalling the fleet.",
    `Split or simplify the file. ${EXCLUDE}`,
  ),
  unreadable: blocking(
    "syntax/unreadable",
    "What cannot be read may hide manifests, and is never taken for empty.",
    `Commit the files themselves. ${EXCLUDE}`,
  ),
  notAnObject: blocking(
    "schema/not-an-object",
    "A manifest needs both apiVersion and kind, and a List holds only manifests.",
    `Give the object its apiVersion and kind. ${EXCLUDE}`,
  ),
  encrypted: blocking(
    "syntax/encrypted",
    "An object must be known without a key, or a pull request could not be checked.",
    "Encrypt only its values: sops --encrypted-regex '^(data|stringData)$'.",
  ),
  skipped: {
    id: "syntax/skipped",
    severity: "warning",
    reason: "Something that looks like a manifest is not applied.",
    fix: "Write each object as a document of its own, after a line with ---.",
  },
  kustomization: blocking(
    "config/kustomization",
    "Without its build, what a folder holds is unknown. A build uses only the repository's files, and no plugin.",
    "Correct the kustomization.",
  ),
  template: {
    id: "syntax/template",
    severity: "warning",
    reason: "Templates are not rendered, and are never applied as they are.",
    fix: "Commit what it renders to, and list the template under spec.exclude.",
  },
  config: blocking(
    "config/invalid",
    "A mistake in fleetwright.yaml could apply or delete the wrong objects.",
    "Correct the setting.",
  ),
  emptyPath: {
    id: "config/empty-path",
    severity: "error",
    reason: "A misspelt path or a moved folder would look like a wish to delete everything in it.",
    fix: "Correct the path, or remove it from the target.",
  },
} satisfies Record<string, RuleInfo>;
