// The list of all clusters, with its search, filters and grouping.

import { Fragment } from "preact";
import { groupBy } from "../../lib/collections.ts";
import type { UnitRowView } from "../../views/fleet.ts";
import { Badge } from "../parts/badge.tsx";
import { byName, Choice, Filters, matchesSearch, Search } from "../parts/filters.tsx";
import { type Column, FirstFew, Table } from "../parts/lists.tsx";
import { Empty } from "../parts/states.tsx";
import { Unit } from "../parts/text.tsx";
import { hrefOf, type Route } from "../route.ts";

const MOST_ROWS = 100;

export const NAME_COLUMN: Column<UnitRowView> = { heading: "Cluster", cell: (row) => <Unit unit={row} /> };
export const HEALTH_COLUMN: Column<UnitRowView> = { heading: "Health", cell: ({ health }) => <Badge word={health} /> };
export const TARGET_COLUMN: Column<UnitRowView> = { heading: "Target", cell: ({ target }) => target };
export const NOTE_COLUMN: Column<UnitRowView> = {
  heading: "Note",
  cell: ({ applying, note }) =>
    (applying || note) && (
      <>
        {applying && <Badge word={applying} />} {note}
      </>
    ),
};

const COLUMNS: readonly Column<UnitRowView>[] = [
  NAME_COLUMN,
  HEALTH_COLUMN,
  { heading: "Running", cell: ({ running }) => running },
  {
    heading: "Wanted",
    cell: ({ running, wanted }) => (wanted && wanted !== running ? <strong>→ {wanted}</strong> : wanted),
  },
  { heading: "Machines ready", cell: ({ machines }) => machines },
  TARGET_COLUMN,
  NOTE_COLUMN,
];

/** What the list can be filtered and grouped by. */
const FACETS = new Map<string, { label: string; of(row: UnitRowView): string }>([
  ["health", { label: "Health", of: ({ health }) => health }],
  ["version", { label: "Running version", of: ({ running }) => running }],
  ["target", { label: "Target", of: ({ target }) => target }],
]);

export function ClusterList({ clusters, params }: { clusters: readonly UnitRowView[] } & Pick<Route, "params">) {
  if (clusters.length === 0) return <Empty>No target reports a cluster. The targets below hold other objects.</Empty>;
  const isChosen = (row: UnitRowView) =>
    matchesSearch(params.q, row.label, row.target, row.health, row.running, row.wanted, row.applying, row.note) &&
    [...FACETS].every(([name, facet]) => !params[name] || params[name] === facet.of(row));
  // The server sends trouble first. The tally keeps that order, and the rows go by name.
  const chosen = clusters.filter(isChosen);
  const rows = chosen.toSorted((a, b) => byName(a.label, b.label) || byName(a.target, b.target));
  const grouping = FACETS.get(params.group ?? "");
  const groups = [...groupBy(rows, (row) => grouping?.of(row) ?? "")].sort(([a], [b]) => byName(a, b));

  return (
    <>
      <Filters>
        <Search params={params} hint="Name, version or cause" />
        {[...FACETS].map(([name, { label, of }]) => (
          <Choice
            key={name}
            params={params}
            name={name}
            label={label}
            options={[...new Set(clusters.map(of))].sort(byName)}
          />
        ))}
        <Choice params={params} name="group" label="Group by" options={FACETS.keys()} none="nothing" />
      </Filters>
      <p class="tally" role="status">
        <span>
          {rows.length === clusters.length ? `${rows.length} in all:` : `${rows.length} of ${clusters.length}:`}
        </span>
        {[...groupBy(chosen, ({ health }) => health)].map(([health, some]) => (
          <span key={health}>
            {some.length} <Badge word={health} />
          </span>
        ))}
      </p>
      {rows.length === 0 && (
        <Empty>
          No cluster matches. <a href={hrefOf("")}>Show them all</a>.
        </Empty>
      )}
      {groups.map(([name, group]) => (
        <Fragment key={name}>
          {grouping && (
            <h3>
              {name} <span class="quiet">({group.length})</span>
            </h3>
          )}
          <FirstFew items={group} most={MOST_ROWS} noun="clusters">
            {(shown) => (
              <Table
                label={`Clusters ${name}`}
                columns={COLUMNS}
                rows={shown}
                keyOf={({ target, id }) => target + id}
              />
            )}
          </FirstFew>
        </Fragment>
      ))}
    </>
  );
}
