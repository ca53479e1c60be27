// The changes and the drift of the whole fleet.

import { Choice, Filters, Search } from "../parts/filters.tsx";
import { Timeline } from "../parts/timeline.tsx";
import type { Route } from "../route.ts";

export function HistoryScreen({ params }: Pick<Route, "params">) {
  const { q = "", only = "" } = params;
  return (
    <>
      <h1>History</h1>
      <Filters>
        <Search params={params} hint="Cluster, target, author or commit" />
        <Choice params={params} name="only" label="Show" options={["drift"]} none="everything" />
      </Filters>
      <Timeline query={{ q, only }} />
    </>
  );
}
