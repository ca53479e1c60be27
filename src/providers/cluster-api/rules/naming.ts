// The rule on the Go templates from which Cluster API names machines and the parts of a topology.

import { stringAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { checkDnsSubdomain } from "../../../lib/kube/names.ts";
import { quote } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import { fillFields, parseTemplate } from "../go-template.ts";
import { CLUSTER_CLASS, CONTROL_PLANE, CONTROL_PLANE_TEMPLATE, MACHINE_DEPLOYMENT, MACHINE_SET } from "../kinds.ts";
import { shaped } from "../shape.ts";

const OF_POOL = { "/machineNaming": ["machineSet.name"] };
/** By kind and place, what a template may read beside `cluster.name` and `random`. */
const FIELDS: Readonly<Record<string, Readonly<Record<string, readonly string[]>>>> = {
  [MACHINE_DEPLOYMENT]: OF_POOL,
  [MACHINE_SET]: OF_POOL,
  [CONTROL_PLANE]: { "/machineNaming": ["kubeadmControlPlane.name"] },
  [CONTROL_PLANE_TEMPLATE]: { "/template/spec/machineNaming": ["kubeadmControlPlane.name"] },
  [CLUSTER_CLASS]: {
    "/infrastructure/naming": [],
    "/controlPlane/naming": [],
    "/workers/machineDeployments/*/naming": ["machineDeployment.topologyName"],
    "/workers/machinePools/*/naming": ["machinePool.topologyName"],
  },
};
const LONGEST_NAME = 63;
const RANDOM = "x7k2q";

export const namingRules: Rule[] = [
  {
    id: "cluster-api/naming-template",
    severity: "error",
    reason: "A naming template must give a valid name, and for machines a different one each time.",
    fix: "Correct the template. One for machines needs {{ .random }}.",
    kinds: Object.keys(FIELDS),
    *object(manifest) {
      const { json, at, field } = shaped(manifest);
      for (const [place, own] of Object.entries(FIELDS[manifest.kind] ?? {})) {
        for (const path of findFields(json, [`${place}/template`])) {
          const template = stringAt(json, ...path);
          if (!template) continue;
          const lacksRandom = manifest.kind !== CLUSTER_CLASS && !template.includes("{{ .random }}");
          const fault = lacksRandom
            ? "lacks {{ .random }}"
            : templateFault(template, ["cluster.name", "random", ...own]);
          if (fault) yield { at: at(...path), message: `${field(...path)} ${fault}` };
        }
      }
    },
  },
];

function templateFault(template: string, known: readonly string[]): string | undefined {
  const { fault, fields } = parseTemplate(template);
  if (fault) return `is no valid Go template: ${fault}`;
  const unknown = fields.find((field) => !known.some((name) => name === field || name.startsWith(`${field}.`)));
  if (unknown) return `reads .${unknown}, but has only ${known.map((name) => `.${name}`).join(", ")}`;

  const whole = fillFields(template, (field) => (field === "random" ? RANDOM : field.split(".")[0]?.toLowerCase()));
  // We cannot tell what functions and conditions give.
  if (whole.includes("{{")) return undefined;
  const name = whole.length > LONGEST_NAME ? whole.slice(0, LONGEST_NAME - RANDOM.length) + RANDOM : whole;
  const nameFault = checkDnsSubdomain(name);
  return nameFault && `gives names such as ${quote(name)}, and a name ${nameFault}`;
}
