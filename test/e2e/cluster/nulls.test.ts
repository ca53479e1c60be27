// Applies custom resources with null fields and with a committed status to a real API server.

import { beforeAll, describe, expect, test } from "vitest";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { crd, custom } from "../../support/objects.ts";
import { fleetOn } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";

const API = "nulls.example.com/v1";
const text = { type: "string" };
const open = { "x-kubernetes-preserve-unknown-fields": true };
const GADGET_CRD = crd("nulls.example.com", "Gadget", {
  spec: {
    type: "object",
    properties: {
      size: { type: "integer" },
      selector: { type: "object", properties: { matchLabels: { type: "object", additionalProperties: text } } },
      labels: { type: "object", additionalProperties: text },
      ports: { type: "array", items: { type: "object", properties: { name: text, protocol: text } } },
      mode: { ...text, default: "auto" },
      note: { ...text, nullable: true },
      values: { type: "object", ...open },
    },
  },
});

const WITH_NULLS = {
  size: null,
  selector: { matchLabels: null },
  labels: { "example.com/team": null, tier: "web" },
  ports: [{ name: "http", protocol: null }],
  mode: null,
  note: null,
  values: { resources: null },
};

describe.runIf(hasCluster)("null fields", () => {
  const cluster = useControlPlane();
  beforeAll(() => install(cluster, [GADGET_CRD]));

  const gadget = (ns, spec, name = "a") => custom(API, "Gadget", [name, ns], spec);

  test("a map of labels that git empties is emptied", async () => {
    const fleet = await fleetOn(cluster, (ns) => ({ "a.yaml": gadget(ns, { size: 1, labels: { tier: "web" } }) }));
    await fleet.sync();
    expect((await fleet.change({ "a.yaml": gadget(fleet.ns, { size: 1, labels: {} }) })).status).toMatchObject({
      state: "synced",
    });
    expect((await fleet.live("gadgets", "a", API)).spec.labels ?? {}).toEqual({});
    expect((await fleet.sync()).writes).toEqual([]);
  });

  describe.each([
    ["in git", { "crd.yaml": GADGET_CRD }],
    ["only on the cluster", {}],
  ])("with the CRD %s", (_, crdFile) => {
    const fleetWith = (spec, rest = {}) =>
      fleetOn(cluster, (ns) => ({ ...crdFile, "a.yaml": { ...gadget(ns, spec), ...rest } }));

    test("are stored as a plain create stores them, and are no drift", async () => {
      const fleet = await fleetWith(WITH_NULLS, { status: { seenAt: null } });
      expect((await fleet.sync("--adopt")).code).toBe(0);
      await cluster.create(fleet.path("gadgets", "", API), gadget(fleet.ns, WITH_NULLS, "plain"));
      const { spec } = await fleet.live("gadgets", "a", API);
      expect(spec).toEqual((await fleet.live("gadgets", "plain", API)).spec);
      expect(spec).toMatchObject({ mode: "auto", note: null, values: { resources: null } });
      expect(await fleet.sync()).toMatchObject({ code: 0, writes: [] });
    });

    test("remove the value that git had before", async () => {
      const fleet = await fleetWith({ size: 3, labels: { tier: "web", team: "red" } });
      await fleet.sync("--adopt");
      fleet.push({ "a.yaml": gadget(fleet.ns, { size: null, labels: { tier: "web", team: null } }) });
      const { code, stdout } = await fleet.sync();
      expect(code, stdout).toBe(0);
      const { spec } = await fleet.live("gadgets", "a", API);
      expect(spec).toEqual({ labels: { tier: "web" }, mode: "auto" });
    });

    test.each([
      ["a null in a list", { ports: [null] }],
      ["a wrong value beside a null", { size: "big", selector: { matchLabels: null } }],
    ])("do not excuse %s", async (_title, spec) => {
      const fleet = await fleetWith(spec);
      expect((await fleet.sync("--adopt")).code).not.toBe(0);
      expect(await fleet.live("gadgets", "a", API)).toBeUndefined();
    });
  });
});
