// Tells a target's own files from those of its add-ons.

import type { Path } from "../lib/json.ts";
import { quote } from "../lib/text.ts";
import type { RepositoryView } from "../manifest/renderer.ts";
import { isWithin, normalPattern } from "../manifest/selection.ts";
import type { Finding, Location } from "../model/finding.ts";
import type { TargetConfig } from "../model/fleet.ts";
import { emptyPath } from "./target-files.ts";

export function addonPathsOf({ addons = [] }: TargetConfig): string[] {
  return addons.flatMap(({ paths }) => paths);
}

/** A target gets its add-ons' files too only where its own `paths` name them, and not just a folder above them. */
export function onlyForAddons(config: TargetConfig, { select }: RepositoryView): Set<string> {
  const patterns = addonPathsOf(config).map(normalPattern);
  const named = (config.paths ?? []).filter((path) =>
    patterns.some((pattern) => isWithin(pattern, normalPattern(path))),
  );
  const forBoth = new Set(named.flatMap(select));
  return new Set(patterns.flatMap(select).filter((path) => !forBoth.has(path)));
}

/** `at` takes a path within the target's settings. */
export function emptyAddonPaths(
  { name, addons = [] }: TargetConfig,
  { select, snapshot }: RepositoryView,
  at: (...path: Path) => Location,
): Finding[] {
  return addons.flatMap(({ paths }, item) =>
    paths.flatMap((path, index) =>
      select(path).length > 0
        ? []
        : emptyPath(
            snapshot,
            `${quote(path)} of the add-ons of target ${name}`,
            path,
            at("addons", item, "paths", index),
          ),
    ),
  );
}
