// Signs in to Mission Control: with an API token for the SaaS service, or with a password for a self-managed one.

import { createHash, randomBytes } from "node:crypto";
import { OperationalError } from "../../lib/errors.ts";
import type { Http, HttpReply } from "../../lib/io/http.ts";
import { stringAt, valueAt } from "../../lib/json.ts";

export interface Session {
  /** These headers authenticate a request. */
  headers: Record<string, string>;
  /** The headers are valid for this long. */
  seconds: number;
}

export type SignIn = (http: Http, signal: AbortSignal) => Promise<Session>;

export interface SaasAccount {
  cloud: URL;
  apiToken(): string;
  project: string | undefined;
}

export interface SelfManagedAccount {
  issuer: URL;
  username: string;
  password(): string;
}

/** This is called with every token that we receive, so that the token can be redacted from messages. */
type OnSecret = (secret: string) => void;

const PINNIPED_CLIENT = { client_id: "pinniped-cli", redirect_uri: "http://127.0.0.1/callback" };
/** An error message tells the user to check these settings. */
const SAAS_SETTINGS = "VMW_CLOUD_API_TOKEN";
const SELF_MANAGED_SETTINGS = "TMC_SM_USERNAME and TMC_SM_PASSWORD";
const DEFAULT_SESSION_SECONDS = 60;

/** Exchanges a VMware Cloud API token for an access token. */
export function saasSignIn({ cloud, apiToken, project }: SaasAccount, onSecret: OnSecret): SignIn {
  return async (http, signal) => {
    const url = new URL("/csp/gateway/am/api/auth/api-tokens/authorize", cloud);
    const body = new URLSearchParams({ refresh_token: apiToken() });
    const reply = await http({ method: "POST", url, body }, signal);
    const session = sessionFrom(reply, url, SAAS_SETTINGS, onSecret);
    if (project) session.headers["x-project-id"] = project;
    return session;
  };
}

/**
 * Uses OAuth's authorization code flow with PKCE. No browser is needed, because Pinniped takes the password in a
 * header and answers with the redirect at once.
 */
export function selfManagedSignIn({ issuer, username, password }: SelfManagedAccount, onSecret: OnSecret): SignIn {
  return async (http, signal) => {
    const state = randomBytes(16).toString("hex");
    const verifier = randomBytes(32).toString("base64url");
    const authorizeUrl = buildAuthorizeUrl(issuer, state, verifier);
    const headers = { "pinniped-username": username, "pinniped-password": password() };
    const redirect = await http({ url: authorizeUrl, headers }, signal);
    const code = authorizationCodeFrom(redirect, issuer, state);

    const tokenUrl = new URL("token", authorizeUrl);
    const body = new URLSearchParams({
      ...PINNIPED_CLIENT,
      grant_type: "authorization_code",
      code,
      code_verifier: verifier,
    });
    const reply = await http({ method: "POST", url: tokenUrl, body }, signal);
    const session = sessionFrom(reply, tokenUrl, SELF_MANAGED_SETTINGS, onSecret);
    session.headers["grpc-metadata-x-user-id"] = stringAt(reply.body, "id_token") ?? "";
    session.headers["grpc-metadata-x-refresh-token"] = stringAt(reply.body, "refresh_token") ?? "";
    return session;
  };
}

function buildAuthorizeUrl(issuer: URL, state: string, verifier: string): URL {
  const query = new URLSearchParams({
    ...PINNIPED_CLIENT,
    response_type: "code",
    scope: "openid offline_access username groups",
    state,
    code_challenge: createHash("sha256").update(verifier).digest("base64url"),
    code_challenge_method: "S256",
  });
  const url = new URL("/provider/pinniped/oauth2/authorize", issuer);
  url.search = String(query);
  return url;
}

function authorizationCodeFrom(redirect: HttpReply, issuer: URL, state: string): string {
  const [callback, query] = (redirect.headers.location ?? "").split("?");
  const parameters = new URLSearchParams(query);
  if (callback !== PINNIPED_CLIENT.redirect_uri || parameters.get("state") !== state) {
    throw new OperationalError(
      `${issuer.origin} did not answer our sign-in as Pinniped does (HTTP ${redirect.status}). Check OIDC_ISSUER.`,
    );
  }
  const code = parameters.get("code");
  if (!code) {
    const reason = parameters.get("error_description") ?? parameters.get("error");
    throw new OperationalError(`${issuer.origin} refused our credentials: ${reason}. Check ${SELF_MANAGED_SETTINGS}.`);
  }
  return code;
}

function sessionFrom({ status, body }: HttpReply, { origin }: URL, settings: string, onSecret: OnSecret): Session {
  for (const field of ["access_token", "id_token", "refresh_token"]) {
    onSecret(stringAt(body, field) ?? "");
  }
  if (status >= 500 || status === 429) throw new OperationalError(`Cannot sign in: ${origin} answered HTTP ${status}.`);
  const token = stringAt(body, "access_token");
  if (status !== 200 || !token) {
    throw new OperationalError(`${origin} refused our credentials (HTTP ${status}). Check ${settings}.`);
  }
  const seconds = Number(valueAt(body, "expires_in") ?? DEFAULT_SESSION_SECONDS);
  return { headers: { authorization: `Bearer ${token}` }, seconds };
}
