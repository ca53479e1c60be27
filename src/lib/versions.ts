// Parses and compares semantic versions, such as those of Kubernetes.

import parse from "semver/functions/parse.js";

export interface Version {
  major: number;
  minor: number;
  patch: number;
}

const MAJOR_ONLY = /^v?\d+$/;
const MAJOR_AND_MINOR_ONLY = /^v?\d+\.\d+$/;
/** A step to another major version counts as this many minors, which is more than any rule allows. */
const MINORS_PER_MAJOR = 1000;

/** Parses a full semantic version, with or without a leading `v`. It returns undefined for any other text. */
export function parseVersion(text: string | undefined): Version | undefined {
  // The library would accept spaces around the version.
  if (!text || text.trim() !== text) return undefined;
  return parse(text) ?? undefined;
}

/** Like `parseVersion`, but it also accepts `1` and `1.33`, and takes the missing numbers for zero. */
export function parseLooseVersion(text: string | undefined): Version | undefined {
  if (!text) return undefined;
  if (MAJOR_ONLY.test(text)) return parseVersion(`${text}.0.0`);
  if (MAJOR_AND_MINOR_ONLY.test(text)) return parseVersion(`${text}.0`);
  return parseVersion(text);
}

/** Returns a negative number if `a` is older than `b`. Pre-release and build suffixes are ignored. */
export function compareVersions(a: Version, b: Version): number {
  return a.major - b.major || a.minor - b.minor || a.patch - b.patch;
}

/** Counts the minor versions from one version to another. The result is negative if `to` has an older minor. */
export function minorsBetween(from: Version, to: Version): number {
  return (to.major - from.major) * MINORS_PER_MAJOR + to.minor - from.minor;
}

/** Whether one version only says more than another, as v1.31.4+vmware.1 does beside v1.31.4. A leading v is ignored. */
export function continues(longer: string, shorter: string): boolean {
  const [long = "", short = ""] = [longer, shorter].map((version) => version.replace(/^v/, ""));
  return long.startsWith(short) && /^(?:[.+-]|$)/.test(long.slice(short.length));
}
