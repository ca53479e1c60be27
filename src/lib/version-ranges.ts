// Chooses among the versions of a chart, as Helm does.

import compare from "semver/functions/compare.js";
import satisfies from "semver/functions/satisfies.js";
import valid from "semver/functions/valid.js";

/** An empty range takes any version that is no pre-release. */
export function fitsRange(version: string, range: string): boolean {
  // Helm also takes a comma for "and".
  return version === range || satisfies(version, range.replaceAll(",", " "), { loose: true });
}

/** The version that is written exactly so, or else the highest in the range. */
export function chooseVersion(versions: readonly string[], range: string): string | undefined {
  if (versions.includes(range)) return range;
  const fitting = versions.filter((version) => fitsRange(version, range));
  return fitting.sort((a, b) => compare(a, b, { loose: true })).at(-1);
}

export function isExactVersion(range: string): boolean {
  return valid(range) !== null;
}
