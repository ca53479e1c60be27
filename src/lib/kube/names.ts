// Checks names, labels and image references by the rules of Kubernetes.

/** Returns what is wrong with a name, as words that can follow it in a sentence, or undefined if it is valid. */
export type NameCheck = (name: string) => string | undefined;

/** Matches lower-case letters, digits and '-', with a letter or digit at both ends. */
const DNS_LABEL = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?$/;
/** Matches letters, digits, '-', '_' and '.', with a letter or digit at both ends. */
const LABEL_NAME = /^[A-Za-z0-9](?:[-\w.]*[A-Za-z0-9])?$/;

/** Checks only the length of a name, and answers like a NameCheck. */
export function longerThan(limit: number, name: string): string | undefined {
  return name.length > limit ? `has ${name.length} characters, and the limit is ${limit}` : undefined;
}

export function checkDnsLabel(name: string): string | undefined {
  const tooLong = longerThan(63, name);
  if (tooLong) return tooLong;
  if (DNS_LABEL.test(name)) return undefined;
  return "may have only lower-case letters, digits and '-', and must start and end with a letter or digit";
}

/** The older rule, which the names of Services follow. */
export function checkDns1035Label(name: string): string | undefined {
  return checkDnsLabel(name) ?? (/^\d/.test(name) ? "must start with a letter" : undefined);
}

export function checkDnsSubdomain(name: string): string | undefined {
  const tooLong = longerThan(253, name);
  if (tooLong) return tooLong;
  if (name.split(".").every((part) => DNS_LABEL.test(part))) return undefined;
  return "may have only lower-case letters, digits, '-' and '.', with a letter or digit at both ends of each part";
}

export function checkLabelValue(value: string): string | undefined {
  const tooLong = longerThan(63, value);
  if (tooLong) return tooLong;
  if (value === "" || LABEL_NAME.test(value)) return undefined;
  return "may have only letters, digits, '-', '_' and '.', and must start and end with a letter or digit";
}

/** Checks a key of the form `name` or `prefix/name`. */
export function checkLabelKey(key: string): string | undefined {
  const slash = key.indexOf("/");
  if (slash >= 0) {
    const prefixProblem = checkDnsSubdomain(key.slice(0, slash));
    if (prefixProblem) return `has a prefix that ${prefixProblem}`;
  }
  const name = key.slice(slash + 1);
  return name === "" ? "has no name" : checkLabelValue(name);
}

// An image reference has the form [registry[:port]/]path[:tag][@digest].
const REGISTRY = /[A-Za-z\d.-]+(?::\d+)?/.source;
const PATH_PART = /[a-z\d]+(?:(?:[._]|__|-+)[a-z\d]+)*/.source;
const TAG = /\w[\w.-]{0,127}/.source;
const DIGEST = /[A-Za-z][\w+.-]*:[\da-fA-F]{32,}/.source;
const IMAGE = new RegExp(`^(?:${REGISTRY}/)?${PATH_PART}(?:/${PATH_PART})*(?::${TAG})?(?:@${DIGEST})?$`);

export function isImageReference(text: string): boolean {
  return IMAGE.test(text);
}
