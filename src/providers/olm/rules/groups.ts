// Checks the OperatorGroups, and the operators in their namespaces.

import { repeats } from "../../../lib/collections.ts";
import { NAMESPACE } from "../../../lib/kube/object.ts";
import { specOf } from "../../../model/document.ts";
import type { Rule } from "../../../model/provider.ts";
import { ALL, groupsByNamespace, missingModes, targetsOf } from "../groups.ts";
import { CSV, GROUP, SUBSCRIPTION } from "../kinds.ts";
import { currentOperators, supportedModes } from "../operators.ts";
import type { GroupSpec } from "../types.ts";
import { info } from "./define.ts";

/** OLM or OpenShift comes with an OperatorGroup in each of these. A second one would break every operator there. */
const NAMESPACES_WITH_GROUP = [
  "olm",
  "operators",
  "openshift-monitoring",
  "openshift-operator-lifecycle-manager",
  "openshift-operators",
];

export const groupRules: Rule[] = [
  {
    ...info(
      "two-groups",
      "error",
      "With more than one OperatorGroup, every operator in the namespace fails.",
      "Keep one.",
    ),
    *target(manifests) {
      for (const [{ object, document }, first] of repeats(
        manifests.ofKind(GROUP),
        (group) => group.object.metadata.namespace,
      ))
        yield {
          at: document.locate(["metadata", "name"]),
          related: [first.document.locate(["metadata", "name"])],
          message: `namespace ${object.metadata.namespace} has more than one OperatorGroup: ${first.object.metadata.name} and ${object.metadata.name}`,
        };
    },
  },
  {
    ...info(
      "no-group",
      "warning",
      "OLM installs an operator only beside an OperatorGroup.",
      "Add one, unless the cluster has it or runs no OLM.",
    ),
    *target(manifests, { target }) {
      const groups = groupsByNamespace(manifests);
      const madeHere = new Set(manifests.ofKind(NAMESPACE).map(({ object }) => object.metadata.name));
      const kinds = target.providers.olm?.mode === "direct" ? [] : [CSV, SUBSCRIPTION];
      for (const {
        object: { metadata },
        document,
      } of kinds.flatMap((kind) => manifests.ofKind(kind))) {
        const namespace = metadata.namespace ?? "";
        // Whoever else makes the namespace may make its group too.
        const needsGroup = madeHere.has(namespace) && !NAMESPACES_WITH_GROUP.includes(namespace);
        if (needsGroup && !groups.has(namespace))
          yield {
            at: document.locate(["metadata", "namespace"]),
            message: `namespace ${metadata.namespace} has no OperatorGroup in the repository`,
          };
      }
    },
  },
  {
    ...info(
      "group-mode",
      "error",
      "An operator fails if it does not support the mode that its OperatorGroup's targets need.",
      "Change the group's targetNamespaces.",
    ),
    kinds: [GROUP],
    *object({ object, document }) {
      const index = specOf<GroupSpec>(object).targetNamespaces?.indexOf(ALL) ?? -1;
      if (index >= 0)
        yield {
          at: document.locate(["spec", "targetNamespaces", index]),
          message: "targetNamespaces has an empty name",
          fix: "For all namespaces, leave the list out.",
        };
    },
    *target(manifests) {
      const groups = groupsByNamespace(manifests);
      for (const operator of currentOperators(manifests)) {
        const group = groups.get(operator.namespace)?.[0];
        const targets = group && targetsOf(group.object);
        const lacking = targets && supportedModes(operator).length > 0 ? missingModes(operator, targets) : [];
        if (group && lacking.length > 0)
          yield {
            at: operator.at("installModes"),
            related: [group.document.locate(["spec", "targetNamespaces"])],
            message: `OperatorGroup ${group.object.metadata.name} needs the install mode ${lacking.join(" and ")}, which ${operator.name} does not support`,
          };
      }
    },
  },
];
