// Gives the connections to the git server and its forge the settings that git itself would use.

import { OperationalError } from "../../lib/errors.ts";
import type { Network } from "../../lib/io/connections.ts";
import { proxyFor } from "../../lib/proxies.ts";
import { configuredSshCommand, httpSettings } from "../../source/git-settings.ts";
import type { SshOptions } from "../../source/ssh.ts";
import type { Context } from "../context.ts";
import type { RepoFlags } from "../flags.ts";
import { networkIn, readCaFile } from "./network.ts";
import { readSetting } from "./secrets.ts";

/** A flag wins over git's variables, and those win over git's configuration. */
export function gitNetwork(url: URL, { gitCaFile }: Pick<RepoFlags, "gitCaFile">, { env, redactor }: Context) {
  const settings = httpSettings(url);
  if (settings.has("http.pinnedpubkey")) {
    throw new OperationalError(
      "git's http.pinnedPubkey is not supported. Unset it, and give the server's certificate as --git-ca-file.",
    );
  }
  const setting = (variable: string, key: string) => env[variable] || settings.get(key);
  const authorities = [setting("GIT_SSL_CAINFO", "http.sslcainfo"), setting("GIT_SSL_CAPATH", "http.sslcapath")];
  const certFile = setting("GIT_SSL_CERT", "http.sslcert");
  const keyFile = setting("GIT_SSL_KEY", "http.sslkey") ?? certFile;
  const proxy = settings.get("http.proxy");
  const network: Network = {
    ...networkIn(env, authorities),
    ca: readCaFile("--git-ca-file", gitCaFile),
    cert: certFile && readSetting("git's client certificate", certFile),
    key: certFile && keyFile && readSetting("git's client key", keyFile),
    proxyFor: (to) => proxyFor(to, env, proxy === undefined ? undefined : { name: "http.proxy", value: proxy }),
  };

  const [, name, value = ""] = /^([\w-]+):\s*(.*)/.exec(settings.get("http.extraheader") ?? "") ?? [];
  redactor.learn(value.split(" ").at(-1) ?? "");
  return {
    network,
    extraHeaders: name ? { [name.toLowerCase()]: Buffer.from(value).toString("latin1") } : {},
    refusesRedirects: /^(?:false|no|off|0)$/i.test(settings.get("http.followredirects") ?? ""),
  };
}

/** With one of our own flags, git's command is not used: it could name another key, or accept any host. */
export function sshOptions({ sshKeyFile, sshKnownHosts }: RepoFlags, { env }: Context): SshOptions {
  const command = sshKeyFile || sshKnownHosts ? undefined : env.GIT_SSH_COMMAND || configuredSshCommand();
  return { keyFile: sshKeyFile, knownHosts: sshKnownHosts, command };
}
