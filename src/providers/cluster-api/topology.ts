// Reads a Cluster's topology together with its ClusterClass: parts, templates, patches and variables.

import { memoized } from "../../lib/collections.ts";
import { type Json, listAt, type Path, valueAt } from "../../lib/json.ts";
import { groupOf } from "../../lib/kube/object.ts";
import type { Manifests, ManifestsById } from "../../model/document.ts";
import { CONTROL_PLANE_GROUP } from "../../model/running.ts";
import { CLUSTER, MAX_SIZE, MIN_SIZE } from "./kinds.ts";
import { classIdOf, kindOfRef } from "./references.ts";
import { allShaped, findShaped, type Shaped } from "./shape.ts";
import type {
  ClassEntry,
  ClassSpec,
  ClusterSpec,
  Meta,
  PatchDefinition,
  Ref,
  Topology,
  TopologyEntry,
  Variable,
  VariableDefinition,
} from "./types.ts";

const WORKER_LISTS = ["machineDeployments", "machinePools"] as const;
type Role = "controlPlane" | (typeof WORKER_LISTS)[number];

/** Pointers within `spec` to the control plane and the workers, in a Cluster's topology or in a ClusterClass. */
export const ENTRIES = ["/topology/controlPlane", "/topology/workers/*/*", "/controlPlane", "/workers/*/*"];

export interface TopologyCluster {
  cluster: Shaped<ClusterSpec>;
  topology: Topology;
  classId: string;
  /** Undefined if it is not in the repository. */
  clusterClass: Shaped<ClassSpec> | undefined;
}

/** The control plane or a worker entry of a Cluster, with its counterpart in the class. */
export interface Part {
  role: Role;
  name: string;
  path: Path;
  entry: TopologyEntry;
  inClass: ClassEntry | undefined;
}

/** A template that a class names. */
export interface ClassTemplate {
  role: Role | "infrastructure";
  /** The worker class that it belongs to. */
  workerClass?: string | undefined;
  purpose: "cluster" | "control plane" | "machine" | "bootstrap";
  ref: Ref;
  path: Path;
}

export function topologyOf(cluster: Shaped<ClusterSpec>, manifests: ManifestsById): TopologyCluster | undefined {
  const { topology } = cluster.spec;
  if (!topology) return undefined;
  const classId = classIdOf(cluster.manifest.object) ?? "";
  return { cluster, topology, classId, clusterClass: findShaped<ClassSpec>(manifests, classId) };
}

export const topologyClusters = memoized((manifests: Manifests): readonly TopologyCluster[] =>
  allShaped<ClusterSpec>(manifests, CLUSTER).flatMap((cluster) => topologyOf(cluster, manifests) ?? []),
);

export function partsOf({ topology, clusterClass }: Pick<TopologyCluster, "topology" | "clusterClass">): Part[] {
  const workers = WORKER_LISTS.flatMap((role) =>
    (topology.workers?.[role] ?? []).map((entry, index) => ({
      role,
      name: entry.name ?? "",
      path: ["topology", "workers", role, index],
      entry,
      inClass: clusterClass?.spec.workers?.[role]?.find((each) => each.class === entry.class),
    })),
  );
  const [entry, inClass] = [topology.controlPlane ?? {}, clusterClass?.spec.controlPlane];
  return [
    { role: "controlPlane", name: CONTROL_PLANE_GROUP, path: ["topology", "controlPlane"], entry, inClass },
    ...workers,
  ];
}

export function templatesOf({ infrastructure, controlPlane, workers }: ClassSpec): ClassTemplate[] {
  const candidates = [
    { role: "infrastructure", purpose: "cluster", ref: infrastructure?.templateRef, path: ["infrastructure"] },
    { role: "controlPlane", purpose: "control plane", ref: controlPlane?.templateRef, path: ["controlPlane"] },
    {
      role: "controlPlane",
      purpose: "machine",
      ref: controlPlane?.machineInfrastructure?.templateRef,
      path: ["controlPlane", "machineInfrastructure"],
    },
    ...WORKER_LISTS.flatMap((role) =>
      (workers?.[role] ?? []).flatMap(({ class: workerClass, bootstrap, infrastructure: machines }, index) => [
        {
          role,
          workerClass,
          purpose: "bootstrap",
          ref: bootstrap?.templateRef,
          path: ["workers", role, index, "bootstrap"],
        } as const,
        {
          role,
          workerClass,
          purpose: "machine",
          ref: machines?.templateRef,
          path: ["workers", role, index, "infrastructure"],
        } as const,
      ]),
    ),
  ] as const;
  return candidates.flatMap(({ ref, path, ...rest }) => (ref ? { ...rest, ref, path: [...path, "templateRef"] } : []));
}

