// Fleetwright itself, wired as its commands `sync` and `plan` wire it, but inside this process.

import { setMaxListeners } from "node:events";
import { followCommits } from "../../../src/controller/commits.ts";
import { syncOnce } from "../../../src/controller/sync-once.ts";
import { configuredTargets } from "../../../src/controller/target-set.ts";
import { withMetadata } from "../../../src/lib/kube/object.ts";
import { PROVIDERS } from "../../../src/providers/index.ts";
import { publish } from "../../../src/publish/status-branch.ts";
import { parseStatuses } from "../../../src/publish/status-files.ts";
import { planOffline } from "../../../src/reconcile/offline-plan.ts";
import { loaderWith } from "../../support/check.ts";
import { passDependencies } from "../../support/in-memory.ts";
import { createDaemon } from "./daemon.ts";
import { snapshotOf } from "./repository.ts";

const { signal } = new AbortController();
// A wave of writes listens to it all at once.
setMaxListeners(0, signal);

function withLabel(member) {
  const labels = { ...member.object.metadata.labels, "example.com/release": "next" };
  return { ...member, object: withMetadata(member.object, { labels }) };
}

/** Stands in for a later release, which makes other objects from the same commit. */
function inNextRelease(provider) {
  if (provider.name !== "kubernetes") return provider;
  const labelled = (unit) => ({ ...unit, members: unit.members.map(withLabel) });
  return { ...provider, units: (free, context) => provider.units(free, context).map(labelled) };
}

const loaderOf = (providers) => loaderWith({ providers, reuse: true, kustomize: () => undefined });
const LOADERS = { current: loaderOf(PROVIDERS), next: loaderOf(PROVIDERS.map(inNextRelease)) };

/**
 * `release` is `current` or `next`. The first of the `sites` is the kubeconfig's current context.
 * With `daemon`, each sync starts from what the last one has kept in memory.
 */
export function createInstallation({ repository, clock, guards, release, sites, daemon }) {
  const loader = LOADERS[release];
  const commits = followCommits(loader, repository.configBranch, { path: "", clock });
  const reconcilerFor = daemon && createDaemon(daemon.passes, daemon.figures);

  return {
    /** `open` gives the back end of a site. Returns the published status of each site. */
    async sync({ open, adopt }) {
      const head = await commits.latest(signal);
      const targets = configuredTargets(
        (config) => ({ config, connectionKey: config.context, open: async () => open(config.context ?? sites[0]) }),
        [],
      );
      const dependencies = { ...passDependencies(loader, commits), guards, clock, adopt, reportOnly: false };
      const published = parseStatuses(repository.statusFiles);
      const results = await syncOnce(dependencies, { head, targets, published, reconcilerFor, signal });
      const statuses = results.map(({ status }) => status);
      const declared = head.desired.fleet && targets.declared();
      await publish(repository.statusBranch, { statuses, declared }, signal);
      const statusOf = (name) => JSON.parse(repository.statusFiles.get(`targets/${name}/status.json`));
      // If no commit has readable settings, the error is reported on a target named "default".
      const nameAt = (site) => targets.declared().find(({ context }) => context === site)?.name ?? "default";
      return Object.fromEntries(sites.map((site) => [site, statusOf(nameAt(site))]));
    },

    async plan(baseCommit, headCommit) {
      const base = await loader.load(snapshotOf(baseCommit));
      const head = await loader.load(snapshotOf(headCommit), { base });
      return planOffline(loader, head, base, { now: clock.now() });
    },
  };
}
