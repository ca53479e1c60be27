// Connects the web page to the status branch and, in the daemon, to its statuses.

import { isIP } from "node:net";
import { join } from "node:path";
import { compareText } from "../../lib/collections.ts";
import { OperationalError } from "../../lib/errors.ts";
import type { TargetStatus } from "../../model/status.ts";
import { createRecentHistory } from "../../publish/recent-history.ts";
import type { Address } from "../../server/listen.ts";
import { type PageOptions, servePage } from "../../server/page.ts";
import { createPageData, type PageSource } from "../../server/page-data.ts";
import { refreshing } from "../../server/refreshing.ts";
import type { Context } from "../context.ts";
import { type ForgeFlags, siteFrom } from "./forge.ts";
import type { StatusReader } from "./status-reader.ts";

export interface PageWiring extends Pick<PageOptions, "address" | "flags" | "allowedHosts"> {
  reader: StatusReader;
  forge: Omit<ForgeFlags, "repo">;
  /** How often a remote repository is asked, while someone looks at the page. */
  intervalMs: number;
  daemon?: {
    /** Empty on a replica that does not lead. */
    statuses(): readonly TargetStatus[];
    /** Other installations run some of the targets. */
    isShard: boolean;
    isSimulated: boolean;
  };
}

const LOCAL_INTERVAL_MS = 1000;
const NO_REPORTS = { statuses: [], heartbeats: {}, damaged: [] };

/** Resolves with the page's address once it is served. */
export async function startPage(wiring: PageWiring, context: Context): Promise<{ url: string; close(): void }> {
  const { address, flags, allowedHosts } = wiring;
  const data = createPageData(sourceOf(wiring, context), context);
  const server = await servePage({
    address,
    flags,
    allowedHosts,
    assets: join(context.packageRoot, "dist", "ui"),
    data,
  });
  if (!isLoopback(address)) {
    context.complain(
      "The web page has no login, and other machines can reach it. Put a proxy with a login in front of it.",
    );
  }
  const host = isIP(address.host) === 6 ? `[${address.host}]` : address.host || "localhost";
  return { url: `http://${host}:${server.port}/`, close: server.close };
}

function isLoopback({ host }: Address): boolean {
  return host === "localhost" || host === "::1" || (isIP(host) === 4 && host.startsWith("127."));
}

function sourceOf({ reader, forge, intervalMs, daemon }: PageWiring, { clock }: Context): PageSource {
  const everyMs = reader.isLocal ? LOCAL_INTERVAL_MS : intervalMs;
  const branch = refreshing(reader.poll, everyMs, clock);
  const recentHistory = createRecentHistory(reader.parse);
  const history = refreshing(async () => recentHistory(await reader.revisions()), everyMs, clock);
  let last: readonly TargetStatus[] = [];

  /** Of two statuses of one target, the later counts. While none changes, it returns the same list, which views cache by. */
  function steadyList(...statuses: readonly TargetStatus[]): readonly TargetStatus[] {
    const latest = new Map(statuses.map((status) => [status.target, status]));
    const list = [...latest.values()].sort((a, b) => compareText(a.target, b.target));
    if (list.length !== last.length || list.some((status, index) => status !== last[index])) last = list;
    return last;
  }

  return {
    site: siteFrom({ ...forge, repo: reader.repo }),
    isSimulated: daemon?.isSimulated ?? false,
    async reports() {
      const live = daemon?.statuses() ?? [];
      const isLive = live.length > 0;
      if (isLive && !daemon?.isShard) return { ...NO_REPORTS, statuses: steadyList(...live), isLive };
      const { value: published = NO_REPORTS, outage } = await branch();
      return { ...published, statuses: steadyList(...published.statuses, ...live), isLive, outage };
    },
    async history() {
      const { value, outage } = await history();
      if (outage || !value) throw new OperationalError(`The history cannot be read. ${outage?.cause}`);
      return value;
    },
  };
}
