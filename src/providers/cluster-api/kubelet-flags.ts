// Finds the values of a kubelet's flags that stop it at its start, or that are in a unit which nobody means.

import { checkLabelKey, checkLabelValue } from "../../lib/kube/names.ts";
import { quote } from "../../lib/text.ts";
import { parseDuration } from "../../lib/time.ts";
import { amountMistake, isValidPercentage } from "../shared/kubelet-amounts.ts";
import { isRefusedByKubelet } from "../shared/node-labels.ts";

export interface FlagFault {
  message: string;
  fix: string;
  /** The kubelet exits. Otherwise it runs, with a value that is probably a slip. */
  isFatal: boolean;
}

/** cloud-init or a shell fills these in on the machine. */
const PLACEHOLDER = /\{\{|\{%|\$/;
/** A command may replace such a word before kubeadm runs. */
const MARKER = /^[_@%<]*[A-Z][A-Z\d_]+[@%>]*$/;
const DURATION_FLAG =
  /(?:-frequency|-timeout|-transition-period|-agg-period|-ttl(?:-\w+)?|-ttl-duration|-quota-period)$/;
const INTEGER_FLAGS = [
  ...["max-pods", "pods-per-core", "pod-max-pids", "max-open-files", "container-log-max-files", "v"],
  ...["image-gc-high-threshold", "image-gc-low-threshold", "eviction-max-pod-grace-period"],
  ...["event-burst", "event-qps", "kube-api-burst", "registry-burst", "registry-qps"],
];

const isFilledInLater = (text: string) => PLACEHOLDER.test(text) || MARKER.test(text);
const fatal = (message: string, fix: string): FlagFault => ({ message, fix, isFatal: true });
const slip = (message: string, fix: string): FlagFault => ({ message, fix, isFatal: false });

function labelFault(key: string, value: string): FlagFault | undefined {
  if (isRefusedByKubelet(key)) {
    const fix = "Use a domain of your own. A node-role label goes in the metadata of the machine's template.";
    return fatal(`a kubelet may not give its node the label ${key}`, fix);
  }
  const fault = checkLabelKey(key) ?? (isFilledInLater(value) ? undefined : checkLabelValue(value));
  return fault ? fatal(`label ${quote(`${key}=${value}`)} ${fault}`, "Correct the label.") : undefined;
}

function amountFault(name: string, text: string): FlagFault | undefined {
  if (isFilledInLater(text)) return undefined;
  const found = amountMistake(name, text, "flag");
  if (!found) return undefined;
  switch (found.mistake) {
    case "invalid":
      return fatal(`${quote(text)} is no quantity for ${name}`, "Write it as 500Mi or 1Gi, and CPU as 250m or 1.");
    case "too-few-bytes":
      return slip(
        `${name} ${text} is only ${found.amount} bytes`,
        "Write Mi or Gi. A small m means thousandths of a byte.",
      );
    case "too-many-cores":
      return slip(`cpu ${text} is ${found.amount} cores`, "Write thousandths of a core with a small m, as in 250m.");
  }
}

function thresholdFault(signal: string, text: string): FlagFault | undefined {
  if (!text.endsWith("%")) return amountFault(signal, text);
  if (isValidPercentage(text) || isFilledInLater(text)) return undefined;
  return fatal(`${quote(text)} is no percentage`, "Write 0% to 100%.");
}

function durationFault(_name: string, text: string): FlagFault | undefined {
  if (isFilledInLater(text) || !Number.isNaN(parseDuration(text))) return undefined;
  return fatal(`${quote(text)} is no duration`, "Write it with the units h, m and s, such as 90s.");
}

/** The flags that hold comma-separated pairs, each with the sign between key and value, and the check of a pair. */
const PAIRS: ReadonlyMap<string, [string, (key: string, value: string) => FlagFault | undefined]> = new Map([
  ["node-labels", ["=", labelFault]],
  ["kube-reserved", ["=", amountFault]],
  ["system-reserved", ["=", amountFault]],
  ["eviction-hard", ["<", thresholdFault]],
  ["eviction-soft", ["<", thresholdFault]],
  ["eviction-minimum-reclaim", ["=", thresholdFault]],
  ["eviction-soft-grace-period", ["=", durationFault]],
]);

function singleFault(flag: string, value: string): FlagFault | undefined {
  if (flag === "container-log-max-size") return amountFault(flag, value);
  if (DURATION_FLAG.test(flag)) return durationFault(flag, value);
  if (!INTEGER_FLAGS.includes(flag) || isFilledInLater(value) || /^[+-]?\d+$/.test(value)) return undefined;
  return fatal(`${quote(value)} is no integer`, "Write a whole number, without a unit.");
}

export function flagFaults(flag: string, written: string): FlagFault[] {
  // The flags pass through a line of systemd's, which removes quotes.
  const value = written.replace(/\{\{.*?\}\}/gs, "$$").replace(/["']/g, "");
  const [sign, check] = PAIRS.get(flag) ?? [];
  if (!sign || !check) {
    const fault = singleFault(flag, value);
    return fault ? [fault] : [];
  }
  return value.split(",").flatMap((pair) => {
    const [key = "", ...rest] = pair.split(sign).map((part) => part.trim());
    if (key === "" || isFilledInLater(key)) return [];
    if (rest.length === 0) return fatal(`${quote(pair)} has no ${sign}`, `Write each entry as name${sign}value.`);
    return check(key, rest.join(sign)) ?? [];
  });
}
