// Checks how a GitHub App's installation token is obtained and renewed.

import { createVerify, generateKeyPairSync } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { appTokens } from "../../src/publish/github-app.ts";
import { siteOf } from "../../src/report/links.ts";

test("a GitHub App's token is asked for with a signed JWT, and replaced before it expires", async () => {
  const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  let issued = 0;
  async function github({ url, credentials }) {
    const [head, claims, signature] = credentials.authorization.slice("Bearer ".length).split(".");
    const isValid =
      createVerify("sha256").update(`${head}.${claims}`).verify(publicKey, signature, "base64url") &&
      JSON.parse(Buffer.from(claims, "base64url")).iss === "7";
    const replies = {
      "https://api.github.com/repos/ops/fleet/installation": () => ({ id: 9 }),
      "https://api.github.com/app/installations/9/access_tokens": () => ({
        token: `token-${++issued}`,
        expires_at: new Date(Date.now() + 3_600_000).toISOString(),
      }),
    };
    return { status: isValid ? 201 : 401, headers: {}, body: replies[url]() };
  }
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const tokenOf = (id) =>
    appTokens(
      { id, privateKey: () => privateKey.export({ type: "pkcs1", format: "pem" }) },
      { ...siteOf("https://github.com/ops/fleet.git"), http: github },
    );
  const [token, seen] = [tokenOf("7"), []];
  for (const minutes of [0, 50, 6]) {
    vi.advanceTimersByTime(minutes * 60_000);
    seen.push(await token());
  }
  expect(seen).toEqual(["token-1", "token-1", "token-2"]);
  await expect(tokenOf("8")()).rejects.toThrow("HTTP 401");
});
