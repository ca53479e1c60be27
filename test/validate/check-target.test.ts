// Checks that the result which is cached for a document is used only where it still holds.

import { expect, test } from "vitest";
import { combineTraits } from "../../src/model/traits.ts";
import { openBundledSchemas } from "../../src/validate/bundled.ts";
import { createTargetChecker } from "../../src/validate/check-target.ts";
import { BUILT_IN_SCHEMAS } from "../../src/validate/schema.ts";
import { check } from "../support/check.ts";
import { custom } from "../support/objects.ts";
import { ROOT } from "../support/programs.ts";

test("a document without a schema gets the target's namespace only while a provider chooses it", async () => {
  const { targets } = await check({ "a.yaml": custom("example.com/v1", "Widget", ["a"]) });
  const { config, files } = targets.get("default");
  let chosen: string | undefined;
  const provider = { namespaceOf: () => chosen };
  const checkTarget = createTargetChecker(openBundledSchemas(ROOT, [BUILT_IN_SCHEMAS]), [provider], combineTraits([]));
  async function namespaceGiven() {
    // A new list stands for a file in which another document has changed.
    const { manifests } = await checkTarget([[...files.get("a.yaml").documents]], config, new Map());
    return manifests.all[0].object.metadata.namespace;
  }

  expect(await namespaceGiven()).toBeUndefined();
  chosen = config.namespace;
  expect(await namespaceGiven()).toBe("default");
  chosen = undefined;
  expect(await namespaceGiven()).toBeUndefined();
});
