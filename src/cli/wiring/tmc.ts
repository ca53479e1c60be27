import { getProxyForUrl } from "proxy-from-env";
import type { TmcAccess } from "../../backends/tmc/client.ts";
import { saasSignIn, selfManagedSignIn } from "../../backends/tmc/sign-in.ts";
import { OperationalError } from "../../lib/errors.ts";
import type { Http, HttpReply } from "../../lib/io/http.ts";
import { createHttp } from "../../lib/io/http.ts";
import type { RequestHooks } from "../../model/backend.ts";
import type { Context } from "../context.ts";
import { readSetting, secretSetting } from "./secrets.ts";

const DEFAULT_CLOUD = "console.tanzu.broadcom.com";

/** The variables have the names that Mission Control's Terraform provider gives them. */
export function tmcAccess(context: Context, hooks: RequestHooks | undefined): TmcAccess {
  const { env, redactor } = context;
  const secret = (name: string) => () => secretSetting(name, context) ?? missing(name);
  const endpoint = hostIn("TMC_ENDPOINT", env.TMC_ENDPOINT);
  const signIn = env.OIDC_ISSUER
    ? selfManagedSignIn(
        {
          issuer: hostIn("OIDC_ISSUER", env.OIDC_ISSUER),
          username: env.TMC_SM_USERNAME || missing("TMC_SM_USERNAME"),
          password: secret("TMC_SM_PASSWORD"),
        },
        redactor.learn,
      )
    : saasSignIn(
        {
          cloud: hostIn("VMW_CLOUD_ENDPOINT", env.VMW_CLOUD_ENDPOINT || DEFAULT_CLOUD),
          apiToken: secret("VMW_CLOUD_API_TOKEN"),
          project: env.PROJECT_ID,
        },
        redactor.learn,
      );
  const ca = env.CA_FILE ? readSetting("CA_FILE", env.CA_FILE) : undefined;
  const send = createHttp({ ca, proxyFor: getProxyForUrl });
  const http: Http = async (request, signal) => {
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
  return { endpoint, signIn, http };
}

function missing(name: string): never {
  throw new OperationalError(`A target with backend tmc needs ${name} in the environment.`);
}

function hostIn(name: string, value: string | undefined): URL {
  const address = `https://${(value?.trim() || missing(name)).replace(/^https:\/\//i, "")}`;
  if (address.lastIndexOf("://") > "https".length || !URL.canParse(address))
    throw new OperationalError(`${name} must be a host name, or an https URL.`);
  return new URL(address);
}
