// A seeded property on a real API server: whoever made or edited an object, git's version wins within one pass.

import { describe, expect, test } from "vitest";
import { createRandom } from "../../campaign/random.ts";
import { COMMON_KINDS } from "../../support/common-kinds.ts";
import { useControlPlane } from "../../support/control-plane.ts";
import { fleetOn } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";

const SEEDS = Number(process.env.GIT_WINS_SEEDS ?? 2);
const OBJECTS_PER_SEED = 36;
const ADDED_BY_HAND = { metadata: { annotations: { "example.com/note": "by hand" } } };
const SET_BY_CONTROLLER = { metadata: { labels: { "example.com/controller": "theirs" } } };

/** The requests that each tool sends. `kubectl apply` is the real program, as its annotation and defaults matter. */
const OWNERS = {
  nobody: undefined,
  "kubectl apply": undefined,
  "kubectl apply --server-side": (cluster, { path, object }) => cluster.apply(path, object, "kubectl"),
  "kubectl create": (cluster, each) => create(cluster, each, "kubectl-create"),
  Helm: (cluster, each) => create(cluster, each, "helm"),
  Flux: (cluster, { path, object }) => cluster.apply(path, object, "kustomize-controller"),
  "Argo CD": (cluster, each) => create(cluster, each, "argocd-controller"),
};

function create(cluster, { path, object }, manager) {
  return cluster.create(`${path.slice(0, path.lastIndexOf("/"))}?fieldManager=${manager}`, object);
}

describe.runIf(hasCluster)("git wins", () => {
  const cluster = useControlPlane();

  function draw(random, fleet, index) {
    const pick = (options) => options[random.int(options.length)];
    const kind = pick(COMMON_KINDS);
    const name = `object-${index}`;
    const choose = () => kind.choices.map((options) => pick(options));
    const [first, byHand, second] = [choose(), choose(), choose()];
    // A hand edit changes what git sets. What it adds beside that is someone's own, and stays.
    const edited = first.map((choice, at) => (choice && byHand[at] ? byHand[at] : choice));
    const build = (choices) => JSON.parse(JSON.stringify(kind.build(name, fleet.ns, choices)));
    return {
      kind,
      name,
      path: fleet.path(kind.plural, name, kind.apiVersion),
      owner: pick(Object.keys(OWNERS)),
      editor: pick([undefined, "kubectl-edit", "kubectl-patch", "kubectl-set"]),
      object: build(first),
      edited: build(edited),
      next: random.chance(0.7) ? build(second) : build(first),
    };
  }

  /** The server itself says what git's version is: the object that it would create from it. */
  async function fresh({ kind, path }, object) {
    const copy = { ...object, metadata: { ...object.metadata, name: "fresh" } };
    return kind.content(await cluster.create(`${path.slice(0, path.lastIndexOf("/"))}?dryRun=All`, copy));
  }

  async function editByHand(each) {
    const live = await cluster.get(each.path);
    const { status, body } = await cluster.call("PUT", `${each.path}?fieldManager=${each.editor}`, {
      ...each.edited,
      metadata: live.metadata,
    });
    expect(status, JSON.stringify(body)).toBe(200);
    await cluster.patch(`${each.path}?fieldManager=${each.editor}`, ADDED_BY_HAND);
  }

  async function expectGitHasWon(fleet, drawn, result, version) {
    expect(result.status).toMatchObject({ state: "synced", failed: [], held: [] });
    for (const each of drawn) {
      const story = `${each.name}: made by ${each.owner}, edited by ${each.editor}`;
      const live = await cluster.get(each.path);
      expect.soft(each.kind.content(live), story).toEqual(await fresh(each, each[version]));
      expect(live.metadata, story).toMatchObject(SET_BY_CONTROLLER.metadata);
      if (each.editor) expect(live.metadata, story).toMatchObject(ADDED_BY_HAND.metadata);
    }
    expect((await fleet.sync()).writes).toEqual([]);
  }

  test.each(Array.from({ length: SEEDS }, (_, index) => index + 1))("seed %i", async (seed) => {
    const random = createRandom(seed);
    const fleet = await fleetOn(cluster, () => ({ "README.md": "" }));
    const drawn = Array.from({ length: OBJECTS_PER_SEED }, (_, index) => draw(random, fleet, index));
    const items = drawn.filter(({ owner }) => owner === "kubectl apply").map(({ object }) => object);
    if (items.length > 0)
      cluster.kubectl(
        ["apply", "--validate=false", "-f", "-"],
        JSON.stringify({ apiVersion: "v1", kind: "List", items }),
      );
    for (const each of drawn) await OWNERS[each.owner]?.(cluster, each);

    expect((await fleet.change({ "all.yaml": drawn.map(({ object }) => object) }, "--adopt")).code).toBe(0);
    for (const each of drawn) {
      await cluster.patch(`${each.path}?fieldManager=controller`, SET_BY_CONTROLLER);
      if (each.editor) await editByHand(each);
    }
    // With an odd seed the hand edits are healed first. With an even one, the next commit finds them.
    if (seed % 2 === 1) await expectGitHasWon(fleet, drawn, await fleet.sync(), "object");
    await expectGitHasWon(fleet, drawn, await fleet.change({ "all.yaml": drawn.map(({ next }) => next) }), "next");
  });
});
