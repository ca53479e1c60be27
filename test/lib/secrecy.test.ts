// Checks which values are taken for secrets, and that ordinary values stay in view.

import { expect, test } from "vitest";
import { withoutSecrets } from "../../src/lib/kube/secrecy.ts";
import { maskSecretsInText } from "../../src/lib/secret-names.ts";
import { impactOf } from "../../src/model/machines.ts";
import { fieldChanges } from "../../src/plan/field-changes.ts";

const objectWith = (spec) => ({ apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "a" }, spec });

test.each([
  { passwd: "canary" },
  { tlsBootstrapToken: "canary" },
  { certificateKey: "canary" },
  { "client-key-data": "canary" },
  { env: [{ name: "DB_PASSWORD", value: "canary" }] },
  { env: [{ name: "AWS_SECRET_ACCESS_KEY", value: "canary" }] },
  { variables: [{ name: "registryToken", value: { nested: "canary" } }] },
  { jsonPatches: [{ op: "add", path: "/spec/users/0/passwd", value: "canary" }] },
  { args: ["--token", "canary"] },
  { args: ["--api-key=canary"] },
  { proxy: "http://ops:canary@proxy.example.com" },
  { password: "a", canary: null },
  { "password:canary": null },
])("%j is masked", (spec) => {
  expect(JSON.stringify(withoutSecrets(objectWith(spec)))).not.toContain("canary");
});

test.each([
  { secretName: "db", secret: "db", key: "password", tokenTTL: "1h" },
  { automountServiceAccountToken: false },
  { passwdFrom: { secret: { name: "db", key: "passwd" } } },
  { properties: { password: { type: "string" } } },
  { env: [{ name: "TOKEN", value: "$(OTHER)" }] },
  { args: ["--token-file=/run/token", "--use-token", "--verbose"] },
  { content: "password: {{ .password }}\nurl: https://example.com:8443/a@b\n" },
])("%j is shown", (spec) => {
  expect(withoutSecrets(objectWith(spec))).toEqual(objectWith(spec));
});

test.each([
  ["user: a\npassword: two words\nport: 1", "user: a\npassword: (hidden)\nport: 1"],
  ['{"token":"a b","port":1}', '{"token":(hidden),"port":1}'],
  ["token: |\n  a\n  b\nport: 1", "token: (hidden)\nport: 1"],
  ["export API_KEY='a b' && run", "export API_KEY=(hidden) && run"],
  ["-----BEGIN EC PRIVATE KEY-----\na\n-----END EC PRIVATE KEY-----\nb", "-----BEGIN EC PRIVATE KEY-----(hidden)\nb"],
])("the text %j is shown as %j", (text, shown) => expect(maskSecretsInText(text)).toBe(shown));

test("renaming a variable does not reveal its value", () => {
  const [desired, live] = [
    { name: "A", value: "new" },
    { name: "A_TOKEN", value: "old" },
  ].map(objectWith);
  expect(fieldChanges(desired, live, { secret: [], hidesAll: false })).toContainEqual({
    path: "/spec/value",
    desired: "(hidden)",
    live: "(hidden)",
  });
});

test("the reason for a rollout names a secret variable, and not its values", () => {
  const pool = (value) => [{ name: "pool", count: 1, builtFrom: { "variable rootPassword (may replace)": value } }];
  expect(impactOf(pool("a"), pool("b"))[0].reasons).toEqual(["variable rootPassword changed (may replace)"]);
});

test.each([
  ["<user>ops</user><password>hunter22</password>", "<user>ops</user><password>(hidden)</password>"],
  ["token:\n  hunter22\nmode: a", "token:\n  (hidden)\nmode: a"],
  ["token:\n  secretRef: other", "token:\n  secretRef: other"],
])("a value after its name in %j is masked, and a reference is not", (text, shown) => {
  expect(maskSecretsInText(text)).toBe(shown);
});
