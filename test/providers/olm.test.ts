// Checks the operator provider without a cluster.

import { describe, expect, test } from "vitest";
import { ruleFault } from "../../src/providers/olm/access.ts";
import { csvHealth, health } from "../../src/providers/olm/health.ts";
import { olm } from "../../src/providers/olm/index.ts";
import { normalize } from "../../src/providers/olm/normalize.ts";
import { deploymentStatus } from "../../src/providers/olm/strategy-health.ts";
import { planOffline } from "../../src/reconcile/offline-plan.ts";
import { check, loader } from "../support/check.ts";
import { edited, testCases } from "../support/editing.ts";
import { custom, deployment, namespace } from "../support/objects.ts";
import { OLM, operatorFiles, operatorGroup, STRATEGY, UPGRADE } from "../support/olm.ts";

const FILES = operatorFiles();
const POD = `${STRATEGY}/deployments/0/spec/template`;
const RULE = `${STRATEGY}/permissions/0/rules/0`;
const annotation = (key, value) => ({ "csv/metadata/annotations": { [key]: value } });
const second = (edits) => ({ second: edited(FILES, edits)["csv.yaml"] });
const subscription = (spec) => ({
  other: custom(OLM, "Subscription", ["a", "shop"], { name: "a", source: "b", sourceNamespace: "c", ...spec }),
});
const webhook = (fields) => ({
  "csv/webhookdefinitions": [
    {
      type: "ValidatingAdmissionWebhook",
      generateName: "a",
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
      deploymentName: "vault",
      ...fields,
    },
  ],
});

