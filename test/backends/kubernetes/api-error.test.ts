// What is made of an API server's refusal, and of its discovery.

import { expect, test } from "vitest";
import { apiErrorFrom, isInvalidObject } from "../../../src/backends/kubernetes/api-error.ts";
import { discover, findExactResource } from "../../../src/backends/kubernetes/discovery.ts";

test.each([
  [500, "etcdserver: request is too large"],
  [500, "rpc error: code = ResourceExhausted desc = trying to send message larger than max (2500000 vs. 2097152)"],
  [413, "Request entity too large: limit is 3145728"],
])("%i %s is not retried", (status, message) => {
  expect(isInvalidObject({ message })).toBe(true);
  expect(apiErrorFrom(status, { message })).toMatchObject({
    status: 413,
    message: expect.stringContaining("Split it"),
  });
});

test.each([
  ['admission webhook "vault.example.com" denied the request: hunter22 is weak', 'by webhook "vault.example.com"'],
  ['Internal error occurred: failed calling webhook "vault.example.com": hunter22', 'by webhook "vault.example.com"'],
  [
    "ValidatingAdmissionPolicy 'strong' with binding 'all' denied request: hunter22",
    "by ValidatingAdmissionPolicy 'strong'",
  ],
])("the summary of %j names who refused, and no value", (message, by) => {
  const { summary, isAdmission } = apiErrorFrom(400, { message });
  expect([summary, isAdmission]).toEqual([`refused (HTTP 400) ${by}`, true]);
});

test("of two resources of one kind, the one that stores it is used", async () => {
  const resource = (name, verbs) => ({
    resource: name,
    scope: "Namespaced",
    verbs,
    responseKind: { kind: "Template" },
  });
  const resources = [
    resource("processedtemplates", ["create"]),
    resource("templates", ["create", "get", "list", "patch"]),
  ];
  const group = { metadata: { name: "template.openshift.io" }, versions: [{ version: "v1", resources }] };
  const discovery = await discover({ call: async ({ path }) => ({ items: path === "/apis" ? [group] : [] }) });
  expect(findExactResource(discovery, { apiVersion: "template.openshift.io/v1", kind: "Template" }).plural).toBe(
    "templates",
  );
});

test("a live object that no longer fits its CRD comes with both ways out", () => {
  const message = "failed to create typed live object (a/b; example.com/v1, Kind=Thing): .spec.size: expected numeric";
  expect(apiErrorFrom(500, { message }).message).toMatch(/\.spec\.size.*kubectl edit.*old type/);
});
