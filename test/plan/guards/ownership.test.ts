// Which live objects belong to another tool or fleet.

import { expect, test } from "vitest";
import { managedElsewhere } from "../../../src/plan/guards/ownership.ts";
import { entry, inputOf, objectOf } from "../../support/planning.ts";

const A = "Map/ns/a";
const managedBy = (manager, fields) => ({ managedFields: [{ manager, ...fields }] });
const ownedBy = (fleet, target) => ({ labels: { "fleetwright.dev/fleet": fleet, "fleetwright.dev/target": target } });
const BY_LABELS = { target: { ownership: "labels" } };

test.each([
  ["Flux's field manager", managedBy("kustomize-controller"), {}, /^Flux manages it/],
  ["Flux's label", { labels: { "helm.toolkit.fluxcd.io/name": "a" } }, {}, /^Flux manages it/],
  ["Argo CD's field manager", managedBy("argocd-controller"), {}, /^Argo CD manages it/],
  ["Argo CD's annotation", { annotations: { "argocd.argoproj.io/tracking-id": "a" } }, {}, /^Argo CD manages it/],
  [
    "Flux's mark, under a name that we once owned",
    managedBy("helm-controller"),
    { entries: [entry(A, { uid: "older" })] },
    /^Flux/,
  ],
  ["another target's labels", ownedBy("fleet", "lis"), BY_LABELS, /^It belongs to fleet fleet, target lis/],
])("an object with %s is held", (_, metadata, facts, reason) => {
  const hold = managedElsewhere(inputOf(facts), A, objectOf(A, {}, metadata));
  expect(hold).toEqual({ action: "hold", id: A, reason: expect.stringMatching(reason) });
});

test.each([
  ["kubectl made it", managedBy("kubectl-client-side-apply"), {}],
  ["Flux writes only its status", managedBy("kustomize-controller", { subresource: "status" }), {}],
  ["we own it already", managedBy("kustomize-controller"), { entries: [entry(A)] }],
  ["--adopt is given", managedBy("kustomize-controller"), { adopt: true }],
  ["it has our labels", ownedBy("fleet", "ams"), BY_LABELS],
  ["it has nobody's labels", {}, BY_LABELS],
])("an object is not held if %s", (_, metadata, facts) => {
  expect(managedElsewhere(inputOf(facts), A, objectOf(A, {}, metadata))).toBeUndefined();
});
