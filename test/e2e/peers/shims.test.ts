// Runs kustomize and helm through the scripts that a version manager puts on PATH.

import { dirname } from "node:path";
import { expect, test } from "vitest";
import { fleetwright } from "../../support/cli.ts";
import { configMap } from "../../support/objects.ts";
import { programs, scratch, script } from "../../support/programs.ts";
import { GIT_ENV, writeFiles } from "../../support/repo.ts";

/** It finds the program through the user's home, and fails if it is given a token or a version file of the repository. */
const SHIM = '[ -z "$FLEETWRIGHT_GIT_TOKEN" -a ! -e .tool-versions ] && exec "$(cat "$HOME/$(basename "$0")")" "$@"';

test.runIf(programs.kustomize && programs.helm)("a chart in a kustomization is built behind shims", async () => {
  const shims = dirname(script("kustomize", SHIM));
  script("helm", SHIM, shims);
  const folder = writeFiles(scratch(), {
    "kustomization.yaml": {
      helmCharts: [{ name: "a" }],
      configMapGenerator: [{ name: "b", files: [".tool-versions"] }],
    },
    ".tool-versions": "kustomize path:elsewhere\n",
    "charts/a/Chart.yaml": { apiVersion: "v2", name: "a", version: "1.0.0" },
    "charts/a/templates/a.yaml": configMap("from-chart"),
  });
  const HOME = writeFiles(scratch(), { kustomize: programs.kustomize, helm: programs.helm });
  const env = { HOME, PATH: `${shims}:${GIT_ENV.PATH}`, FLEETWRIGHT_GIT_TOKEN: "a-token" };
  expect(await fleetwright(["render", folder], env)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("from-chart"),
  });
});
