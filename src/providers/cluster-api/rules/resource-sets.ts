// Rules on a ClusterResourceSet, which delivers the manifests in ConfigMaps and Secrets to clusters.

import { canonicalJson, type Json, stringAt } from "../../../lib/json.ts";
import { formatId } from "../../../lib/kube/object.ts";
import { formatSelector, requirementsOf } from "../../../lib/kube/selector.ts";
import { didYouMean } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import { RESOURCE_SET } from "../kinds.ts";
import { selectorFault } from "../selectors.ts";
import { allShaped, shaped } from "../shape.ts";
import type { ResourceSetSpec } from "../types.ts";

const SECRET_TYPE = "addons.cluster.x-k8s.io/resource-set";

export const resourceSetRules: Rule[] = [
  {
    id: "cluster-api/resource-set",
    severity: "error",
    reason: "Cluster API refuses a ClusterResourceSet that does not say which clusters it is for.",
    fix: "Select the clusters by a label.",
    kinds: [RESOURCE_SET],
    *object(manifest) {
      const { spec, at } = shaped<ResourceSetSpec>(manifest);
      const isEmpty = requirementsOf(spec.clusterSelector).length === 0;
      const fault = isEmpty ? "it is empty" : selectorFault(spec.clusterSelector);
      if (fault) yield { at: at("clusterSelector"), message: `clusterSelector is refused: ${fault}` };
    },
  },
  {
    id: "cluster-api/resource-set-changed",
    refused: "always",
    severity: "error",
    reason: "The strategy and the selector of a ClusterResourceSet are immutable.",
    fix: "Keep the old value, or give the ClusterResourceSet a new name.",
    kinds: [RESOURCE_SET],
    *edit(manifest, before) {
      const [{ spec, at }, { spec: old }] = [shaped<ResourceSetSpec>(manifest), shaped<ResourceSetSpec>(before)];
      const [to, from] = [spec, old].map(({ strategy }) => strategy || "ApplyOnce");
      if (to !== from)
        yield { at: at("strategy"), message: `strategy is immutable, and changes from ${from} to ${to}` };
      if (selectorText(spec) === selectorText(old)) return;
      const message = `clusterSelector is immutable, and was ${formatSelector(old.clusterSelector)}`;
      yield { at: at("clusterSelector"), message };
    },
  },
  {
    id: "cluster-api/resource-set-source",
    severity: "warning",
    reason: "A ClusterResourceSet passes over what it cannot read, so its clusters go without, say, their network.",
    fix: "Add the object in the same namespace, unless it reaches the cluster another way.",
    *target(manifests) {
      for (const { spec, at, namespace } of allShaped<ResourceSetSpec>(manifests, RESOURCE_SET)) {
        for (const [index, { kind, name }] of (spec.resources ?? []).entries()) {
          // A set that names no namespace gets its target's, which we do not know here.
          const nearby = manifests
            .ofKind(kind)
            .filter(({ object }) => namespace === undefined || object.metadata.namespace === namespace);
          const source = nearby.find(({ object }) => object.metadata.name === name);
          const place = at("resources", index, "name");
          if (!source) {
            const names = nearby.map(({ object }) => object.metadata.name);
            const message = `${formatId({ kind, namespace, name })} is not in the repository`;
            yield { at: place, message, fix: didYouMean(name, names) };
          } else if (kind === "Secret" && stringAt(source.object, "type") !== SECRET_TYPE) {
            const fix = `Give the Secret the type ${SECRET_TYPE}.`;
            yield { at: place, message: `${source.id} is not read, because of its type`, fix };
          }
        }
      }
    },
  },
];

/** The order of labels does not count, but that of expressions does. */
function selectorText({ clusterSelector: { matchLabels = {}, matchExpressions = [] } }: ResourceSetSpec): string {
  const expressions = matchExpressions.map(({ key, operator, values = [] }): Json => [key, operator, ...values]);
  return canonicalJson([matchLabels, expressions]);
}
