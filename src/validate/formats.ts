import { isIPv4, isIPv6 } from "node:net";
import { canonicalMac, isCidr } from "../lib/ip.ts";
import { parseQuantity } from "../lib/kube/quantity.ts";

const DATE = /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])$/;
const TIME = /^(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:z|[+-]\d\d:\d\d)$/i;
const HOST_LABEL = /^[\p{L}\p{S}\d](?:[\p{L}\p{S}\d-]{0,61}[\p{L}\p{S}\d])?$/u;
const DURATION =
  /^[-+]?0$|\d\s*(?:ns|us|µs|ms|s|m|h|hr|d|w|wk|(?:nano|micro|milli|sec|min|hour|day|week)\w*)(?![a-z])/i;

function isBase64(text: string): boolean {
  // Go's decoder skips line breaks.
  const letters = text.replace(/[\r\n]/g, "");
  return letters.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(letters);
}

function matching(pattern: RegExp): (text: string) => boolean {
  return (text) => pattern.test(text);
}

/** The string formats that the API server enforces, each with what it expects. It ignores all others. */
export const FORMATS: Record<string, { expected: string; validate(text: string): boolean }> = {
  byte: { expected: "base64", validate: isBase64 },
  cidr: { expected: "a CIDR such as 10.0.0.0/24", validate: isCidr },
  date: { expected: "a date such as 2025-03-04", validate: matching(DATE) },
  "date-time": {
    expected: "a time such as 2025-03-04T08:30:00Z",
    validate: (text) => DATE.test(text.slice(0, 10)) && /^t$/i.test(text.charAt(10)) && TIME.test(text.slice(11)),
  },
  duration: { expected: "a duration such as 90s or 1h30m", validate: matching(DURATION) },
  email: { expected: "an e-mail address", validate: matching(/^[^@]+@[^@\s]+$/) },
  hostname: {
    expected: "a host name",
    validate: (text) => text.length <= 255 && text.split(".").every(matching(HOST_LABEL)),
  },
  ipv4: { expected: "an IPv4 address", validate: isIPv4 },
  ipv6: { expected: "an IPv6 address", validate: isIPv6 },
  mac: { expected: "a MAC address", validate: (text) => /[:.-]/.test(text) && canonicalMac(text) !== undefined },
  quantity: {
    expected: "a quantity such as 250m or 128Mi",
    validate: (text) => parseQuantity(text) !== undefined,
  },
  uri: { expected: "an absolute URI", validate: matching(/^(?:\/|[a-z][a-z\d+.-]*:)/i) },
  uuid: { expected: "a UUID", validate: matching(/^[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}$/i) },
};
