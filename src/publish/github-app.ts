import { sign } from "node:crypto";
import { OperationalError } from "../lib/errors.ts";
import type { Http } from "../lib/io/http.ts";
import type { Json } from "../lib/json.ts";
import { numberAt, stringAt } from "../lib/json.ts";
import type { Site } from "../report/links.ts";
import { apiRoot, repositoryName } from "./forge.ts";

/** A token is replaced this long before it expires. */
const MARGIN_MS = 5 * 60_000;

export interface GitHubApp {
  id: string;
  /** Looked up if undefined. */
  installation: string | undefined;
  privateKey(): string;
}

/** Installation tokens of a GitHub App. */
export function appTokens(
  { id, installation, privateKey }: GitHubApp,
  site: Site,
  http: Http,
): (signal: AbortSignal) => Promise<string> {
  let current: { token: Promise<string>; until: number } | undefined;

  function jwt(): string {
    // GitHub allows ten minutes, and its clock may be behind ours.
    const now = Math.floor(Date.now() / 1000);
    const claims = [
      { alg: "RS256", typ: "JWT" },
      { iss: id, iat: now - 60, exp: now + 540 },
    ]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    const key = privateKey();
    try {
      return `${claims}.${sign("sha256", Buffer.from(claims), key).toString("base64url")}`;
    } catch (cause) {
      throw new OperationalError("FLEETWRIGHT_GITHUB_APP_KEY is not a private key in PEM.", { cause });
    }
  }

  async function ask(method: "GET" | "POST", path: string, signal: AbortSignal): Promise<Json> {
    const { status, body } = await http(
      {
        method,
        url: new URL(apiRoot({ ...site, kind: "github" }) + path),
        headers: { authorization: `Bearer ${jwt()}` },
      },
      signal,
    );
    if (status < 300) return body;
    throw new OperationalError(
      `GitHub gave the app no token (HTTP ${status}). Check its id and key, and that it is installed on the repository.`,
    );
  }

  async function obtain(signal: AbortSignal): Promise<Json> {
    const where =
      installation ?? numberAt(await ask("GET", `/repos/${repositoryName(site)}/installation`, signal), "id");
    return ask("POST", `/app/installations/${where}/access_tokens`, signal);
  }

  return (signal) => {
    if (current && Date.now() < current.until) return current.token;
    const token: Promise<string> = obtain(signal).then(
      (body) => {
        current = { token, until: Date.parse(stringAt(body, "expires_at") ?? "") - MARGIN_MS };
        return stringAt(body, "token") ?? "";
      },
      (error) => {
        current = undefined;
        throw error;
      },
    );
    current = { token, until: Number.POSITIVE_INFINITY };
    return token;
  };
}
