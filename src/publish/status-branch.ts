import { isDeepStrictEqual } from "node:util";
import { compareText } from "../lib/collections.ts";
import { OperationalError } from "../lib/errors.ts";
import { isObject, parseJson } from "../lib/json.ts";
import type { TargetConfig } from "../model/fleet.ts";
import { STATUS_FORMAT, type TargetStatus } from "../model/status.ts";
import { commitMessage } from "../report/commit-message.ts";
import type { Site } from "../report/links.ts";
import { fleetFiles, targetPage } from "../report/status-pages.ts";
import type { StatusBranch, StatusCommit, StatusFiles } from "../source/status-branch.ts";

const LISTS = ["units", "drift", "held", "failed", "waiting", "pending", "findings"];

/** By target. A file that someone has garbled is passed over, and so gets written anew. */
export function parseStatuses(files: StatusFiles): Map<string, TargetStatus> {
  const statuses = [...files].flatMap(([path, text]) => parseStatus(path, text) ?? []);
  return new Map(statuses.sort((a, b) => compareText(a.target, b.target)).map((status) => [status.target, status]));
}

function parseStatus(path: string, text: string): TargetStatus | undefined {
  const value = parseJson(text);
  if (!isObject(value)) return undefined;
  if (Number(value.formatVersion) > STATUS_FORMAT)
    throw new OperationalError(`${path} was written by a newer fleetwright. Upgrade this one.`);
  const isWhole = path === `targets/${value.target}/status.json` && LISTS.every((list) => Array.isArray(value[list]));
  return isWhole ? (value as unknown as TargetStatus) : undefined;
}

export interface Publication {
  statuses: readonly TargetStatus[];
  /** Targets of the same folder that these settings lack are marked as retired. Undefined if the settings are broken. */
  declared: readonly TargetConfig[] | undefined;
  site?: Site | undefined;
}

/** Commits only if the meaning has changed, and touches only the folders of the given targets. */
export function publish(branch: StatusBranch, publication: Publication, signal: AbortSignal): Promise<void> {
  return branch.update((files) => commitFor(parseStatuses(files), publication), signal);
}

function commitFor(
  published: ReadonlyMap<string, TargetStatus>,
  { statuses, declared, site }: Publication,
): StatusCommit | undefined {
  const isGone = ({ target, path }: TargetStatus) =>
    declared && path === statuses[0]?.path && !declared.some(({ name }) => name === target);
  const changed = [...statuses, ...[...published.values()].filter(isGone).map(retired)].filter(
    (status) => !isDeepStrictEqual(status, published.get(status.target)),
  );
  if (changed.length === 0) return undefined;
  const all = new Map([...published, ...changed.map((status) => [status.target, status] as const)]);
  const files = fleetFiles([...all.values()]);
  for (const status of changed) {
    files.set(`targets/${status.target}/README.md`, targetPage(status, site));
    files.set(`targets/${status.target}/status.json`, `${JSON.stringify(status, undefined, 2)}\n`);
  }
  return { files, message: commitMessage(changed.map((status) => ({ status, before: published.get(status.target) }))) };
}

function retired(status: TargetStatus): TargetStatus {
  const message =
    "No longer a target in fleetwright.yaml. Nothing was deleted, and nothing is watched. You may delete this folder.";
  return { ...status, state: "suspended", message, retired: true };
}
