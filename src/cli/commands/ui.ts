// `fleetwright ui`: serves the web page from the status branch, until it is stopped.

import type { Address } from "../../server/listen.ts";
import { type Context, EXIT, type ExitCode, untilStopped } from "../context.ts";
import type { StatusSourceFlags } from "../flags.ts";
import type { ForgeFlags } from "../wiring/forge.ts";
import { startPage } from "../wiring/page.ts";
import { withStatusReader } from "../wiring/status-reader.ts";

export interface UiFlags extends StatusSourceFlags, Pick<ForgeFlags, "forge" | "forgeUrl"> {
  listen: Address;
  allowHost?: string[];
  interval: number;
}

export function ui(flags: UiFlags, context: Context): Promise<ExitCode> {
  return withStatusReader(flags, context, async (reader) => {
    // A wrong address or token is better told here than on the page.
    await reader.poll();
    const page = await startPage(
      {
        address: flags.listen,
        flags: { listen: "--listen", allowHost: "--allow-host" },
        allowedHosts: flags.allowHost ?? [],
        reader,
        forge: flags,
        intervalMs: flags.interval,
      },
      context,
    );
    context.print([`The page is at ${page.url}`, "Press Ctrl-C to stop."]);
    await untilStopped(context);
    page.close();
    return EXIT.fine;
  });
}