export function templatesFor(spec: ClassSpec, { role, entry }: Part): ClassTemplate[] {
  return templatesOf(spec).filter((template) => template.role === role && template.workerClass === entry.class);
}

export function patchSelects({ selector }: PatchDefinition, { role, ref, workerClass = "" }: ClassTemplate): boolean {
  if (kindOfRef(ref) !== kindOfRef({ apiGroup: groupOf(selector.apiVersion), kind: selector.kind })) return false;
  const { controlPlane, infrastructureCluster, machineDeploymentClass, machinePoolClass } = selector.matchResources;
  if (role === "controlPlane") return Boolean(controlPlane);
  if (role === "infrastructure") return Boolean(infrastructureCluster);
  const names = (role === "machineDeployments" ? machineDeploymentClass : machinePoolClass)?.names ?? [];
  return names.some((name) => matchesName(name, workerClass));
}

function matchesName(pattern: string, name: string): boolean {
  if (pattern.startsWith("*")) return name.endsWith(pattern.slice(1));
  return pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern;
}

/** The class's variables, and whether an extension may define more that the file does not show. */
export function definitionsOf({ spec, manifest }: Shaped<ClassSpec>): {
  definitions: VariableDefinition[];
  isComplete: boolean;
} {
  const own = spec.variables ?? [];
  if (!spec.patches?.some((patch) => patch.external?.discoverVariablesExtension))
    return { definitions: own, isComplete: true };
  const discovered = listAt(manifest.document.value, "status", "variables").flatMap((variable) => {
    const [name, schema] = [valueAt(variable, "name"), valueAt(variable, "definitions", 0, "schema")];
    const required = valueAt(variable, "definitions", 0, "required") === true;
    return valueAt(schema, "openAPIV3Schema") ? ({ name, required, schema } as VariableDefinition) : [];
  });
  const definitions = [...own, ...discovered.filter(({ name }) => !own.some((each) => each.name === name))];
  return { definitions, isComplete: discovered.length > 0 };
}

/** What a Cluster itself says of a variable for one part: its override, else the cluster's value. */
export function givenValue(topology: Topology, entry: TopologyEntry, name: string): Json | undefined {
  const variables = [...(entry.variables?.overrides ?? []), ...(topology.variables ?? [])];
  return variables.find((variable) => variable.name === name)?.value;
}

/** A variable's value for the whole cluster: the given one, else the default. */
export function variableValue(topology: Topology, { name, schema }: VariableDefinition): Json | undefined {
  const given = givenValue(topology, {}, name);
  return given === undefined ? schema.openAPIV3Schema.default : given;
}

/** Every list of variables, with the role and name of the part that owns it. The cluster's own has the owner "". */
export function variableLists(cluster: TopologyCluster): { owner: string; path: Path; variables: Variable[] }[] {
  const overrides = partsOf(cluster).map(({ role, name, path, entry }) => ({
    owner: `${role}/${name}`,
    path: [...path, "variables", "overrides"],
    variables: entry.variables?.overrides ?? [],
  }));
  return [{ owner: "", path: ["topology", "variables"], variables: cluster.topology.variables ?? [] }, ...overrides];
}

export function definesHealthCheck(entry: Pick<ClassEntry, "healthCheck"> | undefined): boolean {
  const { checks, remediation } = entry?.healthCheck ?? {};
  return (
    Object.keys(checks ?? {}).length > 0 ||
    remediation?.triggerIf !== undefined ||
    remediation?.maxInFlight !== undefined ||
    remediation?.templateRef !== undefined
  );
}

export function autoscalerBounds(...metas: readonly (Meta | undefined)[]): {
  min: string | undefined;
  max: string | undefined;
} {
  const annotations = Object.assign({}, ...metas.map((meta) => meta?.annotations));
  return { min: annotations[MIN_SIZE], max: annotations[MAX_SIZE] };
}

export function isAutoscaled(...metas: readonly (Meta | undefined)[]): boolean {
  const { min, max } = autoscalerBounds(...metas);
  return min !== undefined && max !== undefined;
}
