// What the API server demands of autoscalers, disruption budgets, quotas, limit ranges and priority classes.

import { type Json, listAt, numberAt, objectAt, valueAt } from "../../../lib/json.ts";
import { checkLabelKey } from "../../../lib/kube/names.ts";
import {
  all,
  atLeastOne,
  atMostOne,
  between,
  type Check,
  each,
  exactlyOne,
  fields,
  is,
  isSet,
  keys,
  named,
  oneOf,
  POSITIVE,
  refuse,
  required,
  strictText,
  text,
  unique,
  unless,
  when,
  withSpec,
} from "./check.ts";
import { checkResourceName } from "./containers.ts";
import {
  AMOUNT,
  COUNT_OR_SHARE,
  checkPathSegment,
  DNS_LABEL,
  POSITIVE_AMOUNT,
  quantityOf,
  SELECTOR,
} from "./values.ts";

const SEGMENT = text(checkPathSegment);
const REFERENCE = fields(named("kind name", SEGMENT), required("kind name"));
const METRIC_NAME = fields({ name: SEGMENT }, required("name"));
const TARGET = fields({
  type: oneOf("Utilization", "Value", "AverageValue"),
  ...named("value averageValue", POSITIVE_AMOUNT),
  averageUtilization: POSITIVE,
});
const RESOURCE_TARGET = all(TARGET, exactlyOne("averageUtilization averageValue"));
/** By the type of a metric, the field that describes it. */
const METRIC_FIELDS = {
  Resource: "resource",
  ContainerResource: "containerResource",
  Pods: "pods",
  Object: "object",
  External: "external",
};

const METRIC = fields(
  {
    type: oneOf(...Object.keys(METRIC_FIELDS)),
    resource: fields({ target: RESOURCE_TARGET }, required("name")),
    containerResource: fields(
      { name: text(checkResourceName), container: DNS_LABEL, target: RESOURCE_TARGET },
      required("name container"),
    ),
    pods: fields({ metric: METRIC_NAME, target: all(TARGET, required("averageValue")) }),
    object: fields({
      describedObject: REFERENCE,
      metric: METRIC_NAME,
      target: all(TARGET, atLeastOne("value averageValue")),
    }),
    external: fields({ metric: METRIC_NAME, target: all(TARGET, exactlyOne("value averageValue")) }),
  },
  atMostOne(Object.values(METRIC_FIELDS).join(" ")),
  ...Object.entries(METRIC_FIELDS).map(([type, field]) => when(is("type", type), required(field, "for this type"))),
);

const SCALING = fields({
  stabilizationWindowSeconds: between(0, 3600),
  selectPolicy: oneOf("Max", "Min", "Disabled"),
  policies: all(
    each(fields({ type: oneOf("Pods", "Percent"), value: POSITIVE, periodSeconds: between(1, 1800) })),
    unless(isSet, refuse("", "may not be empty")),
  ),
});

const namesGroup = (target: Json) =>
  is("kind", "ReplicationController")(target) || String(valueAt(target, "apiVersion")).includes("/");

/** With a feature gate, an autoscaler that has such a metric may scale to zero. */
const mayScaleToZero = (spec: Json) => listAt(spec, "metrics").some(is("type", "Object", "External"));

const AUTOSCALER = fields(
  {
    scaleTargetRef: all(
      REFERENCE,
      unless(namesGroup, refuse("apiVersion", "must name the group of the target, as apps/v1 does")),
    ),
    ...named("maxReplicas targetCPUUtilizationPercentage", POSITIVE),
    minReplicas: between(0),
    metrics: each(METRIC),
    behavior: fields(named("scaleUp scaleDown", SCALING)),
  },
  unless(mayScaleToZero, when(is("minReplicas", 0), refuse("minReplicas", "must be at least 1"))),
  when(
    (spec) => (numberAt(spec, "minReplicas") ?? 0) > (numberAt(spec, "maxReplicas") ?? 0),
    refuse("maxReplicas", "may not be less than minReplicas"),
  ),
);

const QUOTA_NAME =
  /^(?:(?:requests\.|limits\.)?(?:cpu|memory|ephemeral-storage)|(?:requests\.)?(?:storage|hugepages-.*)|pods|services(?:\.nodeports|\.loadbalancers)?|replicationcontrollers|resourcequotas|secrets|configmaps|persistentvolumeclaims)$|\//;
const QUOTA_NAMES = keys(
  (name) =>
    checkLabelKey(name) ??
    (QUOTA_NAME.test(name) ? undefined : "is no resource such as requests.cpu, pods or count/jobs.batch"),
);

/** In one limit, each of these may not be over the next. */
const LIMIT_ORDER = ["min", "defaultRequest", "default", "max"];

const limitsInOrder: Check = (limit, path, report) => {
  for (const [index, lower] of LIMIT_ORDER.entries()) {
    for (const [name, amount] of Object.entries(objectAt(limit, lower))) {
      const higher = LIMIT_ORDER.slice(index + 1).find(
        (other) => quantityOf(amount) > quantityOf(valueAt(limit, other, name)),
      );
      if (higher) report([...path, lower, name], `is ${amount}, which is over its ${higher}`);
    }
  }
};

const LIMIT = fields(
  {
    type: strictText((type) =>
      /^(?:Pod|Container|PersistentVolumeClaim)$|\//.test(type)
        ? checkLabelKey(type)
        : "is not Pod, Container or PersistentVolumeClaim",
    ),
    maxLimitRequestRatio: each(when((ratio) => quantityOf(ratio) < 1, refuse("", "may not be less than 1"))),
  },
  when(is("type", "Pod", "Container"), fields(named(LIMIT_ORDER.join(" "), keys(checkResourceName)))),
  when(
    is("type", "Pod"),
    ...["default", "defaultRequest"].map((field) =>
      fields({ [field]: each(refuse("", "may not be set for the type Pod")) }),
    ),
  ),
  when(
    is("type", "PersistentVolumeClaim"),
    unless(
      (limit) => ["min", "max"].some((end) => valueAt(limit, end, "storage")),
      refuse("", "needs min.storage or max.storage"),
    ),
  ),
  limitsInOrder,
);

const isSystemClass = is("metadata.name", "system-node-critical", "system-cluster-critical");

export const POLICIES: Readonly<Record<string, Check>> = {
  "HorizontalPodAutoscaler.autoscaling": withSpec(AUTOSCALER),
  "PodDisruptionBudget.policy": fields({
    spec: fields(
      {
        ...named("minAvailable maxUnavailable", COUNT_OR_SHARE),
        selector: SELECTOR,
        unhealthyPodEvictionPolicy: oneOf("AlwaysAllow", "IfHealthyBudget"),
      },
      atMostOne("minAvailable maxUnavailable"),
    ),
  }),
  ResourceQuota: fields({
    spec: fields({ hard: all(QUOTA_NAMES, each(AMOUNT)), scopes: each(strictText(checkLabelKey)) }),
  }),
  LimitRange: fields({ spec: fields({ limits: all(each(LIMIT), unique("type")) }) }),
  "PriorityClass.scheduling.k8s.io": unless(
    isSystemClass,
    fields({
      value: when((value) => Number(value) > 1e9, refuse("", "may not be over 1000000000")),
      preemptionPolicy: oneOf("Never", "PreemptLowerPriority"),
      metadata: fields({
        name: text((name) => (name.startsWith("system-") ? "may not start with 'system-'" : undefined)),
      }),
    }),
  ),
  "RuntimeClass.node.k8s.io": fields({ handler: DNS_LABEL }, required("handler")),
};
