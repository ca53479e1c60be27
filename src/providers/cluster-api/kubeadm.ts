// Reads a kubeadm configuration as Cluster API compares it, when it decides whether a machine is out of date.

import {
  type Json,
  type JsonObject,
  listAt,
  mapChildren,
  objectAt,
  type Path,
  sameJson,
  stringAt,
  valueAt,
} from "../../lib/json.ts";
import { findFields, parsePointer, withField, withoutFields } from "../../lib/json-pointer.ts";
import type { MachineGroup } from "../../model/machines.ts";
import { isEmptyCollection, sortedByName } from "../shared/values.ts";

/** Older versions of Cluster API wrote these values out, so it takes each for the same as no value. */
const FORMER_DEFAULTS = {
  "/format": "cloud-config",
  "/initConfiguration/nodeRegistration/imagePullPolicy": "IfNotPresent",
  "/joinConfiguration/nodeRegistration/imagePullPolicy": "IfNotPresent",
};

/** A control plane changes these in place, or gives them only to later machines. */
const WITHOUT_ROLLOUT = [
  "/clusterConfiguration/dns",
  "/joinConfiguration/discovery",
  "/initConfiguration/timeouts/controlPlaneComponentHealthCheckSeconds",
  "/joinConfiguration/timeouts/controlPlaneComponentHealthCheckSeconds",
];

const COMPONENT_ARGUMENTS = ["/clusterConfiguration/*/extraArgs", "/clusterConfiguration/etcd/local/extraArgs"];
/** Pointers to every list of arguments in a converted KubeadmConfigSpec. */
export const ARGUMENT_LISTS = [...COMPONENT_ARGUMENTS, "/*/nodeRegistration/kubeletExtraArgs"];

/** Takes a converted KubeadmConfigSpec. The order of arguments stays, because another order replaces machines. */
export function comparableConfig(config: JsonObject): JsonObject {
  const defaulted = Object.entries(FORMER_DEFAULTS)
    .filter(([pointer, value]) => valueAt(config, ...parsePointer(pointer)) === value)
    .map(([pointer]) => pointer);
  return objectAt(withoutEmpty(withoutFields(config, defaulted)));
}

function withoutEmpty(value: Json): Json {
  return mapChildren(value, (child, key) => {
    const inner = withoutEmpty(child);
    // An empty list of taints turns off the taints that kubeadm would set.
    return isEmptyCollection(inner) && typeof key === "string" && key !== "taints" ? undefined : inner;
  });
}

/**
 * What the machines of a control plane are built from. `name` is what users call the whole configuration.
 * The first machine is up to date if it matches either initConfiguration or joinConfiguration, and later machines
 * never see initConfiguration. Files do not tell whether the first machine still runs.
 */
export function controlPlaneSettings(spec: Json | undefined, name: string): MachineGroup["builtFrom"] {
  const config = comparableConfig(withoutFields(objectAt(spec, "kubeadmConfigSpec"), WITHOUT_ROLLOUT));
  const { initConfiguration, joinConfiguration, ...common } = config;
  const unsorted = findFields(common, COMPONENT_ARGUMENTS).filter(
    (path) => !sameJson(listAt(common, ...path), sortedByName(listAt(common, ...path))),
  );
  const namesAt = (path: Path) => listAt(common, ...path).map((item) => stringAt(item, "name") ?? "");
  return {
    [name]: unsorted.reduce((all, path) => withField(all, path, sortedByName(listAt(common, ...path))), common),
    // The write that moves an object from v1beta1 to v1beta2 still sorts its arguments, and replaces nothing.
    "the order of arguments (may replace)": Object.fromEntries(unsorted.map((path) => [path.join("/"), namesAt(path)])),
    "initConfiguration (may replace)": initConfiguration,
    "joinConfiguration (may replace)": joinConfiguration,
  };
}
