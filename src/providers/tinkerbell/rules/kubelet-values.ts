// Finds the values in a kubelet's settings that stop it, and the amounts that are in the wrong unit.

import { isObject, type Json, type JsonObject, numberAt, objectAt, type Path, stringAt } from "../../../lib/json.ts";
import { didYouMean } from "../../../lib/text.ts";
import { parseDuration } from "../../../lib/time.ts";
import { amountMistake, isValidPercentage } from "../../shared/kubelet-amounts.ts";
import { type FieldType, KUBELET_FIELDS } from "./kubelet-fields.ts";

export interface Fault {
  path: Path;
  /** Follows the field's name. */
  fault: string;
  fix?: string | undefined;
  /** The kubelet would start, but probably not do what was meant. */
  isDoubt?: boolean;
}

type ValueFault = Omit<Fault, "path"> | undefined;

const TYPES: Readonly<Record<FieldType, { is(value: Json): boolean; words: string }>> = {
  duration: { is: isDuration, words: "a duration with its unit, such as 30s or 5m" },
  integer: {
    is: (value) => Number.isInteger(value) || typeof value === "bigint",
    words: "a whole number, without quotes or a unit",
  },
  number: { is: (value) => typeof value === "number", words: "a number" },
  boolean: { is: (value) => typeof value === "boolean", words: "true or false, without quotes" },
  string: { is: (value) => typeof value === "string", words: "a text in quotes" },
  list: { is: Array.isArray, words: "a list" },
  map: { is: isObject, words: "a map" },
};

const CHOICES: Readonly<Record<string, readonly string[]>> = {
  cgroupDriver: ["cgroupfs", "systemd"],
  cpuManagerPolicy: ["none", "static"],
  hairpinMode: ["promiscuous-bridge", "hairpin-veth", "none"],
  memoryManagerPolicy: ["None", "Static"],
  topologyManagerPolicy: ["none", "best-effort", "restricted", "single-numa-node"],
  topologyManagerScope: ["container", "pod"],
};

const RESOURCES = ["cpu", "memory", "ephemeral-storage", "pid"];
const SIGNALS = [
  ...["memory", "allocatableMemory", "pid"].map((name) => `${name}.available`),
  ...["nodefs", "imagefs", "containerfs"].flatMap((name) => [`${name}.available`, `${name}.inodesFree`]),
];

/** The maps whose keys are fixed, and how each value is checked. */
const MAPS: Readonly<Record<string, { keys: readonly string[]; check(text: string, key: string): ValueFault }>> = {
  kubeReserved: { keys: RESOURCES, check: amountFault },
  systemReserved: { keys: RESOURCES, check: amountFault },
  evictionHard: { keys: SIGNALS, check: thresholdFault },
  evictionSoft: { keys: SIGNALS, check: thresholdFault },
  evictionMinimumReclaim: { keys: SIGNALS, check: thresholdFault },
  evictionSoftGracePeriod: {
    keys: SIGNALS,
    check: (text) => (isDuration(text) ? undefined : { fault: `must be ${TYPES.duration.words}` }),
  },
};

export function kubeletFaults(settings: JsonObject): Fault[] {
  const ofFields = Object.entries(settings).flatMap(([field, value]) => fieldFaults(field, value));
  return [...ofFields, ...faultsAcrossFields(settings)];
}

function fieldFaults(field: string, value: Json): Fault[] {
  const type = KUBELET_FIELDS.get(field);
  if (!type || value === null) return [];
  if (!TYPES[type].is(value)) return [{ path: [field], fault: `must be ${TYPES[type].words}` }];
  const choices = CHOICES[field];
  if (choices && value !== "" && !choices.includes(String(value)))
    return [{ path: [field], fault: `must be one of ${choices.join(", ")}` }];
  const ofSize = field === "containerLogMaxSize" && value !== "" ? amountFault(String(value), field) : undefined;
  if (ofSize) return [{ path: [field], ...ofSize }];
  const map = MAPS[field];
  if (!map) return [];
  return Object.entries(objectAt(value)).flatMap(([key, entry]) => {
    const path = [field, key];
    if (entry === null) return [];
    if (!map.keys.includes(key))
      return {
        path,
        fault: "is unknown to the kubelet",
        fix: didYouMean(key, map.keys) ?? `Use ${map.keys.join(", ")}.`,
      };
    if (typeof entry !== "string") return { path, fault: `must be ${TYPES.string.words}` };
    const found = map.check(entry, key);
    return found ? { path, ...found } : [];
  });
}

function isDuration(value: Json): boolean {
  return typeof value === "string" && !Number.isNaN(parseDuration(value));
}

function thresholdFault(text: string, signal: string): ValueFault {
  if (!text.endsWith("%")) return amountFault(text, signal);
  return isValidPercentage(text) ? undefined : { fault: "must be a share from 0% to 100%, or an amount" };
}

function amountFault(text: string, name: string): ValueFault {
  const found = amountMistake(name, text, "setting");
  if (!found) return undefined;
  switch (found.mistake) {
    case "invalid":
      return { fault: `must be an amount such as ${name === "cpu" ? "500m or 2" : "512Mi or 1Gi"}, not ${text}` };
    case "too-many-cores":
      return {
        fault: `is ${text}, which is ${found.amount} whole cores`,
        fix: "Thousandths of a core are written with a small m, such as 500m.",
        isDoubt: true,
      };
    case "too-few-bytes":
      return {
        fault: `is ${text}, which is only ${found.amount} bytes`,
        fix: `For mebibytes, write ${Number.parseFloat(text)}Mi.`,
        isDoubt: true,
      };
  }
}

function* faultsAcrossFields(settings: JsonObject): Iterable<Fault> {
  for (const signal of Object.keys(objectAt(settings, "evictionSoft"))) {
    if (signal in objectAt(settings, "evictionSoftGracePeriod")) continue;
    // These two switch a threshold off.
    if (["0%", "100%"].includes(stringAt(settings, "evictionSoft", signal) ?? "")) continue;
    yield { path: ["evictionSoft", signal], fault: "needs an entry of the same name in evictionSoftGracePeriod" };
  }
  const [highField, lowField] = ["imageGCHighThresholdPercent", "imageGCLowThresholdPercent"];
  // The kubelet's own defaults.
  const [high, low] = [numberAt(settings, highField) ?? 85, numberAt(settings, lowField) ?? 80];
  if (low < 0 || low >= high || high > 100)
    yield {
      path: [highField in settings ? highField : lowField],
      fault: `breaks the order 0 <= ${lowField} (${low}) < ${highField} (${high}) <= 100`,
    };
  const [whole = 0, critical = 0] = ["shutdownGracePeriod", "shutdownGracePeriodCriticalPods"].map((field) =>
    parseDuration(stringAt(settings, field) ?? "0"),
  );
  if (critical > whole)
    yield {
      path: ["shutdownGracePeriodCriticalPods"],
      fault: "cannot be longer than shutdownGracePeriod, of which it is a part",
    };
}
