// The order and the suspension that entry points ask for.

import { describe } from "vitest";
import { entryPointOrder, suspendedEntryPoints } from "../../../src/plan/guards/entry-points.ts";
import { create, entry, guardTable, objectOf, remove, stop, unit, update } from "../../support/planning.ts";

const [A, B, C] = ["App/ns/a", "App/ns/b", "App/ns/c"];
const point = (name, fields = {}) => ({
  id: `Point/ns/${name}`,
  label: `Point ns/${name}`,
  dependsOn: [],
  awaits: [],
  ...fields,
});
const needing = (...names) => ({ dependsOn: names.map((name) => `Point/ns/${name}`) });
const inWave = (entryPoint, rank) => ({ entryPoint, wave: { rank, name: `wave ${rank}` } });

/** `origins` are by unit. `sick` is the unit that is progressing. */
function world(origins, sick) {
  const units = Object.entries(origins).map(([id, given]) => {
    const origin = given.entryPoint ? given : { entryPoint: given };
    const { members, ...rest } = unit([id]);
    return { ...rest, members: [{ ...members[0], origin }], originOf: () => origin };
  });
  return {
    units,
    entries: Object.keys(origins).map((id) => entry(id)),
    live: sick ? { [sick]: objectOf(sick, { health: "progressing" }) } : {},
  };
}

describe("entry-point-order", () => {
  const pair = (first, sick) => world({ [A]: point("one", first), [B]: point("two", needing("one")) }, sick);
  const waves = (sick) =>
    world({ [A]: inWave(point("one"), -1), [B]: inWave(point("one"), 0), [C]: inWave(point("two"), 5) }, sick);
  const leaving = {
    entries: [entry(A), entry(B)],
    removed: { [A]: { origin: inWave(point("one"), 0) }, [B]: { origin: inWave(point("one"), 1) } },
  };
  const UNAPPLIED = "wait: It waits for Point ns/one, on which Point ns/two depends: App ns/a is not applied yet.";
  const UNHEALTHY = /^wait: .*App ns\/a is progressing/;

  guardTable(entryPointOrder, [
    ["a dependency is applied first", [update(A), update(B)], pair(), { [A]: "update", [B]: UNAPPLIED }],
    [
      "a dependency that is held is waited for",
      [stop("hold", A), create(B)],
      pair(),
      { [A]: "hold: given", [B]: UNAPPLIED },
    ],
    ["a dependency need not be healthy", [update(B)], pair({}, A), { [B]: "update" }],
    [
      "a dependency that awaits all its objects must be healthy",
      [update(B)],
      pair({ awaits: "all" }, A),
      { [B]: UNHEALTHY },
    ],
    ["an object that a dependency checks must be healthy", [update(B)], pair({ awaits: [A] }, A), { [B]: UNHEALTHY }],
    [
      "if git lacks a checked object, all objects must be healthy",
      [update(B)],
      pair({ awaits: ["App/ns/made"] }, A),
      { [B]: UNHEALTHY },
    ],
    ["a healthy dependency is not waited for", [update(B)], pair({ awaits: "all" }), { [B]: "update" }],
    [
      "drift is corrected at once",
      [update(A), update(B, { cause: "drift" })],
      pair(),
      { [A]: "update", [B]: "update" },
    ],
    [
      "a failure may come from what is missing",
      [update(A), stop("fail", B)],
      pair(),
      { [A]: "update", [B]: UNAPPLIED },
    ],
    [
      "a dependency's own dependency counts",
      [update(C)],
      world(
        {
          [A]: point("one", { awaits: "all" }),
          [B]: point("two", needing("one")),
          [C]: point("three", needing("two")),
        },
        A,
      ),
      { [C]: UNHEALTHY },
    ],
    [
      "a child waits for what its parent waits for",
      [update(A), update(B)],
      world({ [A]: point("one"), [B]: point("child", { origin: { entryPoint: point("two", needing("one")) } }) }),
      { [A]: "update", [B]: UNAPPLIED },
    ],
    [
      "waiting for all includes the children",
      [update(B)],
      world(
        {
          [A]: point("child", { awaits: "all", origin: { entryPoint: point("one", { awaits: "all" }) } }),
          [B]: point("two", needing("one")),
        },
        A,
      ),
      { [B]: UNHEALTHY },
    ],
    [
      "a dependency that git lacks is not waited for",
      [update(B)],
      world({ [B]: point("two", needing("none")) }),
      { [B]: "update" },
    ],
    [
      "a wave waits until the earlier ones of its entry point are healthy",
      [update(B), update(C)],
      waves(A),
      { [B]: "wait: It waits for wave -1 of Point ns/one: App ns/a is progressing.", [C]: "update" },
    ],
    ["a wave does not wait for later ones", [update(A)], waves(B), { [A]: "update" }],
    [
      "waves go in reverse",
      [remove(A), remove(B)],
      leaving,
      { [A]: /^wait: It is in an earlier wave than App\/ns\/b/, [B]: "delete" },
    ],
    [
      "a deletion does not wait for a later wave that is held",
      [remove(A), stop("hold", B)],
      leaving,
      { [A]: "delete", [B]: "hold: given" },
    ],
  ]);
});

describe("suspended-entry-point", () => {
  const suspended = point("one", { suspension: "is suspended in git" });
  const facts = world({ [A]: suspended, [B]: point("child", { origin: { entryPoint: suspended } }) });
  const WAITS = /^wait: Point ns\/one is suspended in git/;

  guardTable(suspendedEntryPoints, [
    [
      "its objects are not written, and those of its children are",
      [update(A), update(B)],
      facts,
      { [A]: WAITS, [B]: "update" },
    ],
    ["drift stays too", [update(A, { cause: "drift" })], facts, { [A]: WAITS }],
    [
      "nothing is pruned",
      [remove(C)],
      { entries: [entry(C)], removed: { [C]: { origin: { entryPoint: suspended } } } },
      { [C]: WAITS },
    ],
  ]);
});
