// Connects to the config repository, and puts together the parts that `sync` and `run` share.

import { join } from "node:path";
import type { FollowOptions } from "../../controller/commits.ts";
import { followCommits } from "../../controller/commits.ts";
import type { Loader } from "../../desired/load.ts";
import { sha256 } from "../../lib/digest.ts";
import type { Log } from "../../lib/log.ts";
import { GUARDS } from "../../plan/guards/index.ts";
import type { Dependencies } from "../../reconcile/context.ts";
import { openClone } from "../../source/clone.ts";
import { openCommitStore } from "../../source/commit-store.ts";
import { openConfigBranch } from "../../source/config-branch.ts";
import { rewrittenUrl, storedLogin } from "../../source/git-settings.ts";
import { openRemote, type Remote } from "../../source/remote.ts";
import { distrustOf, parseTrustedKeys } from "../../source/signatures.ts";
import { signCommit } from "../../source/signing.ts";
import type { HttpAccess } from "../../source/smart-http.ts";
import type { Committer, StatusBranch } from "../../source/status-branch.ts";
import { openStatusBranch } from "../../source/status-branch.ts";
import type { Context } from "../context.ts";
import { defaultCacheDir } from "../context.ts";
import type { ReconcileFlags, RepoFlags } from "../flags.ts";
import type { Hooks } from "./backends.ts";
import { targetSetFor } from "./backends.ts";
import { gitTokens, siteFrom, wireNotifiers } from "./forge.ts";
import { gitNetwork, sshOptions } from "./git-network.ts";
import { decryptorFor, loaderFor } from "./loader.ts";
import { httpOn } from "./network.ts";
import { readSetting } from "./secrets.ts";

export function remoteOf(flags: RepoFlags, context: Context): Remote {
  const remote = openRemote(rewrittenUrl(flags.repo), {
    http: (url) => httpAccess(url, flags, context),
    ssh: () => sshOptions(flags, context),
  });
  for (const secret of remote.secrets) context.redactor.learn(secret);
  return remote;
}

function httpAccess(url: URL, flags: RepoFlags, context: Context): HttpAccess {
  const { env, redactor } = context;
  const { network, ...settings } = gitNetwork(url, flags, context);
  return {
    http: httpOn(network),
    ...settings,
    token: gitTokens(flags, context),
    username: env.FLEETWRIGHT_GIT_USERNAME || undefined,
    async storedLogin(address, username, signal) {
      const login = await storedLogin(address, { username, env }, signal);
      redactor.learn(login?.password ?? "");
      return login;
    },
  };
}

/** Each branch has its own clone, so that a push that hangs cannot delay a fetch. */
function branchesOf(remote: Remote, cache: string, flags: RepoFlags & { path?: string }, committer?: Committer) {
  const { branch, statusBranch, path = "" } = flags;
  const statusClone = openClone(remote, join(cache, "status.git"), { shallow: true });
  return {
    configBranch: openConfigBranch(openCommitStore(remote, join(cache, "config.git")), { branch, path, statusBranch }),
    statusBranch: openStatusBranch(statusClone, statusBranch, committer),
  };
}

export function wireReconciler(flags: ReconcileFlags, context: Context, log: Log, hooks?: Hooks) {
  const { clock, redactor } = context;
  const { path } = flags;
  const remote = remoteOf(flags, context);
  const { configBranch, statusBranch } = branchesOf(
    remote,
    cacheFolderFor(remote, flags, context),
    flags,
    committerOf(flags),
  );
  const loader = loaderFor(context, {
    decrypt: decryptorFor(flags, context),
    follow: flags.follow,
    branch: flags.branch,
  });
  const commits = followCommits(loader, configBranch, { path, clock, distrust: signatureCheckFor(flags) });
  const dependencies: Dependencies = {
    loader,
    loadCommit: commits.load,
    earlierCommits: commits.earlier,
    guards: GUARDS,
    redactor,
    clock,
    log,
    path,
    adopt: flags.adopt ?? false,
    reportOnly: flags.reportOnly ?? false,
  };
  return {
    remote,
    dependencies,
    commits,
    targets: targetSetFor(flags, context, hooks),
    statusBranch: hooks ? withWriteHook(statusBranch, hooks) : statusBranch,
    site: siteFrom(flags),
    notifiers: wireNotifiers(flags, context),
  };
}

/** The newest commit of the config branch, for a command that applies nothing. */
export async function loadTip(loader: Loader, flags: RepoFlags & Pick<ReconcileFlags, "path">, context: Context) {
  const remote = remoteOf(flags, context);
  const { configBranch } = branchesOf(
    remote,
    join(cacheFolderFor(remote, { ...flags, target: [] }, context), "asking"),
    flags,
  );
  return (await followCommits(loader, configBranch, { path: flags.path, clock: context.clock }).latest(context.signal))
    .desired;
}

function cacheFolderFor(remote: Remote, flags: ReconcileFlags, context: Context): string {
  // Installations that run side by side differ in one of these, and must not share a clone.
  const identity = [remote.address, flags.branch, flags.statusBranch, flags.path, flags.target];
  return join(flags.cacheDir || defaultCacheDir(context), sha256(JSON.stringify(identity)).slice(0, 16));
}

function committerOf({ statusAuthor: author, statusSigningKey: keyFile }: ReconcileFlags): Committer {
  if (!keyFile) return { author };
  return { author, sign: (payload) => signCommit(payload, keyFile, readSetting("--status-signing-key", keyFile)) };
}

/** Reports a key that cannot sign before anything is applied. */
export async function checkSigningKey(flags: ReconcileFlags): Promise<void> {
  await committerOf(flags).sign?.("a trial");
}

/** The file of keys is read for each commit, so that a key can be added without a restart. */
function signatureCheckFor({ trustedKeys }: ReconcileFlags): FollowOptions["distrust"] {
  if (!trustedKeys) return undefined;
  const readKeys = () => parseTrustedKeys(readSetting("--trusted-keys", trustedKeys));
  // Reading it now reports a file without keys at the start.
  readKeys();
  return (commit) => distrustOf(commit, readKeys());
}

/** A replica that has lost the Lease must not write the status branch either. */
function withWriteHook(branch: StatusBranch, { beforeWrite }: Hooks): StatusBranch {
  return {
    read: branch.read,
    update: (change, signal) =>
      branch.update((files) => {
        beforeWrite();
        return change(files);
      }, signal),
  };
}
