// Resolves an install-config into the cluster that rules and rendering read.

import { memoized } from "../../lib/collections.ts";
import {
  canonicalJson,
  changedPaths,
  formatPath,
  type Json,
  type JsonObject,
  objectAt,
  type Path,
  startsWith,
  valueAt,
} from "../../lib/json.ts";
import { withoutFields } from "../../lib/json-pointer.ts";
import type { Manifest, Manifests } from "../../model/document.ts";
import type { Location } from "../../model/finding.ts";
import { isEmptyCollection } from "../shared/values.ts";
import { type Converted, convert } from "./conversion.ts";
import { platformOf, withDefaults } from "./defaults.ts";
import { APPLIED_PLATFORMS, INSTALL_CONFIG, PREFIX, SETTINGS, type Settings } from "./kinds.ts";
import { type InstallConfigDocument, metadataText, type Reading } from "./reading.ts";
import type { Config, Machine, MachinePool } from "./types.ts";

export interface Pool extends MachinePool {
  path: Path;
  machine: Machine;
  /** Without what it inherits. */
  ownMachine: JsonObject;
  machinePath: Path;
}

/** An install-config, converted and with its defaults. All paths are in that form. */
export interface Cluster {
  manifest: Manifest;
  reading: Reading;
  converted: Converted;
  config: Config;
  name: string;
  domain: string;
  platform: string;
  /** The block of its platform. */
  site: JsonObject;
  settings: Settings;
  /** The control plane first. */
  pools: readonly Pool[];
  worker: Pool;
  isApplied: boolean;
  isWritten(path: Path): boolean;
  /** Where the user wrote a field, and what they called it. */
  at(path: Path, part?: "key"): Location;
  field(path: Path): string;
}

export const clusterOf = memoized(resolve);

export function clustersIn(manifests: Manifests): Cluster[] {
  return manifests.ofKind(INSTALL_CONFIG).map(clusterOf);
}

function resolve(manifest: Manifest): Cluster {
  const { reading, locate } = manifest.document as InstallConfigDocument;
  const { apiVersion: _version, kind: _kind, metadata: _metadata, ...fields } = manifest.object;
  const converted = convert(fields);
  const config = withDefaults(converted.fields, reading.fields.apiVersion);
  const platform = platformOf(fields);
  const name = metadataText(reading.fields, "name") ?? "";
  const annotations = objectAt(reading.fields, "metadata", "annotations");

  const poolAt = (pool: MachinePool, ...path: Path): Pool => ({
    ...pool,
    path,
    machine: pool.platform?.[platform] ?? {},
    ownMachine: objectAt(converted.fields, ...path, "platform", platform),
    machinePath: [...path, "platform", platform],
  });
  const compute = config.compute.map((pool, index) => poolAt(pool, "compute", index));
  const pools = [
    poolAt(config.controlPlane, "controlPlane"),
    ...(config.arbiter ? [poolAt(config.arbiter, "arbiter")] : []),
    ...compute,
  ];

  const has = (path: Path) => valueAt(converted.fields, ...path) !== undefined;
  /** A pool's field may be written in the platform's defaults. */
  function source(path: Path): Path {
    const pool = pools.find(({ machinePath }) => startsWith(path, machinePath));
    const inherited = pool && ["platform", platform, "defaultMachinePlatform", ...path.slice(pool.machinePath.length)];
    return inherited && !has(path) && has(inherited) ? inherited : path;
  }
  const origin = (path: Path) => converted.origin(source(path));

  return {
    manifest,
    reading,
    converted,
    config,
    name,
    platform,
    pools,
    domain: `${name}.${config.baseDomain.replace(/\.$/, "")}`,
    site: config.platform[platform] ?? {},
    settings: Object.fromEntries(
      SETTINGS.flatMap((key) => (annotations[PREFIX + key] ? [[key, asText(annotations[PREFIX + key])]] : [])),
    ),
    worker: compute.find((pool) => pool.name === "worker") as Pool,
    isApplied: APPLIED_PLATFORMS.includes(platform),
    isWritten: (path) => has(source(path)),
    at: (path, part) => locate(origin(path), part),
    field: (path) => formatPath(reading.spell(origin(path))),
  };
}

/** A list or map stays readable, for the finding that it will get. */
function asText(value: Json | undefined): string {
  return typeof value === "string" ? value : canonicalJson(value);
}

/** A pull secret that is no JSON is a stand-in: Hive overwrites it. */
export function inlinePullSecret({ config: { pullSecret } }: Cluster): string | undefined {
  return pullSecret?.trimStart().startsWith("{") ? pullSecret : undefined;
}

/** Where two configs differ in what only an install reads. Secrets and spelling do not count. */
export function installDifferences(a: Config, b: Config): Path[] {
  const essence = (config: Config) => ({
    ...withoutFields(config as JsonObject, [
      "/pullSecret",
      "/apiVersion",
      "/kind",
      "/metadata",
      "/platform/*/defaultMachinePlatform",
    ]),
    baseDomain: config.baseDomain.replace(/\.$/, ""),
    sshKey: config.sshKey?.trim() ?? "",
    compute: Object.fromEntries(
      config.compute.map(({ replicas, ...pool }) => [pool.name, pool.name === "worker" ? pool : { ...pool, replicas }]),
    ),
  });
  return realChanges(essence(a), essence(b)).map((path) =>
    path[0] === "compute"
      ? path.with(
          1,
          Math.max(
            0,
            b.compute.findIndex(({ name }) => name === path[1]),
          ),
        )
      : path,
  );
}

/** An empty map or list is the same as none. */
export function realChanges(a: Json | undefined, b: Json | undefined): Path[] {
  const isEmpty = (value: Json | undefined) => value === undefined || value === null || isEmptyCollection(value);
  return changedPaths(a, b, []).filter((path) => !isEmpty(valueAt(a, ...path)) || !isEmpty(valueAt(b, ...path)));
}
