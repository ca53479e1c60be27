// Builds the planner's input and steps from a few facts, for table tests. A small provider of its own gives the kinds.

import { expect, test } from "vitest";
import { parse } from "yaml";
import { ApiError } from "../../src/lib/errors.ts";
import { parseId } from "../../src/lib/kube/object.ts";
import { combineTraits } from "../../src/model/traits.ts";
import { createPlanInput } from "../../src/plan/input.ts";

const NOW = new Date("2030-01-01T12:00:00Z");

const needs = (object) => object.spec.needs ?? [];

/** A cluster's `spec.pools` maps names to sizes. They are built from its version, and from its class's image. */
function machineGroups({ spec }, find) {
  const builtFrom = { version: spec.version, image: spec.class && find(spec.class)?.spec.image };
  return Object.entries(spec.pools ?? {}).map(([name, count]) => ({ name, count, builtFrom }));
}

/** A Cluster carries machines, a Pool holds some, and a Volume is only protected. Health is read from `spec.health`. */
export const TOY_PROVIDER = {
  name: "toy",
  rules: [],
  kinds: {
    Cluster: { isCluster: true, needs, machineGroups, replacingFields: ["/spec/version"] },
    Class: { readBy: ["Cluster"] },
    Pool: { holdsMachines: true, needs },
    Server: { identities: ({ spec }) => spec.identities ?? [] },
    App: { uses: ({ spec }) => spec.uses ?? [], mayUse: ["Map"], mayRunController: true },
    Role: { mayRunController: true, showsControllerOf: ({ spec }, kind) => spec.grants === kind },
    Map: { isPlainData: true },
  },
  protects: ["Volume/*", "Pool/*", "Namespace/*"],
  carriesMachines: ["Cluster/*"],
  health: (root) => ({ health: root.spec.health ?? "ready", message: "" }),
};

export function objectOf(id, spec = {}, metadata = {}) {
  const { kind, namespace, name } = parseId(id);
  return { apiVersion: "v1", kind, metadata: { name, ...(namespace && { namespace }), uid: id, ...metadata }, spec };
}

/** Each member is an id, or an id and its `spec`. The first is the root. */
export function unit(members, fields = {}) {
  const described = members.map((member) => [member].flat());
  return {
    name: described[0][0],
    provider: "toy",
    members: described.map(([id, spec]) => ({ id, object: objectOf(id, spec), file: `${id}.yaml` })),
    ...fields,
  };
}

export function entry(id, fields = {}) {
  const settled = { desired: "d", live: "l" };
  return { id, apiVersion: "v1", unit: id, provider: "toy", file: `${id}.yaml`, uid: id, settled, ...fields };
}

export const create = (id, cause = "git") => ({ action: "create", id, object: objectOf(id), cause });
export const remove = (id, fields = {}) => ({ action: "delete", id, live: objectOf(id), exact: false, ...fields });
export const stop = (action, id, fields = {}) => ({ action, id, reason: "given", ...fields });

/** An update of `spec` from one value to another. */
export function update(id, { from = { x: 1 }, to = { x: 2 }, cause = "git", ...rest } = {}) {
  const fields = Object.keys(to).map((key) => ({ path: `/spec/${key}`, live: from[key], desired: to[key] }));
  const object = objectOf(id, to);
  return { action: "update", id, object, live: objectOf(id, from), predicted: object, fields, cause, ...rest };
}

