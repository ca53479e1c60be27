// Checks schemas/all.json, which editors use.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { PROVIDERS } from "../../src/providers/index.ts";
import { deployment, settings } from "../support/objects.ts";
import { operatorFiles } from "../support/olm.ts";
import { installConfig } from "../support/openshift.ts";
import { ROOT } from "../support/programs.ts";
import { tanzuFiles } from "../support/tanzu.ts";

test("one schema serves an editor for every kind of file", () => {
  const ajv = new Ajv({ strict: false, validateFormats: false, code: { optimize: false } });
  for (const file of ["all.json", "fleetwright.json", "cluster-set.json", ...PROVIDERS.map(({ schemas }) => schemas)])
    ajv.addSchema(JSON.parse(readFileSync(join(ROOT, "schemas", file), "utf8")), file);
  for (const document of [
    deployment("a"),
    settings({})["fleetwright.yaml"],
    installConfig(),
    tanzuFiles()["cluster.yaml"],
    operatorFiles()["csv.yaml"],
  ])
    expect([document, { ...document, unheardOf: 1 }].map((each) => ajv.validate("all.json", each))).toEqual([
      true,
      false,
    ]);
});
