// Checks which proxy the environment chooses for a URL.

import { expect, test } from "vitest";
import { proxyFor } from "../../src/lib/proxies.ts";

test.each([
  ["example.com", "https://git.example.com", true],
  [".example.com", "https://git.example.com", true],
  ["*.example.com", "https://git.example.com", true],
  ["EXAMPLE.com.", "https://example.com", true],
  ["example.com", "https://badexample.com", false],
  ["example.com:443", "https://example.com", true],
  ["example.com:8443", "https://example.com", false],
  ["a.test 10.0.0.0/8", "https://10.1.2.3", true],
  ["10.0.0.0/8", "https://example.com", false],
  ["2.3", "https://10.1.2.3", false],
  ["fd00::/8", "https://[fd00::1]", true],
  ["fd00:0::1", "https://[fd00::1]:6443", true],
  ["[fd00::1]:6443", "https://[fd00::1]:6443", true],
  [",", "https://example.com", false],
])("with NO_PROXY=%s, %s is reached directly: %s", (NO_PROXY, url, isDirect) => {
  expect(proxyFor(new URL(url), { HTTPS_PROXY: "proxy:3128", NO_PROXY })?.href).toBe(
    isDirect ? undefined : "http://proxy:3128/",
  );
});

test("the variable in lower case wins, and ALL_PROXY comes last", () => {
  const hostFor = (url) => proxyFor(new URL(url), { https_proxy: "a", HTTPS_PROXY: "b", ALL_PROXY: "c" }).host;
  expect(["https://example.com", "http://example.com"].map(hostFor)).toEqual(["a", "c"]);
});
