// Damages each file of the cached clone in turn, and syncs.

import { cpSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createFleet } from "../../support/cli.ts";
import { configMap } from "../../support/objects.ts";
import { scratch } from "../../support/programs.ts";
import { git } from "../../support/repo.ts";

test("whichever pack or index of the cache is damaged, a removal goes through by the second sync", async () => {
  const live = scratch();
  const edition = (mode, ...names) => ({ "all.yaml": names.map((name) => configMap(name, "default", { mode })) });
  const fleet = createFleet(edition("1", "a", "b"), ["--directory", live]);
  await fleet.sync();
  await fleet.change(edition("2", "a", "b"));
  // The tip is fetched, and the commit before it is still needed.
  const tip = fleet.push(edition("3", "a"));
  await fleet.sync("--report-only");
  const saved = [live, fleet.cache].map((folder) => [folder, scratch()]);
  for (const [folder, copy] of saved) cpSync(folder, copy, { recursive: true });
  const reported = git(fleet.origin, "rev-parse", "fleet-status");
  const files = readdirSync(fleet.cache, { recursive: true }).filter((name) => /\.(?:pack|idx)$/.test(name));
  expect(files.length).toBeGreaterThanOrEqual(6);

  for (const file of files) {
    for (const [folder, copy] of saved) {
      rmSync(folder, { recursive: true });
      cpSync(copy, folder, { recursive: true });
    }
    git(fleet.origin, "branch", "--force", "fleet-status", reported);
    writeFileSync(join(fleet.cache, file), "damaged");
    const first = await fleet.sync();
    const { status, stderr } = first.code === 0 ? first : await fleet.sync();
    expect
      .soft(status, `${file}: ${status.message} ${stderr}`)
      .toMatchObject({ state: "synced", appliedRevision: tip });
  }
});
