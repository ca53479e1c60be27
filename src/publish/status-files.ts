// Parses the statuses on the status branch. It loads no page writer, which `plan` would wait for.

import { compareText, remember } from "../lib/collections.ts";
import { OperationalError } from "../lib/errors.ts";
import { isObject, parseJson } from "../lib/json.ts";
import { STATUS_FORMAT, type TargetStatus } from "../model/status.ts";
import type { FileContent, PiecedText } from "../source/file-content.ts";
import type { StatusFiles } from "../source/status-branch.ts";

const REQUIRED_LISTS = ["units", "drift", "held", "failed", "waiting", "pending", "findings"];

/** What each file holds that we have read or written, for as long as the branch has it. Undefined if it is damaged. */
const statusesByFile = new WeakMap<PiecedText, TargetStatus | undefined>();

/** Notes that a file was written from this status, so that it is never parsed. */
export function holding(status: TargetStatus, file: PiecedText): PiecedText {
  statusesByFile.set(file, status);
  return file;
}

/** Returns the statuses by target name, in order of name. A damaged file is skipped, so that it is written again. */
export function parseStatuses(files: StatusFiles): Map<string, TargetStatus> {
  const statuses = [...files].map(([path, file]) => statusIn(path, file)).filter((status) => status !== undefined);
  statuses.sort((a, b) => compareText(a.target, b.target));
  return new Map(statuses.map((status) => [status.target, status]));
}

function statusIn(path: string, file: FileContent): TargetStatus | undefined {
  const parse = () => parseStatus(path, String(file));
  return typeof file === "string" ? parse() : remember(statusesByFile, file, parse);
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