describe("an operator", () => {
  const covered = testCases("olm", FILES, [
    [{}, ""],
    [{ [`${POD}/metadata/stray`]: 1, [`${POD}/metadata/annotations`]: { a: null }, "csv/status": { phase: "" } }, ""],
    [{ [`${POD}/spec/containers/0/args`]: null }, ""],
    [{ [`${POD}/spec/containers/0/imagePolicy`]: "a" }, "schema/unknown-field"],
    [{ "csv/metadata/name": "a".repeat(64) }, "name"],
    [{ "csv/replaces": "vault.v1+b" }, "name"],
    [{ "csv/metadata/namespace": "placeholder" }, "placeholder?"],
    [{ "csv/metadata/namespace": "other", other: namespace("other") }, "no-group?"],
    ...["v1.2.0", "1.2", "01.2.0", "1.2.0-rc1+b"].map((version) => [{ "csv/version": version }, ""]),
    ...["1.2.0.1", "1.2-rc1", ""].map((version) => [{ "csv/version": version }, "version"]),
    [{ "csv/version": undefined }, "version?"],
    ...["1.28", "v1.28.0"].map((version) => [{ "csv/minKubeVersion": version }, "version"]),
    [annotation("olm.skipRange", ">= 0.1.0 <1.0.0-rc.1 || !2.0.0"), ""],
    [annotation("olm.skipRange", "^1.0"), "version?"],
    [annotation("olm.skiprange", ""), "annotation-case"],
    [annotation("alm-examples", '[{"apiVersion": "shop.example.com/v1", "kind": "Vault"}]'), ""],
    [annotation("olm.examples", '[{"apiVersion": "v1", "kind": "Secret"}]'), "examples"],
    [{ "csv/installModes": undefined }, "install-modes"],
    [{ "csv/installModes/1/type": "OwnNamespace" }, "install-modes"],
    [{ "csv/relatedImages": [{ name: "a", image: `example.com:5000/a/b@sha256:${"0".repeat(64)}` }] }, ""],
    [{ "csv/relatedImages": [{ name: "a", image: "example.com/A b" }] }, "related-image"],
    [{ "csv/install/strategy": "helm" }, "strategy"],
    [{ [`${POD}/metadata/labels/app`]: "other" }, "deployment"],
    [{ [`${STRATEGY}/deployments/0/name`]: "Vault" }, "deployment"],
    [{ [`${POD}/spec/containers/0/volumeMounts`]: [{ name: "a", mountPath: "/a" }] }, "deployment"],
    [{ [`${POD}/spec/containers/0/resources/requests/cpu`]: 2 }, "deployment"],
    [{ [`${POD}/spec/serviceAccountName`]: "other" }, "account?"],
    [{ other: deployment("vault", "shop") }, "defined-twice"],
    [{ [`${RULE}/verbs`]: [] }, "permission"],
    [{ [`${RULE}/apiGroups`]: undefined }, "permission"],
    [{ [RULE]: { nonResourceURLs: ["/a"], verbs: ["get"] } }, "permission"],
    [webhook({}), ""],
    [webhook({ deploymentName: "other" }), "webhook"],
    [webhook({ rules: [{ apiGroups: ["admissionregistration.k8s.io"], resources: ["*"] }] }), "webhook"],
    [webhook({ conversionCRDs: ["a"] }), "install-modes"],
    [{ crd: undefined }, "owned-crd"],
    [{ "crd/versions/0/served": false }, "owned-crd"],
    [{ "crd/apiVersion": "apiextensions.k8s.io/v1beta1" }, "schema/unknown-kind"],
    [
      { "csv/customresourcedefinitions/required": [{ name: "as.example.com", version: "v1", kind: "A" }] },
      "required-crd?",
    ],
    [second(UPGRADE), ""],
    [second({ ...UPGRADE, "csv/replaces": undefined }), "defined-twice owner-conflict"],
    [{ ...second({ "csv/metadata/namespace": "other" }), all: operatorGroup("other", {}) }, "owner-conflict"],
    [{ ...second({ "csv/metadata/namespace": "other" }), own: operatorGroup("other") }, ""],
    [{ ...second(UPGRADE), "csv/replaces": "vault.v2" }, "replaces"],
    [{ "csv/replaces": "vault.v1" }, "replaces"],
    [{ other: operatorGroup("shop", {}, "second") }, "two-groups"],
    [{ "group/targetNamespaces": ["other"] }, "group-mode"],
    [{ "group/targetNamespaces": ["", "shop"] }, "group-mode"],
    [{ group: operatorGroup("shop", { selector: { matchLabels: { a: "b" } } }) }, ""],
    [subscription({ source: "" }), "subscription"],
    [subscription({ installPlanApproval: "manual" }), "approval?"],
    [{ other: custom(OLM, "CatalogSource", ["a", "shop"], { sourceType: "grpc" }) }, "catalog"],
    [UPGRADE, "", true],
    [{ ...UPGRADE, "csv/replaces": undefined }, "upgrade?", true],
    [{ ...UPGRADE, "csv/version": "1.0.0-rc1" }, "upgrade?", true],
    [
      { ...UPGRADE, [`${POD}/metadata/labels/a`]: "b", [`${STRATEGY}/deployments/0/spec/selector/matchLabels/a`]: "b" },
      "selector-changed",
      true,
    ],
    [
      { "crd/versions/0/name": "v2", "csv/customresourcedefinitions/owned/0/version": "v2" },
      "kubernetes/crd-stored-version",
      true,
    ],
  ]);

  test("every rule has a case", () => {
    expect(olm.rules.map(({ id }) => id.split("/")[1]).filter((name) => !covered.includes(name))).toEqual([]);
  });
});

test("plan shows the permissions that an upgrade adds, the gravest first", async () => {
  const rules = [
    { apiGroups: ["apps"], resources: ["deployments"], verbs: ["*"] },
    { apiGroups: [""], resources: ["secrets"], verbs: ["get", "list"] },
  ];
  const upgraded = edited(FILES, {
    ...UPGRADE,
    [`${STRATEGY}/clusterPermissions/1`]: { serviceAccountName: "vault", rules },
  });
  const { changes, held } = await planOffline(loader, await check(upgraded), await check(FILES));
  expect(held).toEqual([]);
  expect(changes.flatMap(({ permissions }) => permissions)).toEqual([
    "may now get, list secrets across the cluster",
    "may now do anything to deployments of apps across the cluster",
  ]);
});

