// What the API server demands of affinities, tolerations and spread constraints.

import { listAt } from "../../../lib/json.ts";
import { checkDnsLabel, checkDnsSubdomain, checkLabelKey } from "../../../lib/kube/names.ts";
import {
  all,
  between,
  type Check,
  each,
  fields,
  forbidden,
  has,
  is,
  named,
  oneOf,
  POSITIVE,
  refuse,
  required,
  strictText,
  unless,
  when,
} from "./check.ts";
import { LABEL_KEY, LABEL_VALUE, requirement, SELECTOR } from "./values.ts";

const WEIGHT = between(1, 100);
const ONE_VALUE = when((item) => listAt(item, "values").length > 1, refuse("values", "must have one value"));

/** The server checks the values only of a term that is required. */
function nodeTerm(...onValues: readonly Check[]): Check {
  return fields({
    matchExpressions: each(
      requirement("Gt", "Lt"),
      when(is("operator", "Gt", "Lt"), ONE_VALUE),
      fields({ values: each(...onValues) }),
    ),
    matchFields: each(
      fields(
        { key: oneOf("metadata.name"), operator: oneOf("In", "NotIn"), values: each(strictText(checkDnsSubdomain)) },
        required("values"),
        ONE_VALUE,
      ),
    ),
  });
}

export const NODE_SELECTOR = fields({ nodeSelectorTerms: each(nodeTerm(LABEL_VALUE)) }, required("nodeSelectorTerms"));

const LABEL_KEYS = each(strictText(checkLabelKey));
const KEYS_NEED_SELECTOR = unless(
  has("labelSelector"),
  forbidden("matchLabelKeys mismatchLabelKeys", "without labelSelector"),
);
const POD_TERM = fields(
  {
    ...named("labelSelector namespaceSelector", SELECTOR),
    ...named("matchLabelKeys mismatchLabelKeys", LABEL_KEYS),
    namespaces: each(strictText(checkDnsLabel)),
    topologyKey: LABEL_KEY,
  },
  required("topologyKey"),
  KEYS_NEED_SELECTOR,
);
const POD_AFFINITY = fields({
  requiredDuringSchedulingIgnoredDuringExecution: each(POD_TERM),
  preferredDuringSchedulingIgnoredDuringExecution: each(fields({ weight: WEIGHT, podAffinityTerm: POD_TERM })),
});

export const AFFINITY = fields({
  nodeAffinity: fields({
    requiredDuringSchedulingIgnoredDuringExecution: NODE_SELECTOR,
    preferredDuringSchedulingIgnoredDuringExecution: each(fields({ weight: WEIGHT, preference: nodeTerm() })),
  }),
  ...named("podAffinity podAntiAffinity", POD_AFFINITY),
});

export const TOLERATIONS = each(
  fields({ key: LABEL_KEY }),
  when(is("key", ""), unless(is("operator", "Exists"), refuse("operator", "must be Exists when there is no key"))),
  when(
    has("tolerationSeconds"),
    unless(is("effect", "NoExecute"), refuse("effect", "must be NoExecute beside tolerationSeconds")),
  ),
  when(is("operator", "Exists"), forbidden("value", "for the operator Exists")),
  when(is("operator", "Equal", ""), fields({ value: LABEL_VALUE })),
);

export const SPREAD = each(
  all(
    fields({
      ...named("maxSkew minDomains", POSITIVE),
      ...named("nodeAffinityPolicy nodeTaintsPolicy", oneOf("Honor", "Ignore")),
      labelSelector: SELECTOR,
      matchLabelKeys: LABEL_KEYS,
    }),
    required("topologyKey whenUnsatisfiable"),
    when(is("whenUnsatisfiable", "ScheduleAnyway"), forbidden("minDomains", "with ScheduleAnyway")),
    KEYS_NEED_SELECTOR,
  ),
);
