// Reads the address and the credentials of Tanzu Mission Control from the environment.

import type { TmcAccess } from "../../backends/tmc/client.ts";
import { saasSignIn, selfManagedSignIn } from "../../backends/tmc/sign-in.ts";
import { OperationalError } from "../../lib/errors.ts";
import type { Http, HttpReply } from "../../lib/io/http.ts";
import type { RequestHooks } from "../../model/backend.ts";
import type { Context } from "../context.ts";
import { httpOn, networkIn, readCaFile } from "./network.ts";
import { secretSetting } from "./secrets.ts";

const DEFAULT_CLOUD = "console.tanzu.broadcom.com";

/** The variables have the names that Mission Control's Terraform provider gives them. */
export function tmcAccess(context: Context, hooks: RequestHooks | undefined): TmcAccess {
  const { env } = context;
  const endpoint = hostIn("TMC_ENDPOINT", env.TMC_ENDPOINT);
  const signIn = signInFor(context);
  const network = {
    ...networkIn(env),
    ca: readCaFile("CA_FILE", env.CA_FILE) ?? (env.CA_CERT || undefined),
    cert: secretSetting("CLIENT_AUTH_CERT", context),
    key: secretSetting("CLIENT_AUTH_KEY", context),
  };
  if (Boolean(network.cert) !== Boolean(network.key)) {
    throw new OperationalError("Set both CLIENT_AUTH_CERT_FILE and CLIENT_AUTH_KEY_FILE, or neither.");
  }
  return { endpoint, signIn, http: withHooks(httpOn(network), hooks) };
}

/** A self-managed installation has its own issuer. Without one, it is the hosted service. */
function signInFor(context: Context): TmcAccess["signIn"] {
  const { env, redactor } = context;
  const secret = (name: string) => () => secretSetting(name, context) ?? missing(name);
  if (env.OIDC_ISSUER) {
    const issuer = hostIn("OIDC_ISSUER", env.OIDC_ISSUER);
    const username = env.TMC_SM_USERNAME || missing("TMC_SM_USERNAME");
    return selfManagedSignIn({ issuer, username, password: secret("TMC_SM_PASSWORD") }, redactor.learn);
  }
  const cloud = hostIn("VMW_CLOUD_ENDPOINT", env.VMW_CLOUD_ENDPOINT || DEFAULT_CLOUD);
  return saasSignIn({ cloud, apiToken: secret("VMW_CLOUD_API_TOKEN"), project: env.PROJECT_ID }, redactor.learn);
}

function withHooks(send: Http, hooks: RequestHooks | undefined): Http {
  return async (request, signal) => {
    const { method = "GET" } = request;
    if (method !== "GET") hooks?.beforeWrite();
    let reply: HttpReply | undefined;
    try {
      reply = await send(request, signal);
      return reply;
    } finally {
      hooks?.onRequest(method, reply?.status ?? 0);
    }
  };
}

function missing(name: string): never {
  throw new OperationalError(`A target with backend tmc needs ${name} in the environment.`);
}

function hostIn(name: string, value: string | undefined): URL {
  const written = value?.trim() || missing(name);
  const host = written.replace(/^https:\/\//i, "");
  const hasOtherScheme = host.includes("://");
  if (hasOtherScheme || !URL.canParse(`https://${host}`)) {
    throw new OperationalError(`${name} must be a host name, or an https URL.`);
  }
  return new URL(`https://${host}`);
}
