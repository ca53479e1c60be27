// Which targets an installation runs as the settings change.

import { expect, test } from "vitest";
import { configuredTargets, namesIn } from "../../src/controller/target-set.ts";

const fleetOf = (...names) => ({ targets: names.map((name) => ({ name })) });
const shard = () => configuredTargets((config) => ({ config }), ["a", "b"]);

test("an unknown name is refused at the start", () => {
  expect(() => shard().update(fleetOf("a", "c"))).toThrow('There is no target "b"');
});

test("a shard goes on when a commit removes one of its targets, and takes it up again when it is back", () => {
  const targets = shard();
  const after = (...names) => {
    targets.update(fleetOf(...names));
    return namesIn(targets);
  };
  expect([after("a", "b", "c"), after("a", "c"), after("a", "b")]).toEqual([["a", "b"], ["a"], ["a", "b"]]);
});
