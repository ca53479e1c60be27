// Answers the web page's requests for data. Each view is made once for each state of the fleet.

import type { Clock } from "../lib/clock.ts";
import { memoized } from "../lib/collections.ts";
import { messageOf } from "../lib/errors.ts";
import type { TargetStatus } from "../model/status.ts";
import type { RecentHistory } from "../publish/recent-history.ts";
import type { Site } from "../report/links.ts";
import type { Redactor } from "../report/redact.ts";
import { printable } from "../report/terminal.ts";
import { decisionsView } from "../views/decisions.ts";
import { fleetView } from "../views/fleet.ts";
import { hardwareView } from "../views/hardware.ts";
import { historyView } from "../views/history.ts";
import type { Fleet } from "../views/links.ts";
import { type Freshness, type Overview, overviewOf } from "../views/overview.ts";
import { rolloutsView } from "../views/rollouts.ts";
import { unitView } from "../views/unit.ts";

export interface Answer {
  status: number;
  type: string;
  body: string;
}

/** Undefined if there is no such path. It never rejects. */
export type PageData = (path: string, query: URLSearchParams) => Promise<Answer | undefined>;

export interface PageSource {
  /** While no status changes, `statuses` is the very same list. */
  reports(): Promise<Freshness & { statuses: readonly TargetStatus[] }>;
  history(): Promise<RecentHistory>;
  site: Site | undefined;
  isSimulated: boolean;
}

const NO_SUCH_UNIT = "The fleet reports nothing of that name. It may have been deleted or renamed: the history tells.";

export function createPageData(
  source: PageSource,
  { clock, redactor }: { clock: Clock; redactor: Redactor },
): PageData {
  const fleetOf = memoized((statuses: readonly TargetStatus[]): Fleet => ({ statuses, site: source.site }));
  const once = (viewOf: (fleet: Fleet) => unknown) => memoized((fleet: Fleet) => json(200, viewOf(fleet)));
  const wholeViews = new Map([
    ["/api/fleet", once(fleetView)],
    ["/api/rollouts", once(rolloutsView)],
    ["/api/hardware", once(hardwareView)],
    ["/api/decisions", once(decisionsView)],
  ]);

  async function answerTo(path: string, query: URLSearchParams): Promise<Answer | undefined> {
    if (!path.startsWith("/api/")) return undefined;
    const { statuses, ...freshness } = await source.reports();
    const fleet = fleetOf(statuses);
    const given = (name: string) => query.get(name) ?? "";
    switch (path) {
      case "/api/overview": {
        const { warnings, ...rest } = overviewOf(fleet, freshness, clock.now());
        const overview: Overview = {
          ...rest,
          warnings: warnings.map(redactor.redact),
          isSimulated: source.isSimulated,
        };
        return json(200, overview);
      }
      case "/api/unit": {
        const view = unitView(fleet, given("target"), given("id"));
        return view ? json(200, view) : json(404, { error: NO_SUCH_UNIT });
      }
      case "/api/history": {
        const asked = {
          target: given("target"),
          id: given("id"),
          onlyDrift: given("only") === "drift",
          search: given("q"),
        };
        return json(200, historyView(fleet, await source.history(), asked));
      }
      default:
        return wholeViews.get(path)?.(fleet);
    }
  }

  return (path, query) =>
    answerTo(path, query).catch((error) => json(503, { error: redactor.redact(messageOf(error)) }));
}

/** A browser obeys the characters that reorder or hide text, with which one name could pass for another. */
function json(status: number, value: unknown): Answer {
  const body = JSON.stringify(value, (_key, each) => (typeof each === "string" ? printable(each) : each));
  return { status, type: "application/json", body };
}
