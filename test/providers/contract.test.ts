// What every provider must keep to.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { kindOfId } from "../../src/lib/kube/object.ts";
import { PROVIDERS } from "../../src/providers/index.ts";
import { openBundledSchemas } from "../../src/validate/bundled.ts";
import { check, loader } from "../support/check.ts";
import { SITE } from "../support/eksa.ts";
import { googleCluster } from "../support/gcp.ts";
import { capiCluster, configMap } from "../support/objects.ts";
import { operatorFiles } from "../support/olm.ts";
import { installConfig } from "../support/openshift.ts";
import { ROOT } from "../support/programs.ts";
import { tanzuFiles } from "../support/tanzu.ts";

/** One repository, in which each provider finds at least one unit. */
const SAMPLES = {
  ...SITE,
  "a.yaml": [configMap("a"), ...capiCluster("shop", "retail")],
  ...googleCluster("cloud", "retail", "gcp/"),
  "tanzu.yaml": tanzuFiles()["cluster.yaml"],
  "openshift.yaml": installConfig(),
  ...operatorFiles(),
};

/** Providers that only bring schemas or rules, and leave their objects to another provider's units. */
const WITHOUT_UNITS = ["flux", "argo-cd"];

const NOTHING_LIVE = { get: () => ({ state: "absent" }), list: () => [], served: () => undefined };

async function sampleTarget() {
  return (await check(SAMPLES)).targets.get("default");
}

test("each manifest belongs to exactly one unit", async () => {
  const { manifests, units } = await sampleTarget();
  const inUnits = units().flatMap(({ members, sources }) => sources ?? members.map(({ id }) => id));
  expect(inUnits.sort()).toEqual(manifests.all.map(({ id }) => id).sort());
});

describe.each(PROVIDERS.map((provider) => [provider.name, provider]))("provider %s", (name, provider) => {
  test("it has a folder, and its rules carry its name", () => {
    expect(readdirSync(join(ROOT, "src", "providers"))).toContain(name);
    expect(provider.rules.filter(({ id }) => !id.startsWith(`${name}/`) && !id.startsWith("syntax/"))).toEqual([]);
  });

  test.runIf(provider.schemas)("its schemas are in schemas/all.json, for editors", () => {
    const { allOf } = JSON.parse(readFileSync(join(ROOT, "schemas", "all.json"), "utf8"));
    expect(allOf).toContainEqual({ $ref: provider.schemas });
  });

  test.runIf(provider.schemas)("each of its kinds has a compiled schema, which refuses an unknown field", () => {
    const { kinds } = openBundledSchemas(ROOT, [provider.schemas]);
    expect(kinds).not.toEqual([]);
    for (const { apiVersion, kind, compiled } of kinds) {
      const { validate } = compiled();
      validate({ apiVersion, kind, unheardOf: 1 });
      const unknownFields = validate.errors.map(({ params }) => params.additionalProperty);
      expect(unknownFields, kind).toContain("unheardOf");
    }
  });

  const hasUnits = !WITHOUT_UNITS.includes(name);

  async function ownUnits() {
    return (await sampleTarget()).units().filter((unit) => unit.provider === name);
  }

  test.runIf(hasUnits)("it finds a unit in the samples", async () => {
    expect(await ownUnits(), "add a sample to SAMPLES, or the provider to WITHOUT_UNITS").not.toEqual([]);
  });

  test.runIf(hasUnits)("each unit is named after its root, or after a manifest that it is rendered from", async () => {
    for (const { name: unitName, members, sources = [] } of await ownUnits()) {
      expect([members[0].id, ...sources]).toContain(unitName);
    }
  });

  test.runIf(provider.running)(
    "a cluster that has no status yet has no ready machine, and runs no version",
    async () => {
      const clusters = (await ownUnits()).filter((unit) => loader.traits.of(kindOfId(unit.name)).isCluster);
      expect(clusters).not.toEqual([]);
      for (const unit of clusters) {
        const { groups, versions = [] } = provider.running(unit.members[0].object, unit, NOTHING_LIVE);
        expect(groups.filter(({ ready, isReady }) => ready || isReady)).toEqual([]);
        expect(versions).toEqual([]);
      }
    },
  );

  test("it can say what each of its clusters runs", async () => {
    const hasClusters = (await ownUnits()).some((unit) => loader.traits.of(kindOfId(unit.name)).isCluster);
    expect(provider.running !== undefined).toBe(hasClusters);
  });

  test.runIf(hasUnits)("a root that has no status yet is not reported as a fault", async () => {
    for (const unit of await ownUnits()) {
      const { health } = provider.health(unit.members[0].object, unit, NOTHING_LIVE, new Date());
      expect(["ready", "progressing", "unknown"], unit.name).toContain(health);
    }
  });
});
