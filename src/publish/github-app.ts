// Gets installation tokens for a GitHub App, and renews them before they expire.

import { sign } from "node:crypto";
import { ApiError, OperationalError, orApiError } from "../lib/errors.ts";
import { type Json, numberAt, stringAt } from "../lib/json.ts";
import { callForge, type ForgeAccess, repositoryPath } from "./forge-api.ts";

export interface GitHubApp {
  id: string;
  /** The id of the app's installation. If it is undefined, we look it up from the repository. */
  installation: string | undefined;
  privateKey(): string;
}

interface CachedToken {
  token: Promise<string>;
  /** This is undefined while the token is being fetched. */
  renewAt: number | undefined;
}

/** A token is replaced this long before it expires. */
const RENEWAL_MARGIN_MS = 5 * 60_000;
/** This is the longest lifetime that GitHub allows. */
const JWT_LIFETIME_SECONDS = 600;
/** A JWT is dated this far in the past, because GitHub's clock may be behind ours. */
const CLOCK_SKEW_SECONDS = 60;

/** Returns a function that supplies a valid token. Callers that ask at the same time share one request. */
export function appTokens(app: GitHubApp, forge: Omit<ForgeAccess, "token">): (signal: AbortSignal) => Promise<string> {
  const access: ForgeAccess = { ...forge, kind: "github", token: async () => createJwt(app) };
  let cached: CachedToken | undefined;

  async function callAsApp(method: "GET" | "POST", path: string, signal: AbortSignal): Promise<Json> {
    const reply = await orApiError(callForge(access, { method, path }, signal));
    if (!(reply instanceof ApiError)) return reply.body;
    throw new OperationalError(
      `GitHub gave the app no token. Check its id and key, and that it is installed on the repository. ${reply.message}`,
    );
  }

  async function lookUpInstallation(signal: AbortSignal): Promise<number | undefined> {
    const body = await callAsApp("GET", `${repositoryPath(access)}/installation`, signal);
    return numberAt(body, "id");
  }

  async function requestToken(signal: AbortSignal): Promise<Json> {
    const installation = app.installation ?? (await lookUpInstallation(signal));
    return callAsApp("POST", `/app/installations/${installation}/access_tokens`, signal);
  }

  return (signal) => {
    if (cached && (cached.renewAt === undefined || Date.now() < cached.renewAt)) return cached.token;
    const token: Promise<string> = requestToken(signal).then(
      (body) => {
        const expiresAt = Date.parse(stringAt(body, "expires_at") ?? "");
        cached = { token, renewAt: expiresAt - RENEWAL_MARGIN_MS };
        return stringAt(body, "token") ?? "";
      },
      (error) => {
        cached = undefined;
        throw error;
      },
    );
    cached = { token, renewAt: undefined };
    return token;
  };
}

/** Returns the JSON Web Token (JWT) with which the app proves its identity to GitHub. */
function createJwt({ id, privateKey }: GitHubApp): string {
  const issuedAt = Math.floor(Date.now() / 1000) - CLOCK_SKEW_SECONDS;
  const header = encodeJwtPart({ alg: "RS256", typ: "JWT" });
  const claims = encodeJwtPart({ iss: id, iat: issuedAt, exp: issuedAt + JWT_LIFETIME_SECONDS });
  const unsigned = `${header}.${claims}`;
  const key = privateKey();
  try {
    const signature = sign("sha256", Buffer.from(unsigned), key).toString("base64url");
    return `${unsigned}.${signature}`;
  } catch (cause) {
    throw new OperationalError("FLEETWRIGHT_GITHUB_APP_KEY is not a private key in PEM.", { cause });
  }
}

function encodeJwtPart(part: Json): string {
  return Buffer.from(JSON.stringify(part)).toString("base64url");
}
