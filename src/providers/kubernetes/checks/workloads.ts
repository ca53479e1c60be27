// What the API server demands of the kinds that run pods.

import { type Json, listAt, numberAt, objectAt, stringAt, valueAt } from "../../../lib/json.ts";
import { checkLabelKey } from "../../../lib/kube/names.ts";
import {
  all,
  atMostItems,
  between,
  type Check,
  each,
  exactlyOne,
  fieldOf,
  fields,
  forbidden,
  has,
  is,
  NOT_NEGATIVE,
  named,
  oneOf,
  refuse,
  required,
  strictText,
  unique,
  unless,
  when,
  withSpec,
} from "./check.ts";
import { mountsExist, POD_SPEC } from "./pods.ts";
import { checkSchedule, checkTimeZone } from "./schedule.ts";
import { amountIn, COUNT_OR_PERCENT, COUNT_OR_SHARE, checkPrefixedName, DNS_LABEL, SELECTOR } from "./values.ts";
import { CLAIM_SPEC } from "./volumes.ts";

const POD = fields({ spec: all(POD_SPEC, mountsExist) }, required("spec"));
const RUNS_FOR_EVER = fields({
  spec: all(
    unless(is("restartPolicy", "Always", ""), refuse("restartPolicy", "must be Always")),
    forbidden("activeDeadlineSeconds", "for pods that are always restarted"),
  ),
});
const REPLICATED = {
  ...named("replicas minReadySeconds revisionHistoryLimit", NOT_NEGATIVE),
  selector: SELECTOR,
  template: all(POD, RUNS_FOR_EVER),
};

const isZero = (update: Json, field: string, fallback: string) => amountIn(valueAt(update, field) ?? fallback) === 0;

const DEPLOYMENT = fields(
  {
    ...REPLICATED,
    strategy: fields(
      {
        rollingUpdate: fields(
          { maxUnavailable: COUNT_OR_SHARE, maxSurge: COUNT_OR_PERCENT },
          when(
            (update) => isZero(update, "maxUnavailable", "25%") && isZero(update, "maxSurge", "25%"),
            refuse("maxUnavailable", "may not be 0 while maxSurge is 0"),
          ),
        ),
      },
      when(is("type", "Recreate"), forbidden("rollingUpdate", "beside type: Recreate")),
    ),
  },
  when(
    (spec) => (numberAt(spec, "progressDeadlineSeconds") ?? 600) <= (numberAt(spec, "minReadySeconds") ?? 0),
    refuse("progressDeadlineSeconds", "must be more than minReadySeconds. Its default is 600"),
  ),
);

const DAEMON_SET = fields({
  ...REPLICATED,
  updateStrategy: unless(
    is("type", "OnDelete"),
    fields({
      rollingUpdate: fields(
        named("maxUnavailable maxSurge", COUNT_OR_SHARE),
        when(
          (update) => isZero(update, "maxUnavailable", "1") === isZero(update, "maxSurge", "0"),
          refuse("", "needs exactly one of maxUnavailable and maxSurge to be 0. Their defaults are 1 and 0"),
        ),
      ),
    }),
  ),
});

const mountsOfStatefulSet: Check = (spec, path, report) => {
  const claims = listAt(spec, "volumeClaimTemplates").flatMap((claim) => stringAt(claim, "metadata", "name") ?? []);
  mountsExist(valueAt(spec, "template", "spec") ?? null, [...path, "template", "spec"], report, claims);
};

const STATEFUL_SET = fields(
  {
    ...named("replicas minReadySeconds", NOT_NEGATIVE),
    selector: SELECTOR,
    template: all(fields({ spec: POD_SPEC }, required("spec")), RUNS_FOR_EVER),
    serviceName: DNS_LABEL,
    ordinals: fields({ start: NOT_NEGATIVE }),
    volumeClaimTemplates: each(fields({ spec: CLAIM_SPEC }, required("spec"))),
    persistentVolumeClaimRetentionPolicy: each(unless((policy) => policy === "", oneOf("Retain", "Delete"))),
    updateStrategy: fields(
      { rollingUpdate: fields({ partition: NOT_NEGATIVE }) },
      when(is("type", "OnDelete"), forbidden("rollingUpdate", "beside type: OnDelete")),
    ),
  },
  mountsOfStatefulSet,
);

const EXIT_CODES = fields(
  { values: all(atMostItems(255), unique()) },
  required("values operator"),
  when(
    (codes) => is("operator", "In")(codes) && listAt(codes, "values").includes(0),
    refuse("values", "may not have 0"),
  ),
  when(
    (codes) => listAt(codes, "values").some((code, index, list) => Number(code) < Number(list[index - 1])),
    refuse("values", "must be in rising order"),
  ),
);

