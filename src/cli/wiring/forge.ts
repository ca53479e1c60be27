// Connects to the forge and to the notification URL, with the credentials that the environment gives.

import { getProxyForUrl } from "proxy-from-env";
import type { Notifier } from "../../controller/status-notifier.ts";
import { OperationalError } from "../../lib/errors.ts";
import type { Network } from "../../lib/io/http.ts";
import { createHttp } from "../../lib/io/http.ts";
import type { Json } from "../../lib/json.ts";
import type { Forge } from "../../publish/forge.ts";
import { openForge } from "../../publish/forge.ts";
import { appTokens } from "../../publish/github-app.ts";
import { notifications } from "../../publish/notifications.ts";
import { commitStatuses } from "../../publish/notifiers.ts";
import { rolloutOutcomes } from "../../publish/rollout-outcomes.ts";
import type { ForgeKind, Site } from "../../report/links.ts";
import { FORGES, fileUrl, siteOf } from "../../report/links.ts";
import type { Context } from "../context.ts";
import type { ReconcileFlags } from "../flags.ts";
import { readSetting, secretSetting } from "./secrets.ts";

export interface ForgeFlags {
  repo: string;
  forge?: ForgeKind;
  forgeUrl?: string;
  gitCaFile?: string;
}

export function networkOf({ gitCaFile }: Pick<ForgeFlags, "gitCaFile">): Network {
  return { ca: gitCaFile && readSetting("--git-ca-file", gitCaFile), proxyFor: getProxyForUrl };
}

export function siteFrom({ repo, forge, forgeUrl }: ForgeFlags): Site | undefined {
  return siteOf(forgeUrl ?? repo, forge);
}

/** The token for git: a GitHub App's if one is set up, or else FLEETWRIGHT_GIT_TOKEN. */
export function gitTokens(flags: ForgeFlags, context: Context): (signal: AbortSignal) => Promise<string | undefined> {
  const { FLEETWRIGHT_GITHUB_APP_ID: id, FLEETWRIGHT_GITHUB_APP_INSTALLATION_ID: installation } = context.env;
  const site = siteFrom(flags);
  if (!id || !site) return async () => secretSetting("FLEETWRIGHT_GIT_TOKEN", context);
  const privateKey = () => secretSetting("FLEETWRIGHT_GITHUB_APP_KEY", context) ?? "";
  const tokens = appTokens(
    { id, installation: installation || undefined, privateKey },
    site,
    createHttp(networkOf(flags)),
  );
  return async (signal) => {
    const token = await tokens(signal);
    context.redactor.learn(token);
    return token;
  };
}

export function wireForge(flags: ForgeFlags, context: Context, api?: string): { forge: Forge; site: Site } {
  const site = siteFrom(flags);
  if (!site) throw new OperationalError("The repository is on no forge. Give its page as --forge-url.");
  if (!site.kind)
    throw new OperationalError(`It is not clear which forge ${site.web.host} is. Give --forge ${FORGES.join("|")}.`);
  const fallback = gitTokens(flags, context);
  async function token(signal: AbortSignal): Promise<string> {
    const given = secretSetting("FLEETWRIGHT_FORGE_TOKEN", context) ?? (await fallback(signal));
    if (!given)
      throw new OperationalError("Set FLEETWRIGHT_FORGE_TOKEN to a token that may write comments and commit statuses.");
    return given;
  }
  return { site, forge: openForge({ ...site, kind: site.kind, api, token, http: createHttp(networkOf(flags)) }) };
}

export function wireNotifiers(flags: ReconcileFlags, context: Context): Notifier[] {
  const notifiers: Notifier[] = [];
  if (flags.commitStatus) {
    const access = wireForge(flags, context);
    notifiers.push(
      { activity: "commit-status", announce: commitStatuses(access, flags.statusBranch) },
      { activity: "rollout-comment", announce: rolloutOutcomes(access, flags.statusBranch) },
    );
  }
  if (secretSetting("FLEETWRIGHT_NOTIFY_URL", context)) {
    const site = siteFrom(flags);
    const pageOf = (target: string) => site && fileUrl(site, flags.statusBranch, `targets/${target}/README.md`);
    notifiers.push({ activity: "notification", announce: notifications(posterFor(context), pageOf) });
  }
  return notifiers;
}

function posterFor(context: Context): (body: Json, signal: AbortSignal) => Promise<void> {
  const http = createHttp({ ca: undefined, proxyFor: getProxyForUrl });
  return async (body, signal) => {
    // The URL is the credential, so no message repeats it.
    const url = secretSetting("FLEETWRIGHT_NOTIFY_URL", context) ?? "";
    if (!/^https?:/.test(url) || !URL.canParse(url)) {
      throw new OperationalError("FLEETWRIGHT_NOTIFY_URL is not an http(s) URL.");
    }
    const { status } = await http({ method: "POST", url: new URL(url), body }, signal);
    if (status >= 300) {
      throw new OperationalError(`The notification was refused (HTTP ${status}). Check FLEETWRIGHT_NOTIFY_URL.`);
    }
  };
}
