// Checks a ClusterServiceVersion's install strategy: its deployments, permissions and webhooks.

import { repeats } from "../../../lib/collections.ts";
import { type Json, stringAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { checkDnsSubdomain } from "../../../lib/kube/names.ts";
import { formatId } from "../../../lib/kube/object.ts";
import { didYouMean, quote } from "../../../lib/text.ts";
import type { Manifest } from "../../../model/document.ts";
import type { Rule } from "../../../model/provider.ts";
import { ruleFault } from "../access.ts";
import { DEPLOYMENT } from "../kinds.ts";
import { currentOperators, operatorsIn, STRATEGY } from "../operators.ts";
import type { PolicyRule } from "../types.ts";
import { info, onOperator } from "./define.ts";
import { deploymentManifest, deploymentProblems } from "./deployments.ts";

const ADMISSION_RESOURCES = ["*", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

export const strategyRules: Rule[] = [
  onOperator(
    info("strategy", "error", "There is only one install strategy.", "Write strategy: deployment."),
    function* ({ spec: { install }, at }) {
      if (install.strategy !== "deployment")
        yield {
          at: at("install", "strategy"),
          message: `install.strategy must be deployment, not ${quote(install.strategy)}`,
        };
    },
  ),
  onOperator(
    info(
      "deployment",
      "error",
      "The API server accepts the ClusterServiceVersion, and only later refuses the Deployment in it.",
      "Correct the deployment.",
    ),
    function* (operator, context) {
      const { deployments, at } = operator;
      for (const [[index, { name }]] of repeats(deployments.entries(), ([, each]) => each.name))
        yield { at: at(...STRATEGY, "deployments", index, "name"), message: `two deployments have the name ${name}` };
      for (const deployment of deployments.map((_, index) => deploymentManifest(operator, index))) {
        for (const problem of deploymentProblems(deployment, context))
          yield { ...problem, message: `deployment ${deployment.object.metadata.name}: ${problem.message}` };
      }
    },
  ),
  onOperator(
    info("permission", "error", "The API server would refuse the role that is made from it.", "Correct the rule."),
    function* ({ permissions, at }) {
      for (const { serviceAccountName, rules, isClusterWide, path } of permissions) {
        const nameFault = checkDnsSubdomain(serviceAccountName);
        if (nameFault)
          yield {
            at: at(...path, "serviceAccountName"),
            message: `serviceAccountName ${quote(serviceAccountName)} ${nameFault}`,
          };
        for (const [index, rule] of rules.entries()) {
          const fault =
            !isClusterWide && rule.nonResourceURLs?.length
              ? "has nonResourceURLs, which belong under clusterPermissions"
              : ruleFault(rule);
          if (fault) yield { at: at(...path, "rules", index), message: `a rule for ${serviceAccountName} ${fault}` };
        }
      }
    },
  ),
  onOperator(
    info(
      "webhook",
      "error",
      "OLM refuses a webhook that could intercept OLM or other webhooks, or that nothing serves.",
      "Correct the definition.",
    ),
    function* ({ spec, deployments, at }) {
      const webhooks = spec.webhookdefinitions ?? [];
      for (const [[index, { generateName }]] of repeats(webhooks.entries(), ([, each]) => each.generateName))
        yield {
          at: at("webhookdefinitions", index, "generateName"),
          message: `two webhooks have the generateName ${generateName}`,
        };
      for (const [index, { generateName, rules = [] }] of webhooks.entries()) {
        const forbidden = rules.findIndex(isForbidden);
        if (forbidden >= 0)
          yield {
            at: at("webhookdefinitions", index, "rules", forbidden, "apiGroups"),
            message: `webhook ${generateName} may not cover every group, OLM's group or webhook configurations`,
          };
      }
      for (const path of findFields(spec as unknown as Json, [
        "/webhookdefinitions/*",
        "/apiservicedefinitions/owned/*",
      ])) {
        const name = stringAt(spec as unknown as Json, ...path, "deploymentName") ?? "";
        if (!deployments.some((each) => each.name === name))
          yield {
            at: at(...path, "deploymentName"),
            message: `deploymentName ${quote(name)} is not a deployment of the strategy`,
            fix: didYouMean(
              name,
              deployments.map((each) => each.name),
            ),
          };
      }
    },
  ),
  {
    ...info(
      "account",
      "warning",
      "A pod whose service account does not exist is never created.",
      "Give the account a permissions entry, or add a ServiceAccount.",
    ),
    *target(manifests) {
      for (const { deployments, permissions, namespace, at } of operatorsIn(manifests)) {
        for (const [index, { name, spec }] of deployments.entries()) {
          const field = stringAt(spec, "template", "spec", "serviceAccountName")
            ? "serviceAccountName"
            : "serviceAccount";
          const account = stringAt(spec, "template", "spec", field) || "default";
          const isDefined =
            permissions.some((entry) => entry.serviceAccountName === account) ||
            manifests.get(formatId({ kind: "ServiceAccount", namespace, name: account }));
          if (account !== "default" && !isDefined)
            yield {
              at: at(...STRATEGY, "deployments", index, "spec", "template", "spec", field),
              message: `deployment ${name} runs as service account ${account}, which nothing here defines`,
            };
        }
      }
    },
  },
  {
    ...info(
      "defined-twice",
      "error",
      "Two descriptions of one Deployment would overwrite each other.",
      "Rename one of the two, or name the older ClusterServiceVersion in replaces.",
    ),
    *target(manifests) {
      const rendered = currentOperators(manifests).flatMap((operator) =>
        operator.deployments.map((_, index) => deploymentManifest(operator, index)),
      );
      const name = ({ document }: Manifest) => document.locate(["metadata", "name"]);
      for (const [repeat, first] of repeats(
        rendered.length > 0 ? [...manifests.ofKind(DEPLOYMENT), ...rendered] : [],
        ({ id }) => id,
      )) {
        if (rendered.includes(repeat) && repeat.document.value !== first.document.value)
          yield {
            at: name(repeat),
            related: [name(first)],
            message: `${repeat.id} is defined twice: here and in ${first.file}`,
          };
      }
    },
  },
];

function isForbidden({ apiGroups = [], resources = [] }: PolicyRule): boolean {
  const isOnWebhooks =
    apiGroups.includes("admissionregistration.k8s.io") && resources.some((each) => ADMISSION_RESOURCES.includes(each));
  return isOnWebhooks || apiGroups.includes("*") || apiGroups.includes("operators.coreos.com");
}
