// Writes a version of Kubernetes as a field has it, and replaces one inside the name of an image.

/** A version as a person or a field gives it. */
export interface WrittenVersion {
  /** Without a leading "v". */
  text: string;
  major: string;
  minor: string;
  patch: string | undefined;
  /** A vendor's part, such as "+vmware.1". */
  suffix: string;
}

const VERSION = /^v?((\d+)\.(\d+)(?:\.(\d+))?([-+][\w.+-]+)?)$/;

export function readVersion(written: string): WrittenVersion | undefined {
  const [, text, major, minor, patch, suffix = ""] = VERSION.exec(written) ?? [];
  return text && major && minor ? { text, major, minor, patch, suffix } : undefined;
}

/** What a field that has `from` must get. If `to` does not tell, this is the end of a sentence that says why. */
export function inFormOf(from: WrittenVersion, to: WrittenVersion): WrittenVersion | string {
  if (from.patch === undefined) return { ...to, text: `${to.major}.${to.minor}`, patch: undefined, suffix: "" };
  if (to.patch === undefined) return `--to needs a full version, like ${from.text}`;
  return from.suffix && !to.suffix ? `--to needs the vendor's part too, like ${from.text}` : to;
}

/** Positive if `a` is newer. Of two that differ only in their suffix, `a` counts as newer. */
export function compareWritten(a: WrittenVersion, b: WrittenVersion): number {
  for (const part of ["major", "minor", "patch"] as const) {
    const difference = Number(a[part] ?? 0) - Number(b[part] ?? 0);
    if (difference !== 0) return difference;
  }
  return a.suffix === b.suffix ? 0 : 1;
}

/** Replaces `from`, written as 1.33.4, 1-33-4, 1_33 or 133. A name that needs a patch which `to` lacks stays as it is. */
export function withVersion(text: string, from: WrittenVersion, to: WrittenVersion): string {
  if (from.suffix && text.includes(from.text)) return text.replaceAll(from.text, to.text);
  // A number of more than two digits is a date or a build, and no patch.
  const withSeparators = new RegExp(`(?<!\\d|\\d\\.)${from.major}([._-])${from.minor}(\\1\\d{1,2})?(?!\\d)`, "g");
  if (!withSeparators.test(text)) {
    const withoutSeparators = new RegExp(`(?<=[a-z][_-]?)${from.major}${from.minor}(?![\\da-z])`, "g");
    return text.replace(withoutSeparators, to.major + to.minor);
  }
  return text.replace(withSeparators, (found, separator, patch) => {
    if (patch === undefined) return [to.major, to.minor].join(separator);
    return to.patch === undefined ? found : [to.major, to.minor, to.patch].join(separator);
  });
}
