// Does what a report tells its reader to do.

import { parse } from "yaml";

/** The approvals that a status prints, each once, as they would be pasted under `spec.approvals`. */
export function printedApprovals({ status }) {
  const lines = new Set(
    [...status.held, ...status.waiting, ...status.failed].flatMap(({ approval }) => approval ?? []),
  );
  return [...lines].flatMap((line) => parse(line));
}

/** A window that opens in half a year. */
export const CLOSED_WINDOWS = [{ start: `0 2 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`, duration: "1h" }];
