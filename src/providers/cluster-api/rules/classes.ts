// The rule on the templates and versions that a ClusterClass names.

import { quote } from "../../../lib/text.ts";
import { compareVersions, minorsBetween, parseLooseVersion } from "../../../lib/versions.ts";
import type { Rule } from "../../../model/provider.ts";
import { CLUSTER_CLASS } from "../kinds.ts";
import { shaped } from "../shape.ts";
import { definesHealthCheck, templatesOf } from "../topology.ts";
import type { ClassSpec, Ref } from "../types.ts";
import { type Fault, problemsAt } from "./fault.ts";

export const classRules: Rule[] = [
  {
    id: "cluster-api/class",
    severity: "error",
    reason: "Cluster API refuses a ClusterClass whose templates or versions do not add up.",
    fix: "Correct the ClusterClass.",
    kinds: [CLUSTER_CLASS],
    *object(manifest) {
      const clusterClass = shaped<ClassSpec>(manifest);
      const { spec, at } = clusterClass;
      for (const part of ["infrastructure", "controlPlane"] as const)
        if (!spec[part]) yield { at: at(), message: `spec.${part} is required` };
      for (const { ref, path } of templatesOf(spec)) yield* problemsAt(clusterClass, path, referenceFaults(ref));
      if (definesHealthCheck(spec.controlPlane) && !spec.controlPlane?.machineInfrastructure) {
        const message = "a control plane without machineInfrastructure can have no health check";
        yield { at: at("controlPlane", "healthCheck"), message };
      }
      const versions = spec.kubernetesVersions ?? [];
      for (const [index, text] of versions.entries()) {
        const fault = orderFault(versions[index - 1], text);
        if (fault) yield { at: at("kubernetesVersions", index), message: `kubernetesVersions ${fault}` };
      }
    },
  },
];

function* referenceFaults({ apiVersion = "", kind = "", name }: Ref): Iterable<Fault> {
  if (!/.Template$/.test(kind)) yield [["kind"], `kind ${quote(kind)} is no template: it must end in Template`];
  if (!name) yield [[], "the reference to a template needs a name"];
  if (apiVersion === "" || apiVersion.split("/").length > 2)
    yield [["apiVersion"], `apiVersion ${quote(apiVersion)} is no group and version`];
}

function orderFault(previous: string | undefined, text: string): string | undefined {
  const [before, now] = [previous, text].map(parseLooseVersion);
  if (!before || !now) return undefined;
  if (compareVersions(before, now) > 0 || previous === text) return `must ascend, and ${text} follows ${previous}`;
  return minorsBetween(before, now) > 1 ? `skips a minor between ${previous} and ${text}` : undefined;
}
