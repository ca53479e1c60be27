// Checks a workload's selector, and the names and file modes in its pod.

import { formatPath, numberAt, objectAt, type Path, stringAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { checkDnsLabel } from "../../../lib/kube/names.ts";
import {
  checkRequirement,
  formatRequirement,
  type LabelSelector,
  type Labels,
  requirementsOf,
  satisfies,
} from "../../../lib/kube/selector.ts";
import { quote } from "../../../lib/text.ts";
import type { Manifest } from "../../../model/document.ts";
import type { Rule } from "../../../model/provider.ts";
import { checkPortName } from "../checks/values.ts";
import { POD_PATHS, podSpecPointer } from "../pod-paths.ts";

const SELECTING = ["Deployment.apps", "ReplicaSet.apps", "StatefulSet.apps", "DaemonSet.apps"];
const SELECTOR = ["spec", "selector"];
const MAX_FILE_MODE = 0o777;
const FILE_MODES = [
  "/volumes/*/*/defaultMode",
  "/volumes/*/*/items/*/mode",
  "/volumes/*/projected/sources/*/*/items/*/mode",
];

function requirements({ object }: Manifest) {
  return requirementsOf(objectAt(object, ...SELECTOR) as LabelSelector);
}

function podFields({ kind, object }: Manifest, pointers: readonly string[]): Path[] {
  const spec = podSpecPointer(kind);
  return findFields(
    object,
    pointers.map((pointer) => spec + pointer),
  );
}

export const selectorChanged = {
  id: "kubernetes/selector-changed",
  refused: "always",
  severity: "error",
  reason: "The selector of an existing workload is immutable, and fleetwright never deletes unasked to get round that.",
  fix: "Keep the selector, or give the workload a new name.",
  kinds: SELECTING,
  *edit(manifest, before) {
    const [now, was] = [manifest, before].map((each) => requirements(each).map(formatRequirement).sort().join(", "));
    if (now === was) return;
    yield {
      at: manifest.document.locate(SELECTOR),
      message: `spec.selector is immutable: it was ${was}, and is now ${now}`,
    };
  },
} satisfies Rule;

export const workloadRules: Rule[] = [
  {
    id: "kubernetes/selector",
    severity: "error",
    reason: "A workload has to select its own pods.",
    fix: "Make spec.selector and spec.template.metadata.labels agree.",
    kinds: SELECTING,
    *object(manifest) {
      const wanted = requirements(manifest);
      const labels = objectAt(manifest.object, "spec", "template", "metadata", "labels") as Labels;
      const malformed = wanted.map(checkRequirement).find(Boolean);
      const unmet = wanted.filter((each) => !satisfies(labels, each)).map(formatRequirement);
      const fault = malformed ?? (unmet.length > 0 && `it wants ${unmet.join(", ")}, which the pod's labels lack`);
      if (!fault && wanted.length > 0) return;
      yield {
        at: manifest.document.locate(SELECTOR),
        message: `spec.selector selects no pod: ${fault || "it is empty"}`,
      };
    },
  },
  selectorChanged,
  {
    id: "kubernetes/file-mode",
    severity: "error",
    reason: "A file mode is at most 0777, which is 511.",
    fix: "Write it in octal with a leading zero, such as 0644.",
    kinds: Object.keys(POD_PATHS),
    *object(manifest) {
      for (const path of podFields(manifest, FILE_MODES)) {
        const mode = numberAt(manifest.object, ...path) ?? 0;
        if (mode >= 0 && mode <= MAX_FILE_MODE) continue;
        const message = `${formatPath(path)} is ${mode}, and must be from 0 to 511 (octal 0777)`;
        yield { at: manifest.document.locate(path), message };
      }
    },
  },
  {
    id: "kubernetes/pod-name",
    severity: "error",
    reason: "Containers, volumes and ports have stricter names than objects do.",
    fix: "Choose another name.",
    kinds: Object.keys(POD_PATHS),
    *object(manifest) {
      const named = [
        ["container", checkDnsLabel, ["/containers/*/name", "/initContainers/*/name"]],
        ["volume", checkDnsLabel, ["/volumes/*/name"]],
        [
          "port",
          (name: string) => name && checkPortName(name),
          ["/containers/*/ports/*/name", "/initContainers/*/ports/*/name"],
        ],
      ] as const;
      for (const [what, check, pointers] of named) {
        for (const path of podFields(manifest, pointers)) {
          const name = stringAt(manifest.object, ...path) ?? "";
          const fault = check(name);
          if (fault) yield { at: manifest.document.locate(path), message: `${what} name ${quote(name)} ${fault}` };
        }
      }
    },
  },
];
