import { join } from "node:path";
import { followCommits } from "../../controller/commits.ts";
import { sha256 } from "../../lib/digest.ts";
import type { Dependencies } from "../../reconcile/reconciler.ts";
import { openClone } from "../../source/clone.ts";
import { openConfigBranch } from "../../source/config-branch.ts";
import { openRemote, type Remote } from "../../source/remote.ts";
import { distrustOf, parseTrustedKeys } from "../../source/signatures.ts";
import type { StatusBranch } from "../../source/status-branch.ts";
import { openStatusBranch } from "../../source/status-branch.ts";
import type { Context } from "../context.ts";
import { defaultCacheDir } from "../context.ts";
import type { ReconcileFlags, RepoFlags } from "../flags.ts";
import type { Hooks } from "./backends.ts";
import { targetOpener } from "./backends.ts";
import { gitTokens, networkOf, siteFrom, wireAnnouncers } from "./forge.ts";
import { decryptorFor, loaderFor } from "./loader.ts";
import { readSetting } from "./secrets.ts";

export function remoteOf(flags: RepoFlags, context: Context): Remote {
  const { env, redactor } = context;
  const remote = openRemote(flags.repo, {
    token: gitTokens(flags, context),
    ssh: { keyFile: flags.sshKeyFile, knownHosts: flags.sshKnownHosts },
    username: env.FLEETWRIGHT_GIT_USERNAME || undefined,
    ...networkOf(flags),
  });
  for (const secret of remote.secrets) redactor.learn(secret);
  return remote;
}

/** The branches have a clone each, so that a push that hangs cannot hold up a fetch. */
export function branchesOf(
  remote: Remote,
  cache: string,
  { branch, statusBranch, path = "" }: RepoFlags & { path?: string },
) {
  return {
    configBranch: openConfigBranch(openClone(remote, join(cache, "config.git"), { shallow: false }), {
      branch,
      path,
      statusBranch,
    }),
    statusBranch: openStatusBranch(openClone(remote, join(cache, "status.git"), { shallow: true }), statusBranch),
  };
}

/** The parts that `sync` and `run` share. */
export async function wireReconciler(flags: ReconcileFlags, context: Context, hooks?: Hooks) {
  const remote = remoteOf(flags, context);
  const cacheRoot = flags.cacheDir || defaultCacheDir(context);
  // Installations that run side by side differ in one of these, and must not share a clone.
  const identity = [remote.address, flags.branch, flags.statusBranch, flags.path, flags.target];
  const cache = join(cacheRoot, sha256(JSON.stringify(identity)).slice(0, 16));
  const { configBranch, statusBranch } = branchesOf(remote, cache, flags);
  const loader = loaderFor(context, { decrypt: decryptorFor(flags, context) });
  const { trustedKeys } = flags;
  const keys = trustedKeys ? () => parseTrustedKeys(readSetting("--trusted-keys", trustedKeys)) : undefined;
  // A file without keys is found out at the start.
  keys?.();
  const commits = followCommits(loader, configBranch, {
    path: flags.path,
    distrust: keys && ((commit) => distrustOf(commit, keys())),
  });
  const setup: Dependencies = {
    loader,
    load: commits.load,
    openTarget: await targetOpener(flags, context, hooks),
    redactor: context.redactor,
    path: flags.path,
    only: flags.target,
    adopt: flags.adopt ?? false,
    reportOnly: flags.reportOnly ?? false,
    now: () => new Date(),
  };
  const fenced: StatusBranch = {
    read: statusBranch.read,
    update: (change, signal) =>
      statusBranch.update((files) => {
        hooks?.beforeWrite();
        return change(files);
      }, signal),
  };
  return {
    remote,
    setup,
    commits,
    statusBranch: fenced,
    site: siteFrom(flags),
    announcers: wireAnnouncers(flags, context),
  };
}