const failureRulesNameContainers: Check = (spec, path, report) => {
  const containers = ["containers", "initContainers"].flatMap((list) => listAt(spec, "template", "spec", list));
  for (const [index, rule] of listAt(spec, "podFailurePolicy", "rules").entries()) {
    const name = stringAt(rule, "onExitCodes", "containerName");
    if (name === undefined || containers.some(is("name", name))) continue;
    report([...path, "podFailurePolicy", "rules", index, "onExitCodes", "containerName"], "is no container of the pod");
  }
};

const JOB = fields(
  {
    ...named(
      "parallelism completions activeDeadlineSeconds backoffLimit backoffLimitPerIndex maxFailedIndexes ttlSecondsAfterFinished",
      NOT_NEGATIVE,
    ),
    template: POD,
    selector: SELECTOR,
    completionMode: oneOf("NonIndexed", "Indexed"),
    managedBy: strictText(checkPrefixedName),
    podFailurePolicy: fields({
      rules: all(
        atMostItems(20),
        each(
          fields(
            { onExitCodes: EXIT_CODES, onPodConditions: each(fields({ type: strictText(checkLabelKey) })) },
            required("action"),
            exactlyOne("onExitCodes onPodConditions"),
          ),
        ),
      ),
    }),
    successPolicy: required("rules"),
  },
  unless(
    is("template.spec.restartPolicy", "Never", "OnFailure"),
    refuse("template.spec.restartPolicy", "must be Never or OnFailure"),
  ),
  when(
    has("podFailurePolicy"),
    when(
      is("template.spec.restartPolicy", "OnFailure"),
      refuse("template.spec.restartPolicy", "must be Never beside podFailurePolicy"),
    ),
    when(
      is("podReplacementPolicy", "TerminatingOrFailed"),
      refuse("podReplacementPolicy", "must be Failed beside podFailurePolicy"),
    ),
  ),
  when(is("completionMode", "Indexed"), fields({ parallelism: between(0, 100_000) })),
  unless(
    is("completionMode", "Indexed"),
    ...["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"].map(onlyIfIndexed),
  ),
  when(has("maxFailedIndexes"), required("backoffLimitPerIndex", "beside maxFailedIndexes")),
  when(
    (spec) => Number(fieldOf(spec, "maxFailedIndexes")) > Number(fieldOf(spec, "completions")),
    refuse("maxFailedIndexes", "may not be more than completions"),
  ),
  failureRulesNameContainers,
);

function onlyIfIndexed(field: string): Check {
  return when(has(field), refuse(field, "needs completionMode: Indexed"));
}

const NEEDS_COMPLETIONS = when(is("completionMode", "Indexed"), required("completions", "for an indexed Job"));

/** Without `manualSelector`, a selector may ask only for what the server's own would: the labels that it adds. */
const SELECTS_OWN_PODS = when(
  (spec) =>
    Object.keys(objectAt(spec, "selector", "matchLabels")).some((key) => !/(?:controller-uid|job-name)$/.test(key)),
  unless(is("manualSelector", true), refuse("selector", "needs manualSelector: true")),
);

const CRON_JOB = fields({
  schedule: strictText(checkSchedule),
  timeZone: strictText(checkTimeZone),
  ...named("startingDeadlineSeconds successfulJobsHistoryLimit failedJobsHistoryLimit", NOT_NEGATIVE),
  jobTemplate: fields(
    { spec: all(JOB, NEEDS_COMPLETIONS, forbidden("selector manualSelector", "in a CronJob")) },
    required("spec"),
  ),
});

export const WORKLOADS: Readonly<Record<string, Check>> = {
  Pod: POD,
  PodTemplate: fields({ template: POD }),
  ReplicationController: withSpec(fields({ replicas: NOT_NEGATIVE, template: REPLICATED.template })),
  "ReplicaSet.apps": withSpec(fields(REPLICATED)),
  "Deployment.apps": withSpec(DEPLOYMENT),
  "DaemonSet.apps": withSpec(DAEMON_SET),
  "StatefulSet.apps": withSpec(STATEFUL_SET),
  // Without parallelism, the server sets completions to 1.
  "Job.batch": withSpec(JOB, SELECTS_OWN_PODS, when(has("parallelism"), NEEDS_COMPLETIONS)),
  "CronJob.batch": withSpec(CRON_JOB),
};
