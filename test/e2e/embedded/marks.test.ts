// Checks on the embedded target that the marks and hooks of Flux, Argo CD and Helm mean what they mean there.

import { expect, test } from "vitest";
import { fleetwright } from "../../support/cli.ts";
import { fleetInDirectory } from "../../support/in-directory.ts";
import { configMap } from "../../support/objects.ts";
import { heldNames } from "../../support/on-cluster.ts";

const FLUX = "kustomize.toolkit.fluxcd.io";
const ARGO = "argocd.argoproj.io";

/** Each row is a mark, and what becomes of its object as git adds it, edits it and drops it. */
const MARKS = [
  ["annotations", `${FLUX}/prune`, "enabled", "a b -"],
  ["annotations", `${FLUX}/prune`, "disabled", "a b b"],
  ["labels", `${FLUX}/prune`, "Disabled", "a b b"],
  ["annotations", `${ARGO}/sync-options`, "ServerSideApply=true, Prune=false", "a b b"],
  ["annotations", `${ARGO}/sync-options`, "Prune=confirm", "a b held"],
  ["labels", "fleetwright.dev/prune", "false", "a b b"],
  ["annotations", "helm.sh/resource-policy", "keep", "a b b"],
  ["annotations", `${FLUX}/ssa`, "Ignore", "- - -"],
  ["annotations", `${FLUX}/reconcile`, "disabled", "- - -"],
  ["annotations", `${ARGO}/hook`, "Skip", "- - -"],
  ["annotations", "config.kubernetes.io/local-config", "true", "- - -"],
  ["annotations", `${FLUX}/ssa`, "IfNotPresent", "a a -"],
  ["annotations", "fleetwright.dev/create-only", "true", "a a -"],
  ["annotations", "helm.sh/hook", "pre-delete,post-rollback", "- - -"],
  ["annotations", "helm.sh/hook", "test", "- - -"],
  ["annotations", "helm.sh/hook", "pre-install,pre-delete", "a b -"],
  ["annotations", `${ARGO}/hook`, "PostDelete", "- - -"],
  ["annotations", `${ARGO}/hook`, "SyncFail", "- - -"],
];

function markedMaps(mode) {
  return MARKS.map(([where, key, value], index) => {
    const object = configMap(`map-${index}`, "default", { mode });
    return { ...object, metadata: { ...object.metadata, [where]: { [key]: value } } };
  });
}

test("each mark decides whether its object is created, updated and pruned", async () => {
  const fleet = fleetInDirectory({ "keep.yaml": configMap("keep") });
  const histories = MARKS.map(() => []);
  for (const content of [markedMaps("a"), markedMaps("b"), null]) {
    const held = heldNames(await fleet.change({ "marked.yaml": content }));
    for (const [index, history] of histories.entries()) {
      const id = `ConfigMap/default/map-${index}`;
      history.push(held.includes(id) ? "held" : (fleet.live(id)?.data.mode ?? "-"));
    }
  }
  expect(MARKS.map((row, index) => [...row.slice(0, -1), histories[index].join(" ")])).toEqual(MARKS);
});

test("render --list names the mark for which an object is never applied", async () => {
  const fleet = fleetInDirectory({ "marked.yaml": markedMaps("a").at(-1) });
  const { stdout } = await fleetwright(["render", "--list", fleet.work]);
  expect(stdout).toContain(`is never applied: it is marked ${ARGO}/hook: SyncFail`);
});
