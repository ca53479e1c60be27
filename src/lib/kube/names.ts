// Kubernetes' rules for names and labels. Each check says what is wrong, or returns undefined.

export type NameCheck = (name: string) => string | undefined;

const DNS_LABEL = /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?$/;
const LABEL_NAME = /^[A-Za-z0-9](?:[-\w.]*[A-Za-z0-9])?$/;

export function longerThan(limit: number, name: string): string | undefined {
  return name.length > limit ? `has ${name.length} characters, and the limit is ${limit}` : undefined;
}

export function checkDnsLabel(name: string): string | undefined {
  const fault = "may have only lower-case letters, digits and '-', and must start and end with a letter or digit";
  return longerThan(63, name) ?? (DNS_LABEL.test(name) ? undefined : fault);
}

export function checkDnsSubdomain(name: string): string | undefined {
  const fault =
    "may have only lower-case letters, digits, '-' and '.', with a letter or digit at both ends of each part";
  return longerThan(253, name) ?? (name.split(".").every((part) => DNS_LABEL.test(part)) ? undefined : fault);
}

export function checkLabelValue(value: string): string | undefined {
  const fault = "may have only letters, digits, '-', '_' and '.', and must start and end with a letter or digit";
  return longerThan(63, value) ?? (value === "" || LABEL_NAME.test(value) ? undefined : fault);
}

export function checkLabelKey(key: string): string | undefined {
  const slash = key.indexOf("/");
  const prefixFault = slash < 0 ? undefined : checkDnsSubdomain(key.slice(0, slash));
  if (prefixFault) return `has a prefix that ${prefixFault}`;
  const name = key.slice(slash + 1);
  return name === "" ? "has no name" : checkLabelValue(name);
}

const PATH_PART = "[a-z\\d]+(?:(?:[._]|__|-+)[a-z\\d]+)*";
const IMAGE = new RegExp(
  `^(?:[A-Za-z\\d.-]+(?::\\d+)?/)?${PATH_PART}(?:/${PATH_PART})*(?::\\w[\\w.-]{0,127})?(?:@[A-Za-z][\\w+.-]*:[\\da-fA-F]{32,})?$`,
);

export function isImageReference(text: string): boolean {
  return IMAGE.test(text);
}
