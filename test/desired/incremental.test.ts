// A load that starts from an earlier one says what a fresh loader says, and keeps what has not changed.

import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import type { DesiredFleet } from "../../src/desired/fleet.ts";
import { withMembers } from "../../src/desired/units.ts";
import { isError } from "../../src/model/finding.ts";
import { loaderWith, snapshotOf } from "../support/check.ts";
import { configMap } from "../support/objects.ts";
import { programs } from "../support/programs.ts";
import { firstFiles, picker, withRandomEdit } from "../support/random-edits.ts";

/** `EDIT_SEEDS=200` widens the search. */
const SEEDS = Array.from({ length: Number(process.env.EDIT_SEEDS ?? 2) }, (_, index) => index + 1);
const EDITS = 6;

const newLoader = (reuse = true) =>
  loaderWith({ reuse, kustomize: () => programs.kustomize && [programs.kustomize, "build"] });

/** All that a load says, as plain data. */
function summaryOf({ fleet, findings, counts, unfollowed, targets, catalog = [] }, before) {
  const ofTarget = (target) => {
    const base = before?.targets.get(target.config.name);
    return {
      config: target.config,
      findings: target.findings,
      files: [...target.files.keys()],
      unclearFiles: target.unclearFiles,
      trails: target.followed?.trails,
      manifests: target.manifests.all.map(({ document, ...rest }) => ({ ...rest, at: document.locate(["kind"]).line })),
      units: target
        .units()
        .map(({ name, provider, members, machines }) => [name, provider, members.map(({ id }) => id), machines?.()]),
      members: [...withMembers(target.units()).desired.values()].map(({ id, object, origin }) => [id, object, origin]),
      change: base && target.changeFrom(base),
    };
  };
  return { fleet, findings, counts, unfollowed, targets: [...targets.values(), ...catalog].map(ofTarget) };
}

test.each(SEEDS)("after each random edit, a load equals that of a fresh loader (seed %i)", async (seed) => {
  const [loader, pick] = [newLoader(), picker(seed)];
  const history = [firstFiles()];
  let [head, fresh] = [undefined, undefined];
  for (let step = 0; step < EDITS; step++) {
    const files = withRandomEdit(withRandomEdit(history.at(-1), pick), pick);
    // The daemon loads earlier commits in between.
    await loader.load(snapshotOf(pick(history)), { previous: head });
    history.push(files);
    const nextHead = await loader.load(snapshotOf(files), { previous: head });
    const nextFresh = await newLoader(false).load(snapshotOf(files));
    expect(summaryOf(nextHead, head)).toEqual(summaryOf(nextFresh, fresh));
    [head, fresh] = [nextHead, nextFresh];
  }
});

const loader = newLoader();
const load = (changes, previous) => loader.load(snapshotOf({ ...firstFiles(), ...changes }), { previous });
const changedTargets = (before, now) =>
  [...now.targets.keys()].filter((name) => now.targets.get(name) !== before.targets.get(name));
const extra = (mode) => ({ "b/extra.yaml": configMap("extra", undefined, { mode }) });

test("an edit leaves the settings, the other targets and the other manifests the very same objects", async () => {
  const before = await load(extra("a"));
  const now = await load(extra("b"), before);

  expect(before.findings.filter(isError)).toEqual([]);
  expect(now.fleet).toBe(before.fleet);
  expect(changedTargets(before, now)).toEqual(["b"]);
  const earlier = new Set(before.targets.get("b").manifests.all);
  const added = now.targets.get("b").manifests.all.filter((manifest) => !earlier.has(manifest));
  expect(added.map(({ id }) => id)).toEqual(["ConfigMap/shop/extra"]);
});

test("a cluster keeps its members and machines while nothing that it is built from changes", async () => {
  const clusterIn = ({ targets }) =>
    targets
      .get("b")
      .units()
      .find(({ provider }) => provider === "gcp");
  const before = await load(extra("a"));
  const [earlier, now] = [clusterIn(before), clusterIn(await load(extra("b"), before))];

  expect(now.members).toBe(earlier.members);
  expect(now.machines).toBe(earlier.machines);
});

test("loading earlier commits in between changes no target of the next head", async () => {
  const head = await load(extra("c"));
  for (const mode of ["a", "b"]) await load(extra(mode), head);

  expect(changedTargets(head, await load({ ...extra("c"), "README.md": "Hello" }, head))).toEqual([]);
});

test("a target changes with its pulled schemas", async () => {
  const before = await load({});

  expect(changedTargets(before, await load({ ".fleetwright/schemas/b/example.com.json": "{}" }, before))).toEqual([
    "b",
  ]);
});

test("a target changes when a rule on the whole fleet reports it for an edit elsewhere", async () => {
  const before = await load({});
  const path = "c/team-1/cluster.yaml";
  const now = await load({ [path]: firstFiles()[path].replace("example-team-1", "example-team-0") }, before);

  expect(changedTargets(before, now)).toEqual(["b", "c"]);
});

test("a load keeps no earlier load alive", async () => {
  setFlagsFromString("--expose-gc");
  const own = newLoader();
  const next = (mode, previous) => own.load(snapshotOf({ ...firstFiles(), ...extra(mode) }), { previous });
  let head: DesiredFleet | undefined;
  const earlier = [];
  for (const mode of ["a", "b", "c"]) {
    head = await next(mode, head);
    for (const target of head.targets.values()) target.units();
    earlier.push(...[head, head.snapshot, head.targets.get("b").manifests].map((each) => new WeakRef(each)));
  }
  head = await next("d", head);
  function countAlive() {
    runInNewContext("gc")();
    return earlier.filter((each) => each.deref() !== undefined).length;
  }

  // V8 may hold on to a value for a moment, as while it optimizes a function.
  await expect.poll(countAlive).toBe(0);
  expect(head.targets.size).toBeGreaterThan(0);
});
