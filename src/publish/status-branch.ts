// Commits the statuses that have changed to the status branch.

import { isDeepStrictEqual } from "node:util";
import { memoized } from "../lib/collections.ts";
import type { TargetConfig } from "../model/fleet.ts";
import type { Heartbeats } from "../model/heartbeat.ts";
import type { Drift, Obstacle, TargetStatus } from "../model/status.ts";
import { commitMessage } from "../report/commit-message.ts";
import type { Site } from "../report/links.ts";
import { fleetFiles } from "../report/status-pages.ts";
import { targetPage } from "../report/target-page.ts";
import type { FileContent } from "../source/file-content.ts";
import { HEARTBEAT_FILE, type StatusBranch, type StatusCommit, type StatusFiles } from "../source/status-branch.ts";
import { type Beat, heartbeatFile, isBeatDue, parseHeartbeats, withBeat } from "./heartbeat.ts";
import { holding, parseStatuses } from "./status-files.ts";
import { prepareJson, statusJson } from "./status-json.ts";

export interface Publication {
  statuses: readonly TargetStatus[];
  /**
   * A published target of the same config folder is marked as retired if these settings do not have it.
   * If this is undefined, for example because the settings are invalid, no target is retired.
   */
  declared: readonly TargetConfig[] | undefined;
  site?: Site | undefined;
  /** Only the daemon has one. Each of its commits then records the time. */
  beat?: Beat | undefined;
}

const HEARTBEAT_MESSAGE = "heartbeat: the daemon is running, and nothing has changed\n";
const RETIRED_CLUSTER_MESSAGE =
  "Git no longer has this cluster, or has nothing for it. Nothing in it was deleted, and nothing is watched. You may delete its folder on the status branch.";
const RETIRED_MESSAGE =
  "No longer a target in fleetwright.yaml. Nothing was deleted, and nothing is watched. You may delete its folder on the status branch.";

/**
 * Commits only if a status has changed, or the heartbeat is due. It rewrites the front page and the folders of the
 * changed targets. Returns the heartbeats that the branch has afterwards.
 */
export async function publish(
  branch: StatusBranch,
  publication: Publication,
  signal: AbortSignal,
): Promise<Heartbeats> {
  for (const status of publication.statuses) await prepareJson(status);
  let heartbeats: Heartbeats = {};
  await branch.update((files) => {
    const earlierBeats = parseHeartbeats(files);
    const commit = commitFor(files, earlierBeats, publication);
    heartbeats = commit?.heartbeats ?? earlierBeats;
    return commit;
  }, signal);
  return heartbeats;
}

function commitFor(
  current: StatusFiles,
  earlierBeats: Heartbeats,
  publication: Publication,
): (StatusCommit & { heartbeats: Heartbeats }) | undefined {
  const { statuses, beat } = publication;
  const published = parseStatuses(current);
  const retired = removedTargets(published, publication).map(asRetired);
  const candidates = [...statuses, ...retired];
  const changed = candidates.filter((status) => !isPublished(status, published.get(status.target)));
  const targets = statuses.map(({ target }) => target);
  if (changed.length === 0 && !(beat && isBeatDue(earlierBeats, targets, beat))) return undefined;

  const all = new Map(published);
  for (const status of changed) all.set(status.target, status);
  const active = [...all.values()].filter((status) => !status.retired).map(({ target }) => target);
  const heartbeats = beat ? withBeat(earlierBeats, { targets, active }, beat) : earlierBeats;
  const files = new Map<string, FileContent>(fleetFiles([...all.values()], { site: publication.site, heartbeats }));
  if (beat) files.set(HEARTBEAT_FILE, heartbeatFile(heartbeats));
  for (const status of changed) {
    files.set(`targets/${status.target}/README.md`, targetPage(status, publication.site));
    files.set(`targets/${status.target}/status.json`, holding(status, statusJson(status)));
  }
  const changes = changed.map((status) => ({ status, before: published.get(status.target) }));
  return { files, heartbeats, message: changes.length > 0 ? commitMessage(changes) : HEARTBEAT_MESSAGE };
}

function isPublished(status: TargetStatus, published: TargetStatus | undefined): boolean {
  return published !== undefined && (status === published || comparedWith(published)(status));
}

/** A status that was parsed shares nothing with ours, so comparing them takes long. It is done once. */
const comparedWith = memoized((published: TargetStatus) =>
  memoized((status: TargetStatus) => saysTheSame(status, published)),
);

function saysTheSame(status: TargetStatus, published: TargetStatus): boolean {
  const isFromOlderRelease = published.committedAt === undefined;
  if (!isFromOlderRelease) return isDeepStrictEqual(status, published);
  return isDeepStrictEqual(withoutLaterDetails(status), withoutLaterDetails(published));
}

/** An older release did not write these. They come with the next real news, so that they alone cause no commit. */
function withoutLaterDetails({
  identities,
  author,
  committedAt,
  appliedFrom,
  spentApprovals,
  units,
  pools,
  ...status
}: TargetStatus) {
  const withoutUnit = (entries: readonly (Obstacle | Drift)[]) => entries.map(({ unit, ...entry }) => entry);
  return {
    ...status,
    units: units.map(({ since, readyWith, appliedFrom, source, ...unit }) => unit),
    pools: pools?.map(({ racks, outOfService, ...pool }) => pool),
    drift: withoutUnit(status.drift),
    held: withoutUnit(status.held),
    failed: withoutUnit(status.failed),
    waiting: withoutUnit(status.waiting),
  };
}

/** Returns the published targets that the fleet no longer has. Targets of other config folders are ignored. */
function removedTargets(
  published: ReadonlyMap<string, TargetStatus>,
  { statuses, declared }: Publication,
): TargetStatus[] {
  if (!declared) return [];
  const ourPath = statuses[0]?.path;
  const names = new Set(declared.map(({ name }) => name));
  // A commit with errors does not tell which clusters a target has.
  const unclear = new Set(statuses.filter(({ state }) => state === "invalid").map(({ target }) => target));
  return [...published.values()].filter(
    ({ target, path, parent = "" }) => path === ourPath && !names.has(target) && !unclear.has(parent),
  );
}

function asRetired(status: TargetStatus): TargetStatus {
  return {
    ...status,
    state: "suspended",
    message: status.parent ? RETIRED_CLUSTER_MESSAGE : RETIRED_MESSAGE,
    retired: true,
  };
}
