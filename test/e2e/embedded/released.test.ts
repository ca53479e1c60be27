// Opens what each earlier release has stored, and compares today's JSON, rules, flags and metrics with its own.

import { statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fleetwright } from "../../support/cli.ts";
import { programs, scratch } from "../../support/programs.ts";
import {
  allowingRewording,
  expectStatusAtRest,
  readFixture,
  readJsonFixture,
  releases,
  restoreRepo,
} from "../../support/released/fixtures.ts";
import { JSON_COMMANDS, jsonOf, metricsReaderOf, ruleIdsOf, usageOf } from "../../support/released/interface.ts";
import { filesBelow, writeFiles } from "../../support/repo.ts";
import { startTmc } from "../../support/tmc.ts";

/** By release and command: the results that were wrong. Each function corrects the recorded output. */
const CORRECTIONS = {
  e41b4ea: {
    // It did not say that this write waits for the canary, although `sync` did.
    diff: ({ targets }) =>
      targets
        .find(({ target }) => target === "cloud")
        .waiting.push({ object: "MachineDeployment.cluster.x-k8s.io/retail/plain-workers" }),
  },
};

describe.each(releases())("after release %s", (release) => {
  function restoreEmbedded() {
    const files = readJsonFixture(release, "embedded/directory.json");
    const repo = restoreRepo(readFixture(release, "embedded/repository.fast-import"));
    return { repo, files, directory: writeFiles(scratch(), files) };
  }

  /** A later rule may warn of what the release passed. It may not find an error there. */
  function withoutLaterWarnings(output) {
    if (!output.findings) return output;
    const released = readJsonFixture(release, "interface/rules.json");
    const findings = output.findings.filter(({ rule, severity }) => severity === "error" || released.includes(rule));
    const warnings = findings.filter(({ severity }) => severity === "warning").length;
    return { ...output, findings, summary: { ...output.summary, warnings } };
  }

  test("a sync of its embedded targets writes nothing, and holds what it held", async () => {
    const { repo, files, directory } = restoreEmbedded();
    const { targets } = readJsonFixture(release, "json/status.json").output;
    const writeTimes = () => Object.keys(files).map((path) => statSync(join(directory, path)).mtimeMs);
    const times = writeTimes();
    const sync = () => fleetwright(["sync", "--repo", repo.origin, "--directory", directory]);

    const { code, stderr } = await sync();
    expect([code, stderr]).toEqual([1, ""]);
    expect(filesBelow(directory)).toEqual(files);
    expect(writeTimes(), "no file is written again").toEqual(times);
    expect(targets.map(({ target }) => repo.status(target))).toMatchObject(allowingRewording(targets));
    await expectStatusAtRest(repo, sync);
  });

  test.runIf(programs.openssl)("a sync to Mission Control writes nothing, and holds what it held", async () => {
    const tmc = await startTmc();
    for (const { name, pools, ...state } of readJsonFixture(release, "mission-control/clusters.json"))
      tmc.clusters.set(name, { ...state, pools: new Map(Object.entries(pools)) });
    const repo = restoreRepo(readFixture(release, "mission-control/repository.fast-import"));
    const released = repo.status();
    const sync = () => fleetwright(["sync", "--repo", repo.origin], tmc.saas);

    const { code, stderr } = await sync();
    expect([code, stderr]).toEqual([1, ""]);
    expect(tmc.writes()).toEqual([]);
    expect(repo.status().inventory).toEqual(released.inventory);
    expect(repo.status()).toMatchObject(allowingRewording(released));
    await expectStatusAtRest(repo, sync);
  });

  test.runIf(programs.openssl).each(Object.keys(JSON_COMMANDS))(
    "the JSON of %s keeps every field, and every value but prose",
    async (command) => {
      const released = readJsonFixture(release, `json/${command}.json`);
      CORRECTIONS[release]?.[command]?.(released.output);
      const { exitCode, output } = await jsonOf(command, restoreEmbedded());
      expect({ exitCode, output: withoutLaterWarnings(output) }).toMatchObject(allowingRewording(released));
    },
  );

  test("every rule keeps its id", async () => {
    const today = await ruleIdsOf();
    expect(readJsonFixture(release, "interface/rules.json").filter((id) => !today.includes(id))).toEqual([]);
  });

  test("every command keeps its flags, their choices and their twins in the environment", async () => {
    const today = await usageOf();
    expect(readJsonFixture(release, "interface/usage.json").filter((line) => !today.includes(line))).toEqual([]);
  });

  test.runIf(programs.openssl)("every metric keeps its name, type and labels", async () => {
    await expect.poll(await metricsReaderOf()).toMatchObject(readJsonFixture(release, "interface/metrics.json"));
  });
});