/** Every entry's object is live, unless `live` gives it as another object, as "absent" or as "unknown". */
export function inputOf(facts = {}) {
  const { units = [], entries = [], live = {}, fleet, target, header, approvals = [], unlistable, ...rest } = facts;
  const objects = { ...Object.fromEntries(entries.map(({ id }) => [id, objectOf(id)])), ...live };
  const providers = facts.providers ?? [TOY_PROVIDER];
  return createPlanInput({
    fleet: {
      name: "fleet",
      ignore: [],
      formerNames: [],
      targets: [],
      deletion: { limit: 10, protect: [] },
      approvals: approvals.map((approval) => ({ target: "ams", ...approval })),
      ...fleet,
    },
    target: { name: "ams", formerNames: [], fleet: "fleet", drift: "correct", ownership: "inventory", ...target },
    providers,
    traits: combineTraits(providers),
    units,
    desired: new Map(units.flatMap(({ members }) => members.map((member) => [member.id, member]))),
    inventory: {
      header: { revision: "old", approvals: [], ...header },
      entries: new Map(entries.map((each) => [each.id, each])),
    },
    live: {
      get(id) {
        const object = objects[id] ?? "absent";
        return typeof object === "string" ? { state: object, cause: "timeout" } : { state: "present", object };
      },
      list: (kind) => (kind === unlistable ? undefined : Object.values(objects).filter((each) => each.kind === kind)),
      kinds: () => [...new Set([unlistable, ...Object.values(objects).map(({ kind }) => kind)].filter(Boolean))],
      served: () => ({ namespaced: true, apiVersions: ["v1"] }),
    },
    now: NOW,
    adopt: false,
    formerUids: new Map(),
    isHealingOnly: false,
    isReadOnly: false,
    backoffs: new Map(),
    refusals: [],
    ...rest,
  });
}

/**
 * Unless `removed` says otherwise, git's history shows that each object was removed.
 * `baseline` is the unit as the earlier commit had it. Without one, that commit is lost.
 */
export function lookupsOf(facts = {}, input = inputOf()) {
  const { baseline, errors = [], errorsAgainstLive = [], contents = [], removed = {}, removedLater = [] } = facts;
  return {
    baseline: async () => ({ unit: baseline, errors }),
    settingsAt: async () => input.fleet,
    objectAt: async (id) => (baseline ? baseline.members.find((member) => member.id === id)?.object : "lost"),
    removed: async ({ id }) => ({ before: objectOf(id), ...removed[id] }),
    wasRemovedByThen: async (id) => !removedLater.includes(id),
    errorsAgainstLive: () => errorsAgainstLive,
    contents: async () => contents,
    list: async (kind) => input.live.list(kind) ?? new ApiError(403, "forbidden"),
    reportedHolders: async () => facts.reported ?? [],
  };
}

/** Runs one guard. `facts` are those of `inputOf` and `lookupsOf`, and what earlier guards have put in the notes. */
export async function runGuard(guard, steps, facts = {}) {
  const { proposed = steps, diffs = {}, effects = {}, awaitingPredecessor = [] } = facts;
  const input = inputOf(facts);
  const lookups = lookupsOf(facts, input);
  const notes = {
    proposed,
    diffs: new Map(Object.entries(diffs)),
    effects: new Map(Object.entries(effects)),
    awaitingPredecessor: new Set(awaitingPredecessor),
    removed: new Map(),
    removals: new Map(),
    rolling: new Map(),
  };
  for (const each of input.inventory.entries.values()) notes.removed.set(each.id, await lookups.removed(each));
  return { steps: await guard.apply(steps, input, lookups, notes), notes };
}

/** The facts again, with the line that the guard's first hold prints pasted into the settings. */
export async function withApprovalPasted(guard, steps, facts) {
  const { approval } = (await runGuard(guard, steps, facts)).steps.find((step) => step.approval);
  return { ...facts, approvals: parse(approval) };
}

/** By id: the action of a write, or the action and the reason of a stop. */
export function outcomeOf(steps) {
  return Object.fromEntries(steps.map(({ id, action, reason }) => [id, reason ? `${action}: ${reason}` : action]));
}

/** Declares one test for each row: a title, the steps, the facts, and the outcome by id as text or as a pattern. */
export function guardTable(guard, rows) {
  test.each(rows)("%s", async (_title, steps, facts, expected) => {
    const matchers = Object.entries(expected).map(([id, outcome]) => [
      id,
      outcome instanceof RegExp ? expect.stringMatching(outcome) : outcome,
    ]);
    expect(outcomeOf((await runGuard(guard, steps, facts)).steps)).toEqual(Object.fromEntries(matchers));
  });
}
