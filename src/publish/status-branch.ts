// Parses the statuses on the status branch, and commits the ones that have changed.

import { isDeepStrictEqual } from "node:util";
import { compareText } from "../lib/collections.ts";
import { OperationalError } from "../lib/errors.ts";
import { isObject, parseJson } from "../lib/json.ts";
import type { TargetConfig } from "../model/fleet.ts";
import { STATUS_FORMAT, type TargetStatus } from "../model/status.ts";
import { commitMessage } from "../report/commit-message.ts";
import type { Site } from "../report/links.ts";
import { printableJson } from "../report/printable-json.ts";
import { fleetFiles, targetPage } from "../report/status-pages.ts";
import type { StatusBranch, StatusCommit, StatusFiles } from "../source/status-branch.ts";

export interface Publication {
  statuses: readonly TargetStatus[];
  /**
   * A published target of the same config folder is marked as retired if these settings do not have it.
   * If this is undefined, for example because the settings are invalid, no target is retired.
   */
  declared: readonly TargetConfig[] | undefined;
  site?: Site | undefined;
}

const REQUIRED_LISTS = ["units", "drift", "held", "failed", "waiting", "pending", "findings"];
const RETIRED_MESSAGE =
  "No longer a target in fleetwright.yaml. Nothing was deleted, and nothing is watched. You may delete this folder.";

/** Returns the statuses by target name, in order of name. A damaged file is skipped, so that it is written again. */
export function parseStatuses(files: StatusFiles): Map<string, TargetStatus> {
  const statuses = [...files].map(([path, text]) => parseStatus(path, text)).filter((status) => status !== undefined);
  statuses.sort((a, b) => compareText(a.target, b.target));
  return new Map(statuses.map((status) => [status.target, status]));
}

function parseStatus(path: string, text: string): TargetStatus | undefined {
  const value = parseJson(text);
  if (!isObject(value)) return undefined;
  if (Number(value.formatVersion) > STATUS_FORMAT) {
    throw new OperationalError(`${path} was written by a newer fleetwright. Upgrade this one.`);
  }
  if (path !== `targets/${value.target}/status.json`) return undefined;
  if (!REQUIRED_LISTS.every((field) => Array.isArray(value[field]))) return undefined;
  return value as unknown as TargetStatus;
}

/** Commits only if a status has changed. It rewrites the front page and the folders of the changed targets. */
export function publish(branch: StatusBranch, publication: Publication, signal: AbortSignal): Promise<void> {
  return branch.update((files) => commitFor(parseStatuses(files), publication), signal);
}

function commitFor(published: ReadonlyMap<string, TargetStatus>, publication: Publication): StatusCommit | undefined {
  const retired = removedTargets(published, publication).map(asRetired);
  const candidates = [...publication.statuses, ...retired];
  const changed = candidates.filter((status) => !saysTheSame(status, published.get(status.target)));
  if (changed.length === 0) return undefined;

  const all = new Map(published);
  for (const status of changed) all.set(status.target, status);
  const files = fleetFiles([...all.values()]);
  for (const status of changed) {
    files.set(`targets/${status.target}/README.md`, targetPage(status, publication.site));
    files.set(`targets/${status.target}/status.json`, `${printableJson(status, 2)}\n`);
  }
  const changes = changed.map((status) => ({ status, before: published.get(status.target) }));
  return { files, message: commitMessage(changes) };
}

/** An older release listed no identities. They are added with the next real change, so that an upgrade commits nothing. */
function saysTheSame(status: TargetStatus, published: TargetStatus | undefined): boolean {
  const { identities: _, ...withoutIdentities } = status;
  return isDeepStrictEqual(published?.identities ? status : withoutIdentities, published);
}

/** Returns the published targets that the fleet no longer has. Targets of other config folders are ignored. */
function removedTargets(
  published: ReadonlyMap<string, TargetStatus>,
  { statuses, declared }: Publication,
): TargetStatus[] {
  if (!declared) return [];
  const ourPath = statuses[0]?.path;
  const names = new Set(declared.map(({ name }) => name));
  return [...published.values()].filter(({ target, path }) => path === ourPath && !names.has(target));
}

function asRetired(status: TargetStatus): TargetStatus {
  return { ...status, state: "suspended", message: RETIRED_MESSAGE, retired: true };
}
