// Resolves an install-config into the cluster that rules and rendering read.

import { memoized } from "../../lib/collections.ts";
import {
  canonicalJson,
  formatPath,
  type Json,
  type JsonObject,
  objectAt,
  type Path,
  startsWith,
  valueAt,
} from "../../lib/json.ts";
import type { Manifest, Manifests } from "../../model/document.ts";
import type { Location } from "../../model/finding.ts";
import { type Converted, convert } from "./conversion.ts";
import { platformOf, withDefaults } from "./defaults.ts";
import { APPLIED_PLATFORMS, INSTALL_CONFIG, PREFIX, REQUIRED_SETTINGS, SETTINGS, type Settings } from "./kinds.ts";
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
    domain: `${name}.${baseDomainOf(config)}`,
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

/** Without the dot that may end it. */
export function baseDomainOf({ baseDomain }: Config): string {
  return baseDomain.replace(/\.$/, "");
}

/** The annotations that Hive's install needs, and that the install-config lacks. */
export function missingAnnotations({ settings }: Cluster): string[] {
  return REQUIRED_SETTINGS.filter((setting) => !settings[setting]).map((setting) => PREFIX + setting);
}
