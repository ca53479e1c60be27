// A fleet whose targets are folders.

import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { parse } from "yaml";
import { lazy } from "../../src/lib/collections.ts";
import { createFleet } from "./cli.ts";
import { scratch } from "./programs.ts";
import { writeFiles } from "./repo.ts";

/** A fleet on the embedded target. */
export function fleetInDirectory(files) {
  const directory = scratch();
  const file = (id, target = "default") => join(directory, target, `${id}.yaml`);
  const live = (id, target) =>
    existsSync(file(id, target)) ? parse(readFileSync(file(id, target), "utf8")) : undefined;
  return Object.assign(createFleet(files, ["--directory", directory]), {
    directory,
    file,
    live,
    loseInventory: () => rmSync(join(directory, "default", ".fleetwright", "inventory")),
    /** Changes a live object by hand. */
    edit(id, change, target = "default") {
      const object = live(id, target);
      change(object);
      writeFiles(directory, { [`${target}/${id}.yaml`]: object });
    },
  });
}

/** The same, after a first sync that has applied everything. */
export async function syncedInDirectory(files) {
  const fleet = fleetInDirectory(files);
  expect(await fleet.sync()).toMatchObject({ code: 0, status: { state: "synced" } });
  return fleet;
}

/**
 * For a start that several tests of one file share: `setUp` runs for the first, and each later call puts the fleet back
 * as `setUp` left it. It keeps its folders, as the inventory and the cache know them by path. So there is one at a time.
 */
export function rewinding(setUp) {
  const saved = lazy(async () => {
    const fleet = await setUp();
    const copies = [fleet.work, fleet.origin, fleet.cache, fleet.directory].map((folder) => [folder, scratch()]);
    for (const [folder, copy] of copies) cpSync(folder, copy, { recursive: true });
    return { fleet, copies };
  });
  return async () => {
    const { fleet, copies } = await saved();
    for (const [folder, copy] of copies) {
      rmSync(folder, { recursive: true });
      cpSync(copy, folder, { recursive: true });
    }
    return fleet;
  };
}
