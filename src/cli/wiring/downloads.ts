// Gives `vendor` its network, its logins, and what the renderers know about charts and kustomizations.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { OperationalError } from "../../lib/errors.ts";
import { isObject, objectAt, parseJson, stringAt } from "../../lib/json.ts";
import { archiveProblem } from "../../renderers/helm/load-chart.ts";
import { filesUsedBy } from "../../renderers/kustomize/files-used.ts";
import { createDownloader, type DownloadRemote } from "../../vendor/download.ts";
import type { Context } from "../context.ts";
import { httpOn, networkIn, readCaFile } from "./network.ts";
import { readSetting } from "./secrets.ts";

export interface DownloadFlags {
  allowHost?: string[];
  credentials?: string;
  caFile?: string;
}

export function downloaderFor({ allowHost, credentials, caFile }: DownloadFlags, context: Context): DownloadRemote {
  const logins = readLogins(credentials, context);
  const access = {
    http: httpOn({ ...networkIn(context.env), ca: readCaFile("--ca-file", caFile) }),
    allowedHosts: allowHost,
    caFile,
    loginFor: (host: string) => logins.get(host),
    signal: context.signal,
  };
  return createDownloader(access, { archiveProblem, filesUsedBy });
}

/** Reads the file that `helm registry login` and `docker login` write. Its credential helpers are not run. */
function readLogins(given: string | undefined, { env }: Context): Map<string, string> {
  const settings = env.XDG_CONFIG_HOME || join(homedir(), ".config");
  const file = given ?? (env.HELM_REGISTRY_CONFIG || join(settings, "helm", "registry", "config.json"));
  if (given === undefined && !existsSync(file)) return new Map();
  const parsed = parseJson(readSetting("--credentials", file) || "{}");
  if (!isObject(parsed)) throw new OperationalError(`${file} is not JSON in the form of Docker's config.json.`);

  const logins = new Map<string, string>();
  for (const [address, entry] of Object.entries(objectAt(parsed, "auths"))) {
    const [host = ""] = address.replace(/^\w+:\/\//, "").split("/");
    const login = stringAt(entry, "auth");
    if (login) logins.set(host.replace(/^index\.(?=docker\.io$)/, ""), login);
  }
  return logins;
}
