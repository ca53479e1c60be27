// Which kubeconfigs from a Secret are used, and which addresses. Nothing here opens a connection.

import { expect, test } from "vitest";
import { whyHostNotAllowed } from "../../src/backends/kubernetes/allowed-networks.ts";
import { readSecretKubeconfig } from "../../src/backends/kubernetes/secret-kubeconfig.ts";
import { kubeconfigText } from "../support/sets.ts";

const CLUSTER = { server: "https://10.1.0.1:6443" };

test.each([
  [{}, { exec: { command: "sh" } }, "a program"],
  [{}, { "auth-provider": { name: "gcp" } }, "a program"],
  [{}, { tokenFile: "/token" }, "a file"],
  [{}, { "client-key": "/key" }, "a file"],
  [{ "certificate-authority": "/ca" }, {}, "a file"],
  [{ "proxy-url": "http://10.1.0.2" }, {}, "a proxy"],
  [{ server: "file:///etc" }, {}, "not valid"],
])("%j with %j is refused", (cluster, user, cause) => {
  expect(readSecretKubeconfig(kubeconfigText({ ...CLUSTER, ...cluster }, user))).toContain(cause);
});

test("a broken one is not quoted", () => {
  expect(readSecretKubeconfig("token: [hunter2")).toBe("is not valid: it has no current context with a server");
});

test.each([
  ["10.1.0.1", ["10.1.0.0/16"], undefined],
  ["[::ffff:10.1.0.1]", ["10.1.0.0/16"], undefined],
  ["10.2.0.1", ["10.1.0.0/16"], "outside --allow-network"],
  ["api.example.com", [], "without --allow-network"],
  ["169.254.7.7", ["0.0.0.0/0"], "link-local"],
  ["[::ffff:169.254.7.7]", ["::/0", "0.0.0.0/0"], "link-local"],
  ["[fe80::1]", ["::/0"], "link-local"],
  ["0.0.0.0", ["0.0.0.0/0"], "no address"],
])("the host %s within %j: %s", (host, networks, cause) => {
  expect(whyHostNotAllowed(new URL(`https://${host}`), networks)).toEqual(cause && expect.stringContaining(cause));
});
