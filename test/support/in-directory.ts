// A fleet whose targets are folders.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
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
    /** Changes a live object by hand. */
    edit(id, change, target = "default") {
      const object = live(id, target);
      change(object);
      writeFiles(directory, { [`${target}/${id}.yaml`]: object });
    },
  });
}
