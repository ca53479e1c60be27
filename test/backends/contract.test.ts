// What every back end must keep to before it is opened. test/e2e has what they do once they are.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { BACKENDS } from "../../src/backends/index.ts";
import { OPENERS, targetSetFor } from "../../src/cli/wiring/backends.ts";
import { OperationalError } from "../../src/lib/errors.ts";
import { createRedactor } from "../../src/report/redact.ts";
import { check } from "../support/check.ts";
import { settings } from "../support/objects.ts";
import { ROOT, scratch } from "../support/programs.ts";

const names = BACKENDS.map(({ name }) => name).sort();

/** By back end, the settings that its targets cannot do without. Most have none. */
const REQUIRED_SETTINGS = {};
/** These read their credentials when they are opened. Another may need none, or read them at its first request. */
const OPEN_WITH_CREDENTIALS = ["kubernetes", "tmc"];

test("the list, the folders, the openers and the schema of fleetwright.yaml name the same back ends", () => {
  const folders = readdirSync(join(ROOT, "src", "backends")).filter(
    (name) => !["index.ts", "directory"].includes(name),
  );
  const schema = JSON.parse(readFileSync(join(ROOT, "schemas", "fleetwright.json"), "utf8"));
  expect(folders.sort()).toEqual(names);
  expect(Object.keys(OPENERS).sort()).toEqual(names);
  expect(schema.properties.spec.properties.targets.items.properties.backend.enum.sort()).toEqual(names);
});

describe.each(BACKENDS.map((backend) => [backend.name, backend]))("back end %s", (name, backend) => {
  async function targetWith(fields, flags = {}) {
    const target = { name: "ams", backend: name, ...REQUIRED_SETTINGS[name], ...fields };
    const { fleet } = await check(settings({ targets: [target] }));
    const context = { env: { KUBECONFIG: join(scratch(), "missing") }, redactor: createRedactor() };
    const targets = targetSetFor({ target: [], ...flags }, context);
    targets.update(fleet);
    return targets.current()[0];
  }

  test("a target has its ownership, even under --directory", async () => {
    expect((await targetWith({}, { directory: scratch() })).config.ownership).toBe(backend.ownership);
  });

  test("a setting that is not about the connection keeps the connection", async () => {
    expect((await targetWith({ drift: "report" })).connectionKey).toBe((await targetWith({})).connectionKey);
  });

  test("without credentials, opening it works or gives an error for the user", async () => {
    const target = await targetWith({});
    const error = await target.open().then(
      (opened) => opened.close(),
      (thrown) => thrown,
    );
    if (error || OPEN_WITH_CREDENTIALS.includes(name)) expect(error).toBeInstanceOf(OperationalError);
  });
});
