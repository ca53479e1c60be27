// Lists what has happened, the newest first.

import type { HistoryView, LineView } from "../../views/history.ts";
import { usePolled } from "../polling.ts";
import { queryOf, type Route } from "../route.ts";
import { DriftDiff } from "./drift.tsx";
import { FirstFew } from "./lists.tsx";
import { Empty, Loaded } from "./states.tsx";
import { Revision, Source, Time, Unit } from "./text.tsx";

/** The first request makes the server fetch the whole status branch. */
const TIMEOUT_MS = 300_000;
const MOST_MOMENTS = 30;

export function Timeline({ query }: { query: Route["params"] }) {
  const polled = usePolled<HistoryView>(`api/history?${queryOf(query)}`, TIMEOUT_MS);
  return (
    <Loaded polled={polled} what="the history">
      {({ moments, cutAt }) => (
        <>
          {moments.length === 0 && <Empty>The status branch records no such event.</Empty>}
          <FirstFew items={moments} most={MOST_MOMENTS} noun="entries">
            {(shown) => (
              <ol class="timeline">
                {shown.map(({ key, at, target, lines, omitted }) => (
                  <li key={key}>
                    <p class="quiet">
                      <Time at={at} isAbsolute /> · {target}
                    </p>
                    <ul>
                      {lines.map((line) => (
                        <Line key={line.text} line={line} shownId={query.id} />
                      ))}
                      {omitted > 0 && <li class="quiet">and {omitted} more</li>}
                    </ul>
                  </li>
                ))}
              </ol>
            )}
          </FirstFew>
          {cutAt && (
            <p class="quiet">
              For events before <Time at={cutAt} isAbsolute />, run <code>fleetwright history</code>.
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}

function Line({
  line: { text, unit, commit, source, drift },
  shownId,
}: {
  line: LineView;
  shownId: string | undefined;
}) {
  const isLinked = unit !== undefined && unit.id !== shownId;
  const startsWithUnit = isLinked && text.startsWith(unit.label);
  return (
    <li>
      {startsWithUnit && <Unit unit={unit} />}
      {startsWithUnit ? text.slice(unit.label.length) : text}
      <span class="trailing">
        {isLinked && !startsWithUnit && <Unit unit={unit} />}
        {commit?.url && <Revision commit={commit} />}
        {source && <Source source={source} />}
      </span>
      {drift && <DriftDiff drift={drift} />}
    </li>
  );
}
