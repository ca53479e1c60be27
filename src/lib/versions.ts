import parse from "semver/functions/parse.js";

export interface Version {
  major: number;
  minor: number;
  patch: number;
}

/** A full semantic version, with or without its `v`. */
export function parseVersion(text: string | undefined): Version | undefined {
  return (text?.trim() === text && parse(text)) || undefined;
}

/** Also takes `1` and `1.33`. */
export function parseLooseVersion(text: string | undefined): Version | undefined {
  return parseVersion(text?.replace(/^v?\d+$/, "$&.0").replace(/^v?\d+\.\d+$/, "$&.0"));
}

/** Pre-release and build suffixes do not count. */
export function compareVersions(a: Version, b: Version): number {
  return a.major - b.major || a.minor - b.minor || a.patch - b.patch;
}

/** Negative if `to` is of an older minor. Another major is further than any rule allows. */
export function minorsBetween(from: Version, to: Version): number {
  return (to.major - from.major) * 1000 + to.minor - from.minor;
}
