// The front page: what needs a person, what is under way, and then every cluster.

import type { ConcernView, FleetView, TargetView, UnitRowView } from "../../views/fleet.ts";
import { Badge, Sign, toneOf } from "../parts/badge.tsx";
import { type Column, FirstFew, Table } from "../parts/lists.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Commit, NextStep, Source, Time, Unit, WrapAtSlashes } from "../parts/text.tsx";
import { usePolled } from "../polling.ts";
import { hrefOf, type Route } from "../route.ts";
import { ClusterList, HEALTH_COLUMN, NAME_COLUMN, NOTE_COLUMN, TARGET_COLUMN } from "./cluster-list.tsx";

const MOST_CONCERNS = 6;
const MOST_ROWS = 50;

export function FleetScreen({ params }: Pick<Route, "params">) {
  const polled = usePolled<FleetView>("api/fleet");
  return (
    <>
      <h1>Fleet</h1>
      <Loaded polled={polled} what="the fleet">
        {(fleet) => (fleet.targets.length === 0 ? <NoReports /> : <Fleet fleet={fleet} params={params} />)}
      </Loaded>
    </>
  );
}

function NoReports() {
  return (
    <Empty>
      Nothing has reported yet. Run <code>fleetwright sync</code> or start the daemon, and the fleet appears here. If
      you have, check <code>--status-branch</code>.
    </Empty>
  );
}

function Fleet({ fleet, params }: { fleet: FleetView } & Pick<Route, "params">) {
  const { attention, activity, omitted, clusters, operators, targets } = fleet;
  return (
    <>
      <h2>Needs a person</h2>
      {attention.length === 0 && (
        <p class="card good">
          <Sign tone="good" /> Nothing has failed, and nothing waits for you.
        </p>
      )}
      <Concerns concerns={attention} omitted={omitted.attention} />
      {activity.length > 0 && <h2>Under way</h2>}
      <Concerns concerns={activity} omitted={omitted.activity} />
      <h2>Clusters</h2>
      <ClusterList clusters={clusters} params={params} />
      {operators.length > 0 && (
        <>
          <h2>Operators</h2>
          <FirstFew items={operators} most={MOST_ROWS} noun="operators">
            {(rows) => (
              <Table label="Operators" columns={OPERATOR_COLUMNS} rows={rows} keyOf={({ target, id }) => target + id} />
            )}
          </FirstFew>
        </>
      )}
      <h2>Targets</h2>
      <FirstFew items={targets} most={MOST_ROWS} noun="targets">
        {(rows) => <Table label="Targets" columns={TARGET_COLUMNS} rows={rows} keyOf={({ name }) => name} />}
      </FirstFew>
    </>
  );
}

function Concerns({ concerns, omitted }: { concerns: readonly ConcernView[]; omitted: number }) {
  if (concerns.length === 0) return null;
  return (
    <>
      <FirstFew items={concerns} most={MOST_CONCERNS} noun="of these">
        {(shown) => (
          <ul class="cards">
            {shown.map((concern) => (
              <Concern key={[concern.target, concern.lead, concern.cause].join()} concern={concern} />
            ))}
          </ul>
        )}
      </FirstFew>
      {omitted > 0 && (
        <p class="quiet">
          There are {omitted} more. <code>fleetwright status</code> lists them.
        </p>
      )}
    </>
  );
}

function Concern({ concern }: { concern: ConcernView }) {
  const { kind, target, lead, cause, nextStep, since, units, source, commit } = concern;
  const tone = toneOf(kind);
  return (
    <li class={`card ${tone}`}>
      <h3>
        <Sign tone={tone} /> {lead}{" "}
        <span class="quiet">
          on {target}
          {since && (
            <>
              , <Time at={since} />
            </>
          )}
        </span>
      </h3>
      {commit && (
        <p>
          <Commit commit={commit} />
        </p>
      )}
      {cause && (
        <p>
          <WrapAtSlashes text={cause} />
        </p>
      )}
      <NextStep text={nextStep} />
      <p class="links">
        {kind === "held" && <a href={hrefOf("decisions")}>Go to the decision</a>}
        {commit && <a href={hrefOf("rollouts")}>Follow the rollout</a>}
        {source && <Source source={source} />}
        {units.map((unit) => (
          <Unit key={unit.id} unit={unit} />
        ))}
      </p>
    </li>
  );
}

const OPERATOR_COLUMNS: readonly Column<UnitRowView>[] = [
  { ...NAME_COLUMN, heading: "Operator" },
  HEALTH_COLUMN,
  { heading: "Version", cell: ({ wanted }) => wanted },
  TARGET_COLUMN,
  NOTE_COLUMN,
];

const TARGET_COLUMNS: readonly Column<TargetView>[] = [
  { heading: "Target", cell: ({ name }) => name },
  { heading: "State", cell: ({ state }) => <Badge word={state} /> },
  { heading: "Newest commit", cell: ({ commit }) => <Commit commit={commit} /> },
  { heading: "Applied in full", cell: ({ isApplied }) => (isApplied ? "yes" : "no") },
  { heading: "Summary", cell: ({ summary }) => summary },
];
