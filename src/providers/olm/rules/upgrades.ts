// Checks how one version of an operator follows another.

import { groupBy, repeats } from "../../../lib/collections.ts";
import type { Manifests } from "../../../model/document.ts";
import type { Problem, RuleInfo } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { selectorChanged } from "../../kubernetes/rules/workloads.ts";
import {
  ancestorsOf,
  currentOperators,
  isEarlierVersion,
  type Operator,
  operatorsIn,
  parseOperatorVersion,
} from "../operators.ts";
import { info } from "./define.ts";
import { deploymentManifest } from "./deployments.ts";

function onUpgrade(
  about: RuleInfo,
  check: (now: Operator, old: Operator, isNamed: boolean) => Iterable<Problem>,
): Rule {
  function* change(manifests: Manifests, before: Manifests): Iterable<Problem> {
    const olds = groupBy(currentOperators(before), ({ namespace }) => namespace);
    for (const now of currentOperators(manifests)) {
      const ancestors = ancestorsOf(now, manifests);
      for (const old of (olds.get(now.namespace) ?? []).filter(
        (each) => each !== now && isEarlierVersion(each, now, ancestors),
      )) {
        for (const problem of check(now, old, old.name === now.name || ancestors.includes(old.manifest.id)))
          yield { ...problem, subjects: [now.manifest.id] };
      }
    }
  }
  return { ...about, change };
}

export const upgradeRules: Rule[] = [
  {
    ...info(
      "replaces",
      "error",
      "The versions of an operator must form one line.",
      "Let each name the version just before it.",
    ),
    *target(manifests) {
      const operators = operatorsIn(manifests);
      for (const operator of operators.filter((each) => ancestorsOf(each, manifests).includes(each.manifest.id))) {
        const { name, spec, at } = operator;
        yield {
          at: at("replaces"),
          message:
            spec.replaces === name
              ? `${name} replaces itself`
              : `${name} replaces ${spec.replaces}, and that leads round in a cycle`,
        };
      }
      for (const [{ name, spec, at }, first] of repeats(operators, (each) =>
        each.spec.replaces ? `${each.namespace}/${each.spec.replaces}` : undefined,
      ))
        yield {
          at: at("replaces"),
          related: [first.at("replaces")],
          message: `${name} and ${first.name} both have replaces: ${spec.replaces}`,
        };
    },
  },
  onUpgrade(
    {
      ...info(
        "selector-changed",
        "error",
        "A deployment of the same name is updated in place, and its selector is immutable.",
        "Keep the selector, or rename the deployment.",
      ),
      refused: "always",
    },
    function* (now, old) {
      for (const [index, { name }] of now.deployments.entries()) {
        const earlier = old.deployments.findIndex((each) => each.name === name);
        if (earlier < 0) continue;
        const problems = selectorChanged.edit(deploymentManifest(now, index), deploymentManifest(old, earlier));
        for (const problem of problems) yield { ...problem, message: `deployment ${name}: ${problem.message}` };
      }
    },
  ),
  onUpgrade(
    info(
      "upgrade",
      "warning",
      "Only replaces makes an upgrade. Without it, the old version is removed and the new one installed beside it.",
      "Name the applied version in replaces, and raise version.",
    ),
    function* (now, old, isNamed) {
      const [to, from] = [now, old].map(({ spec }) => parseOperatorVersion(spec.version));
      if (!isNamed)
        yield {
          at: now.at("replaces"),
          message: `${now.name} takes over the CRDs or deployments of ${old.name}, and does not name it in replaces`,
        };
      if (to && from && to.compare(from) < 0)
        yield { at: now.at("version"), message: `version is lowered from ${old.spec.version} to ${now.spec.version}` };
    },
  ),
];
