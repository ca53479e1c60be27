// What the API server demands of roles, bindings, admission webhooks and the keys of typed Secrets.

import { isObject, type Json, listAt, parseJson, stringAt, valueAt } from "../../../lib/json.ts";
import { checkDns1035Label, checkDnsSubdomain, checkLabelKey } from "../../../lib/kube/names.ts";
import {
  all,
  atMostItems,
  between,
  type Check,
  each,
  exactlyOne,
  fields,
  forbidden,
  has,
  is,
  named,
  oneOf,
  refuse,
  required,
  strictText,
  text,
  unique,
  unless,
  when,
} from "./check.ts";
import { checkPathSegment, DNS_NAME, PORT, SELECTOR } from "./values.ts";

const RBAC = "rbac.authorization.k8s.io";
const ADMISSION = "admissionregistration.k8s.io";

const ROLE_RULE = all(
  required("verbs"),
  when(has("nonResourceURLs"), forbidden("apiGroups resources resourceNames", "beside nonResourceURLs")),
  unless(has("nonResourceURLs"), required("apiGroups resources")),
);

function binding(roleKinds: readonly string[], ...onAccount: readonly Check[]): Check {
  const inGroup = unless(is("apiGroup", RBAC, ""), refuse("apiGroup", `must be ${RBAC}`));
  const subject = fields(
    { kind: oneOf("ServiceAccount", "User", "Group") },
    required("name"),
    when(
      is("kind", "ServiceAccount"),
      fields({ name: DNS_NAME }),
      forbidden("apiGroup", "for a ServiceAccount"),
      ...onAccount,
    ),
    when(is("kind", "User", "Group"), inGroup),
  );
  return fields({
    roleRef: fields({ kind: oneOf(...roleKinds), name: text(checkPathSegment) }, required("name"), inGroup),
    subjects: each(subject),
  });
}

const WILDCARD_ALONE = when(
  (list) => listAt(list).includes("*") && listAt(list).length > 1,
  refuse("", "may have nothing beside '*'"),
);
const NO_EMPTY_ITEM = each(when((item) => item === "", refuse("", "may not be empty")));

function checkWebhookUrl(address: string): string | undefined {
  const url = URL.parse(address);
  const isPlain = url?.protocol === "https:" && !url.username && !url.search && !url.hash;
  return isPlain ? undefined : "must be an https URL without a login, a query or a fragment";
}

function checkWebhookPath(path: string): string | undefined {
  const steps = path.replace(/\/$/, "").split("/");
  const isValid = steps[0] === "" && steps.slice(1).every((step) => !checkDnsSubdomain(step));
  return isValid ? undefined : "must start with '/', and have lower-case names between its slashes";
}

const WEBHOOK = fields(
  {
    name: strictText(
      (name) => checkDnsSubdomain(name) ?? (name.split(".").length < 3 ? "needs at least two dots" : undefined),
    ),
    clientConfig: fields(
      {
        // The URL is not quoted, as it may have a password.
        url: (url, path, report) => {
          const fault = checkWebhookUrl(String(url));
          if (fault) report(path, fault);
        },
        service: fields({ port: PORT, path: text(checkWebhookPath) }, required("name namespace")),
      },
      exactlyOne("url service"),
    ),
    rules: each(
      fields(
        {
          operations: all(WILDCARD_ALONE, NO_EMPTY_ITEM),
          apiGroups: WILDCARD_ALONE,
          apiVersions: all(WILDCARD_ALONE, NO_EMPTY_ITEM),
          resources: NO_EMPTY_ITEM,
          scope: oneOf("*", "Cluster", "Namespaced"),
        },
        required("operations apiGroups apiVersions resources"),
      ),
    ),
    ...named("namespaceSelector objectSelector", SELECTOR),
    failurePolicy: oneOf("Fail", "Ignore"),
    matchPolicy: oneOf("Exact", "Equivalent"),
    reinvocationPolicy: oneOf("Never", "IfNeeded"),
    sideEffects: oneOf("None", "NoneOnDryRun"),
    timeoutSeconds: between(1, 30),
    admissionReviewVersions: all(each(strictText(checkDns1035Label)), unique()),
    matchConditions: all(atMostItems(64), each(fields({ name: strictText(checkLabelKey) }, required("expression")))),
  },
  unless(
    (webhook) => ["v1", "v1beta1"].some((version) => listAt(webhook, "admissionReviewVersions").includes(version)),
    refuse("admissionReviewVersions", "must have v1 or v1beta1"),
  ),
);

function hasKey(key: string): (secret: Json) => boolean {
  return (secret) => valueAt(secret, "data", key) !== undefined;
}

function needsKeys(type: string, ...names: readonly string[]): Check {
  return when(
    is("type", type),
    ...names.map((key) => unless(hasKey(key), refuse("type", `is ${type}, which needs the key ${key}`))),
  );
}

function needsJson(type: string, key: string): Check {
  const isJson = (secret: Json) =>
    isObject(parseJson(Buffer.from(stringAt(secret, "data", key) ?? "", "base64").toString()));
  return all(
    needsKeys(type, key),
    when(
      is("type", type),
      when(hasKey(key), unless(isJson, refuse("type", `is ${type}, so ${key} must hold a JSON object`))),
    ),
  );
}

const SECRET = all(
  needsKeys("kubernetes.io/tls", "tls.crt", "tls.key"),
  needsKeys("kubernetes.io/ssh-auth", "ssh-privatekey"),
  needsJson("kubernetes.io/dockerconfigjson", ".dockerconfigjson"),
  needsJson("kubernetes.io/dockercfg", ".dockercfg"),
  when(
    is("type", "kubernetes.io/basic-auth"),
    unless(
      (secret) => hasKey("username")(secret) || hasKey("password")(secret),
      refuse("type", "needs the key username or password"),
    ),
  ),
  when(
    is("type", "kubernetes.io/service-account-token"),
    unless(
      (secret) => Boolean(stringAt(secret, "metadata", "annotations", "kubernetes.io/service-account.name")),
      refuse("type", "needs the annotation kubernetes.io/service-account.name"),
    ),
  ),
);

export const ACCESS: Readonly<Record<string, Check>> = {
  Secret: SECRET,
  [`Role.${RBAC}`]: fields({ rules: each(ROLE_RULE, forbidden("nonResourceURLs", "outside a ClusterRole")) }),
  [`ClusterRole.${RBAC}`]: fields({
    rules: each(ROLE_RULE),
    aggregationRule: fields({ clusterRoleSelectors: each(SELECTOR) }, required("clusterRoleSelectors")),
  }),
  [`RoleBinding.${RBAC}`]: binding(["Role", "ClusterRole"]),
  [`ClusterRoleBinding.${RBAC}`]: binding(["ClusterRole"], required("namespace", "for a ServiceAccount")),
  [`ValidatingWebhookConfiguration.${ADMISSION}`]: fields({ webhooks: each(WEBHOOK) }),
  [`ValidatingAdmissionPolicyBinding.${ADMISSION}`]: fields({ spec: required("policyName validationActions") }),
  [`MutatingWebhookConfiguration.${ADMISSION}`]: fields({ webhooks: each(WEBHOOK) }),
};
