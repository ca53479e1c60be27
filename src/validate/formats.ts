// Checks the string formats of a schema, such as `date-time` or `cidr`, as the API server does.

import { isIPv4, isIPv6 } from "node:net";
import { canonicalMac, isCidr } from "../lib/ip.ts";
import { parseQuantity } from "../lib/kube/quantity.ts";

/** Matches a date such as 2025-03-04. */
const DATE = /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])$/;
/** Matches a time such as 08:30:00, with an optional fraction, and then Z or an offset. */
const TIME = /^(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:z|[+-]\d\d:\d\d)$/i;
/** Matches up to 63 letters, symbols and digits of any script, with '-' allowed except at the ends. */
const HOST_LABEL = /^[\p{L}\p{S}\d](?:[\p{L}\p{S}\d-]{0,61}[\p{L}\p{S}\d])?$/u;
/** Matches a bare 0, or any text in which a digit is followed by a unit, such as `90s` or `3 days`. */
const DURATION =
  /^[-+]?0$|\d\s*(?:ns|us|µs|ms|s|m|h|hr|d|w|wk|(?:nano|micro|milli|sec|min|hour|day|week)\w*)(?![a-z])/i;
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;
const EMAIL = /^[^@]+@[^@\s]+$/;
/** Matches text that starts with a slash, or with a scheme such as `https:`. */
const ABSOLUTE_URI = /^(?:\/|[a-z][a-z\d+.-]*:)/i;
/** Matches 32 hexadecimal digits in groups of 8-4-4-4-12. The dashes are optional. */
const UUID = /^[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}$/i;
const MAC_SEPARATOR = /[:.-]/;

function isBase64(text: string): boolean {
  // Go's decoder skips line breaks.
  const letters = text.replace(/[\r\n]/g, "");
  return letters.length % 4 === 0 && BASE64.test(letters);
}

function isDateTime(text: string): boolean {
  const dateLength = "2025-03-04".length;
  const date = text.slice(0, dateLength);
  const separator = text.charAt(dateLength);
  const time = text.slice(dateLength + 1);
  return DATE.test(date) && (separator === "T" || separator === "t") && TIME.test(time);
}

function isHostname(text: string): boolean {
  return text.length <= 255 && text.split(".").every((label) => HOST_LABEL.test(label));
}

/** The API server does not accept twelve digits without separators, although `canonicalMac` does. */
function isMac(text: string): boolean {
  return MAC_SEPARATOR.test(text) && canonicalMac(text) !== undefined;
}

function matching(pattern: RegExp): (text: string) => boolean {
  return (text) => pattern.test(text);
}

/** The API server enforces these formats, and ignores all others. In a message, `expected` follows "must be". */
export const FORMATS: Record<string, { expected: string; validate(text: string): boolean }> = {
  byte: { expected: "base64", validate: isBase64 },
  cidr: { expected: "a CIDR such as 10.0.0.0/24", validate: isCidr },
  date: { expected: "a date such as 2025-03-04", validate: matching(DATE) },
  "date-time": { expected: "a time such as 2025-03-04T08:30:00Z", validate: isDateTime },
  duration: { expected: "a duration such as 90s or 1h30m", validate: matching(DURATION) },
  email: { expected: "an e-mail address", validate: matching(EMAIL) },
  hostname: { expected: "a host name", validate: isHostname },
  ipv4: { expected: "an IPv4 address", validate: isIPv4 },
  ipv6: { expected: "an IPv6 address", validate: isIPv6 },
  mac: { expected: "a MAC address", validate: isMac },
  quantity: {
    expected: "a quantity such as 250m or 128Mi",
    validate: (text) => parseQuantity(text) !== undefined,
  },
  uri: { expected: "an absolute URI", validate: matching(ABSOLUTE_URI) },
  uuid: { expected: "a UUID", validate: matching(UUID) },
};
