import { createHash, randomBytes } from "node:crypto";
import { OperationalError } from "../../lib/errors.ts";
import type { Http, HttpReply } from "../../lib/io/http.ts";
import { stringAt, valueAt } from "../../lib/json.ts";

/** The headers that prove who we are, and for how long they will. */
export interface Session {
  headers: Record<string, string>;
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

/** Told every token, so that none can appear in a message. */
type OnSecret = (secret: string) => void;

const CLIENT = { client_id: "pinniped-cli", redirect_uri: "http://127.0.0.1/callback" };

export function saasSignIn({ cloud, apiToken, project }: SaasAccount, onSecret: OnSecret): SignIn {
  return async (http, signal) => {
    const url = new URL("/csp/gateway/am/api/auth/api-tokens/authorize", cloud);
    const reply = await http({ method: "POST", url, body: new URLSearchParams({ refresh_token: apiToken() }) }, signal);
    const { headers, seconds } = sessionFrom(reply, url, "VMW_CLOUD_API_TOKEN", onSecret);
    return { headers: { ...headers, ...(project && { "x-project-id": project }) }, seconds };
  };
}

/** OAuth's code flow with PKCE. Pinniped takes the password in a header, and answers with the redirect at once. */
export function selfManagedSignIn({ issuer, username, password }: SelfManagedAccount, onSecret: OnSecret): SignIn {
  const settings = "TMC_SM_USERNAME and TMC_SM_PASSWORD";
  return async (http, signal) => {
    const [state, verifier] = [randomBytes(16).toString("hex"), randomBytes(32).toString("base64url")];
    const authorize = new URL("/provider/pinniped/oauth2/authorize", issuer);
    authorize.search = String(
      new URLSearchParams({
        ...CLIENT,
        response_type: "code",
        scope: "openid offline_access username groups",
        state,
        code_challenge: createHash("sha256").update(verifier).digest("base64url"),
        code_challenge_method: "S256",
      }),
    );
    const redirect = await http(
      { url: authorize, headers: { "pinniped-username": username, "pinniped-password": password() } },
      signal,
    );
    const [callback, query] = (redirect.headers.location ?? "").split("?");
    const answer = new URLSearchParams(query);
    if (callback !== CLIENT.redirect_uri || answer.get("state") !== state)
      throw new OperationalError(
        `${issuer.origin} did not answer our sign-in as Pinniped does (HTTP ${redirect.status}). Check OIDC_ISSUER.`,
      );
    const code = answer.get("code");
    if (!code)
      throw new OperationalError(
        `${issuer.origin} refused our credentials: ${answer.get("error_description") ?? answer.get("error")}. Check ${settings}.`,
      );

    const url = new URL("token", authorize);
    const body = new URLSearchParams({ ...CLIENT, grant_type: "authorization_code", code, code_verifier: verifier });
    const reply = await http({ method: "POST", url, body }, signal);
    const { headers, seconds } = sessionFrom(reply, url, settings, onSecret);
    const [id = "", refresh = ""] = ["id_token", "refresh_token"].map((field) => stringAt(reply.body, field));
    return {
      headers: { ...headers, "grpc-metadata-x-user-id": id, "grpc-metadata-x-refresh-token": refresh },
      seconds,
    };
  };
}

function sessionFrom({ status, body }: HttpReply, { origin }: URL, settings: string, onSecret: OnSecret): Session {
  for (const field of ["access_token", "id_token", "refresh_token"]) onSecret(stringAt(body, field) ?? "");
  if (status >= 500 || status === 429) throw new OperationalError(`Cannot sign in: ${origin} answered HTTP ${status}.`);
  const token = status === 200 && stringAt(body, "access_token");
  if (!token) throw new OperationalError(`${origin} refused our credentials (HTTP ${status}). Check ${settings}.`);
  return { headers: { authorization: `Bearer ${token}` }, seconds: Number(valueAt(body, "expires_in") ?? 60) };
}
