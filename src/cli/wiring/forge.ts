// Connects to the forge and to the notification URL, with the credentials that the environment gives.

import type { Notifier } from "../../controller/status-notifier.ts";
import { OperationalError } from "../../lib/errors.ts";
import type { Json } from "../../lib/json.ts";
import type { Forge } from "../../publish/forge.ts";
import { openForge } from "../../publish/forge.ts";
import type { ForgeAccess } from "../../publish/forge-api.ts";
import { appTokens } from "../../publish/github-app.ts";
import { notifications } from "../../publish/notifications.ts";
import { commitStatuses } from "../../publish/notifiers.ts";
import { deliver } from "../../publish/receiver.ts";
import { rolloutOutcomes } from "../../publish/rollout-outcomes.ts";
import type { ForgeKind, Site } from "../../report/links.ts";
import { FORGES, fileUrl, siteOf } from "../../report/links.ts";
import type { Context } from "../context.ts";
import type { ReconcileFlags } from "../flags.ts";
import { gitNetwork } from "./git-network.ts";
import { httpOn, networkIn } from "./network.ts";
import { secretSetting } from "./secrets.ts";

export interface ForgeFlags {
  repo: string;
  forge?: ForgeKind;
  forgeUrl?: string;
  forgeApiUrl?: string | undefined;
  gitCaFile?: string;
}

function accessTo(site: Site, flags: ForgeFlags, context: Context): Omit<ForgeAccess, "token"> {
  return { ...site, api: flags.forgeApiUrl, http: httpOn(gitNetwork(site.web, flags, context).network) };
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
  const tokens = appTokens({ id, installation: installation || undefined, privateKey }, accessTo(site, flags, context));
  return async (signal) => {
    const token = await tokens(signal);
    context.redactor.learn(token);
    return token;
  };
}

export function wireForge(flags: ForgeFlags, context: Context): { forge: Forge; site: Site } {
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
  return { site, forge: openForge({ ...accessTo(site, flags, context), kind: site.kind, token }) };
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
  const http = httpOn(networkIn(context.env));
  return (body, signal) => deliver(http, secretSetting("FLEETWRIGHT_NOTIFY_URL", context) ?? "", body, signal);
}
