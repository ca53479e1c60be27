// What every renderer must keep to, and how the loader runs a renderer's jobs.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { createRenderRunner } from "../../src/desired/render.ts";
import { createSelector } from "../../src/manifest/selection.ts";
import { createExpanders, createFollowers, createRenderers } from "../../src/renderers/index.ts";
import { check } from "../support/check.ts";
import { configMap } from "../support/objects.ts";
import { ROOT } from "../support/programs.ts";

/** For each renderer, a folder of its kind. The first file is the entry point, and any others are its inputs. */
const SAMPLES = {
  kustomize: { "app/kustomization.yaml": { resources: ["a.yaml"] }, "app/a.yaml": configMap("a") },
  helm: { "app/Chart.yaml": { name: "app" }, "app/templates/a.yaml": configMap("a") },
};
const NO_PROGRAMS = { kustomize: () => undefined, helm: () => undefined };
const renderers = createRenderers(NO_PROGRAMS);

test("every folder of renderers/ is in a list", () => {
  const folders = readdirSync(join(ROOT, "src", "renderers")).filter((name) => name !== "index.ts");
  const followers = createFollowers(NO_PROGRAMS).map(({ tool }) => tool.toLowerCase().replace(" ", "-"));
  const expanders = createExpanders(NO_PROGRAMS).map(({ schema }) => schema.replace(".json", ""));
  expect([...renderers.map(({ name }) => name), ...followers, ...expanders].sort()).toEqual(folders.sort());
});

describe.each(renderers.map(({ name }) => name))("renderer %s", (name) => {
  const [entry, ...inputs] = Object.keys(SAMPLES[name] ?? {});

  test("its entry point gives objects or a finding, and its inputs are not applied on its own", async () => {
    expect(entry, "add a sample to SAMPLES").toBeDefined();
    const { files } = (await check(SAMPLES[name])).targets.get("default");
    const { documents, findings } = files.get(entry);
    expect([...documents, ...findings]).not.toEqual([]);
    for (const input of inputs) expect(files.get(input)).toMatchObject({ documents: [], consumedBy: { entry } });
  });

  test("it leaves the files beside its folder alone", async () => {
    const { files } = (await check({ ...SAMPLES[name], "b.yaml": configMap("b") })).targets.get("default");
    expect(files.get("b.yaml").documents).toHaveLength(1);
  });
});

describe("a job", () => {
  function runner(result = {}) {
    const run = vi.fn(async () => ({ documents: [], findings: [], ...result }));
    let parameters = {};
    const open = createRenderRunner([
      {
        entryPoints: async () => ["entry"],
        find: async () => ({
          jobs: [{ entry: "entry", inputs: ["input"], parameters, run }],
          folders: [],
          files: new Map(),
        }),
      },
    ]);
    async function render(contents, given = {}) {
      parameters = given;
      const paths = Object.keys(contents);
      const snapshot = new Map(paths.map((path) => [path, { type: "file", contentId: () => contents[path] }]));
      return (await open({ snapshot, paths, select: createSelector(paths) }))(paths, new Set());
    }
    return { run, render };
  }
  const FILES = { entry: "1", input: "1", other: "1" };

  test.each([
    ["is reused when another file changes", { other: "2" }, {}, 1],
    ["runs again when an input changes", { input: "2" }, {}, 2],
    ["runs again when a parameter changes", {}, { region: "eu" }, 2],
  ])("%s", async (_, edits, parameters, runs) => {
    const { run, render } = runner();
    await render(FILES);
    await render({ ...FILES, ...edits }, parameters);
    expect(run).toHaveBeenCalledTimes(runs);
  });

  test("runs again if its result was provisional", async () => {
    const { run, render } = runner({ isProvisional: true });
    await render(FILES);
    await render(FILES);
    expect(run).toHaveBeenCalledTimes(2);
  });

  test("consumes its inputs, even if its renderer does not say so", async () => {
    expect((await runner().render(FILES)).get("input").consumedBy.entry).toBe("entry");
  });
});
