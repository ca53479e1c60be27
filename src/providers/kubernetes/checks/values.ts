// The checks of values that many kinds have: names, ports, addresses, paths, selectors and amounts.

import { isIP } from "node:net";
import { isCidr } from "../../../lib/ip.ts";
import type { Json } from "../../../lib/json.ts";
import {
  checkDnsLabel,
  checkDnsSubdomain,
  checkLabelKey,
  checkLabelValue,
  longerThan,
} from "../../../lib/kube/names.ts";
import { parseQuantity } from "../../../lib/kube/quantity.ts";
import {
  all,
  between,
  type Check,
  each,
  fields,
  forbidden,
  is,
  keys,
  NOT_NEGATIVE,
  oneOf,
  refuse,
  required,
  strictText,
  text,
  unless,
  when,
} from "./check.ts";

export const DNS_LABEL = text(checkDnsLabel);
export const DNS_NAME = text(checkDnsSubdomain);
export const LABEL_KEY = text(checkLabelKey);
export const LABEL_VALUE = text(checkLabelValue);
export const LABELS = all(keys(checkLabelKey), each(LABEL_VALUE));
export const PORT = between(1, 65_535);
/** For a field in which 0 means none. */
export const OPTIONAL_PORT = between(0, 65_535);
export const USER_ID = between(0, 2 ** 31 - 1);
export const NEEDS_NAME = required("name");

export function checkPortName(name: string): string | undefined {
  const shape = /[a-z]/.test(name) && !name.includes("--") ? undefined : "needs a letter, and may not have '--'";
  return longerThan(15, name) ?? checkDnsLabel(name) ?? shape;
}

export function checkPathSegment(name: string): string | undefined {
  return /[/%]|^\.\.?$/.test(name) ? "may not have '/' or '%', or be '.' or '..'" : undefined;
}

export function checkDataKey(key: string): string | undefined {
  if (key === "." || key.startsWith("..")) return "may not be '.' or start with '..'";
  return (
    longerThan(253, key) ?? (/^[\w.-]+$/.test(key) ? undefined : "may have only letters, digits, '-', '_' and '.'")
  );
}

/** For a name such as `example.com/controller`. */
export function checkPrefixedName(name: string): string | undefined {
  const [, domain] = /^([^/]+)\/[\w/\-.~%!$&'()*+,;=:]+$/.exec(name) ?? [];
  return domain && !checkDnsSubdomain(domain) ? undefined : "must be a domain and a path, such as example.com/name";
}

/** The server still takes the leading zeros that Node refuses. */
function withoutLeadingZeros(address: string): string {
  return address.replace(/\b0+(?=\d)/g, "");
}

function isServerAddress(address: string): boolean {
  return isIP(withoutLeadingZeros(address)) !== 0;
}

export const ADDRESS = strictText((value) => (isServerAddress(value) ? undefined : "is no IP address"));
export const CIDR = strictText((value) =>
  isCidr(withoutLeadingZeros(value.trim())) ? undefined : "is no range such as 10.0.0.0/24",
);

const isText = (value: Json) => typeof value === "string";

/** A port's number, or the name of a container's port. */
export const PORT_OR_NAME = all(when(isText, strictText(checkPortName)), unless(isText, PORT));

function checkSteps(path: string): string | undefined {
  return path.split("/").includes("..") ? "may not have '..'" : undefined;
}

export const WITHOUT_BACKSTEPS = text(checkSteps);
export const RELATIVE_PATH = text((path) => (path.startsWith("/") ? "may not be absolute" : checkSteps(path)));
/** The kubelet keeps names that start with two dots for itself. */
export const FILE_IN_VOLUME = all(
  RELATIVE_PATH,
  text((path) => (/^\.\.[^/]/.test(path) ? "may not start with '..'" : undefined)),
);

/** The number in `25` or `25%`. */
export function amountIn(value: Json | undefined): number {
  return Number(String(value).replace(/%$/, ""));
}

export const COUNT_OR_PERCENT = all(
  when(
    isText,
    strictText((value) => (/^\d+%$/.test(value) ? undefined : "must be a number without quotes, or a percentage")),
  ),
  unless(isText, NOT_NEGATIVE),
);
export const COUNT_OR_SHARE = all(
  COUNT_OR_PERCENT,
  when((value) => isText(value) && amountIn(value) > 100, refuse("", "may not be over 100%")),
);

export function quantityOf(value: Json | undefined): number {
  return parseQuantity(String(value)) ?? Number.NaN;
}

export const AMOUNT = when((value) => quantityOf(value) < 0, refuse("", "may not be negative"));
export const POSITIVE_AMOUNT = when((value) => quantityOf(value) <= 0, refuse("", "must be more than 0"));

/** One of `matchExpressions`, whatever it selects. */
export function requirement(...operators: readonly string[]): Check {
  return fields(
    { key: strictText(checkLabelKey), operator: oneOf("In", "NotIn", "Exists", "DoesNotExist", ...operators) },
    when(is("operator", "In", "NotIn", ...operators), required("values", "for this operator")),
    when(is("operator", "Exists", "DoesNotExist"), forbidden("values", "for this operator")),
  );
}

export const SELECTOR = fields({
  matchLabels: LABELS,
  matchExpressions: each(requirement(), fields({ values: each(LABEL_VALUE) })),
});
