// Takes small clusters through many edits under real Cluster API, and watches their Machines and their reported health.

import { beforeAll, describe, test } from "vitest";
import { settings } from "../../support/objects.ts";
import { OBSERVED_HISTORIES } from "../../support/observed-edits.ts";
import { hasControllers, useRealControllers } from "../../support/real-controllers.ts";
import { inFolder, isAtRest, machinesIn, startFleet, untilQuiet } from "../../support/real-fleet.ts";

const QUIET_MS = 15_000;
const SETTINGS = settings({ approvals: [] });

describe.runIf(hasControllers)("edits under real Cluster API", () => {
  const cluster = useRealControllers("cluster-api");
  const fleet = {};
  beforeAll(() => {
    Object.assign(fleet, startFleet(cluster, SETTINGS));
    return fleet.stop;
  });

  /** Follows a commit to its end. `staysOutdated` says that the edit is meant to leave a machine out of date. */
  async function follow(ns, commit, staysOutdated) {
    const seen = { names: [], namesWhenFirstReady: undefined, failures: new Set(), report: undefined };
    async function look() {
      // The report is read first, so that the machines are at least as new as it is.
      const report = fleet.reportOn(ns, commit);
      const machines = await machinesIn(cluster, ns);
      seen.report = report;
      seen.names = machines.map(({ metadata }) => metadata.name).sort();
      if (report?.health === "failed") seen.failures.add(report.message);
      if (!report || report.stops.length > 0) return false;
      if (report.health === "ready") seen.namesWhenFirstReady ??= seen.names;
      return report.health === (staysOutdated ? "progressing" : "ready") && isAtRest(cluster, ns, machines);
    }
    await untilQuiet(look, QUIET_MS, () => JSON.stringify(seen.report));
    return seen;
  }

  test.concurrent.for(OBSERVED_HISTORIES)("$name", async ({ name, steps }, { expect }) => {
    let { names } = await follow(name, fleet.push(inFolder(name, steps[0].before)));
    for (const { title, before, after, machines, staysOutdated, deletes } of steps) {
      const approval = deletes && settings({ approvals: [{ delete: `Cluster.cluster.x-k8s.io/${name}/${deletes}` }] });
      const seen = await follow(name, fleet.push({ ...inFolder(name, after, before), ...approval }), staysOutdated);
      const made = seen.names.filter((each) => !names.includes(each)).length;
      const removed = names.filter((each) => !seen.names.includes(each)).length;
      console.log(`${name}: ${made} made and ${removed} removed when ${title}`);

      expect.soft({ made, removed }, title).toEqual(machines);
      expect.soft([...seen.failures], `reported as failed when ${title}`).toEqual([]);
      expect
        .soft(seen.namesWhenFirstReady, `the machines when it was first reported ready, when ${title}`)
        .toEqual(staysOutdated ? undefined : seen.names);
      names = seen.names;
    }
  });
});
