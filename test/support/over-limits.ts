// Input that is past each of the limits on what is read.

import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "./programs.ts";
import { writeFiles } from "./repo.ts";

const HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\n";
const manifest = (rest) => writeFiles(scratch(), { "a.yaml": HEAD + rest });
const levels = Array.from({ length: 30 }, (_, level) => level);

/** For each limit on input, what makes a folder that is past it. */
export const OVER_LIMITS = {
  size: () => manifest(`# ${"x".repeat(33 << 20)}`),
  nesting: () => manifest(`data: ${"[".repeat(100_000)}`),
  aliases: () => manifest(`a0: &a0 [x]\n${levels.map((n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join("")}`),
  links() {
    const folder = writeFiles(scratch(), Object.fromEntries([...levels, 30].map((n) => [`${n}/notes.txt`, ""])));
    for (const n of levels) for (const name of ["a", "b"]) symlinkSync(`../${n + 1}`, join(folder, `${n}/${name}`));
    return folder;
  },
};