test("OLM's rewriting means nothing, but a zero that is a choice does", () => {
  const of = (edits) => normalize(edited(FILES, edits)["csv.yaml"]);
  const container = `${POD}/spec/containers/0`;
  expect(
    of({
      "csv/version": "v1.0",
      "csv/cleanup": { enabled: false },
      [`${container}/resources/limits/cpu`]: "1",
      [`${container}/stdin`]: undefined,
    }),
  ).toEqual(of({}));
  expect(of({ [`${container}/securityContext/allowPrivilegeEscalation`]: false })).not.toEqual(of({}));
  expect(of({ [`${STRATEGY}/deployments/0/spec/replicas`]: 0 })).not.toEqual(of({}));
});

test.each([
  [1, { observedGeneration: 0 }, "Waiting"],
  [1, { conditions: [{ type: "Progressing", reason: "ProgressDeadlineExceeded" }] }, "Timeout"],
  [2, { updatedReplicas: 1, availableReplicas: 1 }, "Waiting"],
  [1, { replicas: 2, updatedReplicas: 1, availableReplicas: 2 }, "Waiting"],
  [1, { replicas: 1, updatedReplicas: 1 }, "Waiting"],
  [1, { replicas: 1, updatedReplicas: 1, availableReplicas: 1 }, undefined],
  [0, {}, undefined],
])("a deployment of %i with %j is %s", (replicas, status, reason) => {
  expect(
    deploymentStatus({ metadata: { generation: 1 }, spec: { replicas }, status: { observedGeneration: 1, ...status } })
      ?.reason,
  ).toBe(reason);
});

describe("a CSV that has failed", () => {
  const failed = { phase: "Failed", reason: "OwnerConflict", message: "taken" };

  test.each([
    ["Failed", failed],
    ["Pending again", { phase: "Pending", conditions: [failed, { phase: "Pending" }] }],
  ])("is degraded by that failure while it is %s", (_, status) => {
    expect(csvHealth({ status })).toEqual({ health: "degraded", message: "OwnerConflict: taken" });
  });

  test("is not judged by that once it has succeeded", () => {
    const status = { phase: "Installing", reason: "InstallSucceeded", conditions: [failed, { phase: "Succeeded" }] };
    expect(csvHealth({ status }).health).toBe("progressing");
  });

  test("is failed if OLM will not try again", () => {
    expect(csvHealth({ status: { ...failed, reason: "InstallComponentFailedNoRetry" } }).health).toBe("failed");
  });
});

test("a pending CSV names the requirement that it lacks", () => {
  const requirementStatus = [{ kind: "ServiceAccount", name: "a", status: "NotPresent" }];
  expect(csvHealth({ status: { phase: "Pending", requirementStatus } }).message).toBe("ServiceAccount a is NotPresent");
});

test.each([
  ["InstallCheckFailed", 'deployment "a" exceeded its progress deadline', "failed", "as a new version with replaces"],
  ["InstallComponentFailed", "spec.selector: Invalid value: {}: field is immutable", "degraded", "Keep the selector"],
])("a CSV that is stuck in %s names the way out", (reason, message, state, advice) => {
  expect(csvHealth({ status: { phase: "Failed", reason, message } })).toEqual({
    health: state,
    message: expect.stringContaining(advice),
  });
});

test.each([
  ["a moment after its edit", 5, 600, "progressing"],
  ["a minute after its edit", 60, 600, "ready"],
  ["again since its edit", 5, 2, "ready"],
])("a CSV that says Succeeded %s", (_, editedAgo, succeededAgo, expected) => {
  const now = new Date("2030-01-01T12:00:00Z");
  const ago = (seconds) => new Date(now.getTime() - seconds * 1000).toISOString();
  const csv = {
    metadata: { generation: 2, managedFields: [{ manager: "fleetwright", time: ago(editedAgo) }] },
    status: { phase: "Succeeded", lastTransitionTime: ago(succeededAgo) },
  };
  const unit = { provider: "olm", subject: { operator: { spec: {} }, isDirect: false } };
  expect(health(csv, unit, undefined, now).health).toBe(expected);
});

test.each([
  ["has no verbs", { resources: ["pods"] }],
  ["mixes nonResourceURLs with resources", { verbs: ["get"], resources: ["pods"], nonResourceURLs: ["/a"] }],
])("a rule is refused if it %s", (fault, rule) => {
  expect(ruleFault(rule)).toBe(fault);
});
