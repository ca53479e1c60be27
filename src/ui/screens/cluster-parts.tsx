// The parts of a unit's screen that only a cluster has: its machines, its conditions and its add-ons.

import { Fragment } from "preact";
import type { ConditionStatus } from "../../model/running.ts";
import type { LinkWithHealth, MachineView, UnitView } from "../../views/unit.ts";
import { Badge } from "../parts/badge.tsx";
import { type Column, FirstFew, Table } from "../parts/lists.tsx";
import { Empty } from "../parts/states.tsx";
import { Unit } from "../parts/text.tsx";

const MOST_MACHINES = 50;

function Server({ server }: Pick<MachineView, "server">) {
  if (typeof server !== "object") return <>{server}</>;
  return (
    <>
      <Unit unit={server} /> {server.health !== "ready" && <Badge word={server.health} />} {server.note}
    </>
  );
}

const MACHINE_COLUMNS: readonly Column<MachineView>[] = [
  { heading: "Machine", cell: ({ name }) => name },
  { heading: "State", cell: ({ ready }) => <Badge word={ready ? "ready" : "not ready"} /> },
  { heading: "Phase", cell: ({ phase }) => phase },
  { heading: "Version", cell: ({ version }) => version },
  { heading: "Server", cell: ({ server }) => <Server server={server} /> },
  { heading: "Workflow", cell: ({ workflow }) => workflow },
];

export function Machines({ groups }: Pick<UnitView, "groups">) {
  return (
    <>
      <h2>Machines</h2>
      {groups.length === 0 && <Empty>The target reports no machines for it.</Empty>}
      {groups.map(({ name, ready, wanted, machines }) => (
        <Fragment key={name}>
          <h3>
            {name}{" "}
            <span class="quiet">
              {ready} of {wanted} ready
            </span>
          </h3>
          {machines.length > 0 && (
            <FirstFew
              items={machines.toSorted((a, b) => Number(a.ready) - Number(b.ready))}
              most={MOST_MACHINES}
              noun="machines"
            >
              {(rows) => (
                <Table label={`Machines of ${name}`} columns={MACHINE_COLUMNS} rows={rows} keyOf={(row) => row.name} />
              )}
            </FirstFew>
          )}
        </Fragment>
      ))}
    </>
  );
}

const CONDITION_COLUMNS: readonly Column<ConditionStatus & { of: string }>[] = [
  { heading: "Of", cell: ({ of }) => of },
  { heading: "Condition", cell: ({ type, status }) => `${type} is ${status}` },
  { heading: "Reason", cell: ({ reason }) => reason },
  { heading: "Message", cell: ({ message }) => message },
];

export function Conditions({ unit: { condition, groups } }: { unit: UnitView }) {
  const machines = groups.flatMap((group) => group.machines);
  const rows = [{ name: "the cluster", condition }, ...machines].flatMap((each) =>
    each.condition ? [{ ...each.condition, of: each.name }] : [],
  );
  return (
    <>
      <h2>Conditions</h2>
      {rows.length === 0 ? (
        <Empty>No unmet condition is reported.</Empty>
      ) : (
        <Table label="Unmet conditions" columns={CONDITION_COLUMNS} rows={rows} keyOf={({ of }) => of} />
      )}
    </>
  );
}

const ADDON_COLUMNS: readonly Column<LinkWithHealth>[] = [
  { heading: "Object", cell: (unit) => <Unit unit={unit} /> },
  { heading: "Health", cell: ({ health }) => <Badge word={health} /> },
  { heading: "Note", cell: ({ note }) => note },
];

export function Addons({ addons }: { addons: UnitView["addons"] }) {
  return (
    <>
      <h2>Add-ons</h2>
      {addons ? (
        <p>
          <Badge word={addons.target.state} /> {addons.target.summary}
        </p>
      ) : (
        <Empty>Git gives it no add-ons.</Empty>
      )}
      {addons && addons.units.length > 0 && (
        <Table label="Add-ons" columns={ADDON_COLUMNS} rows={addons.units} keyOf={({ id }) => id} />
      )}
      {addons && addons.omitted > 0 && <p class="quiet">There are {addons.omitted} more.</p>}
    </>
  );
}
