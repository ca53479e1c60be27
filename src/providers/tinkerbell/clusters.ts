// Reads an EKS Anywhere cluster, with its defaults filled in and its references followed.

import { memoized } from "../../lib/collections.ts";
import type { Path } from "../../lib/json.ts";
import { formatId, groupKind, groupOf, type KubeObject } from "../../lib/kube/object.ts";
import { type LabelSelector, selects } from "../../lib/kube/selector.ts";
import { parseSshKey } from "../../lib/ssh-key.ts";
import { parseLooseVersion } from "../../lib/versions.ts";
import { type Manifest, type Manifests, specOf } from "../../model/document.ts";
import type { Location } from "../../model/finding.ts";
import type { TargetConfig } from "../../model/fleet.ts";
import { CONTROL_PLANE_GROUP } from "../../model/running.ts";
import { nearestFinder } from "../shared/nearest.ts";
import { EKSA_CLUSTER } from "./kinds.ts";
import type {
  AwsIamSpec,
  ClusterSpec,
  DatacenterSpec,
  GroupSpec,
  MachineSpec,
  OidcSpec,
  Ref,
  Settings,
  Workflow,
} from "./types.ts";

/** A well-typed manifest with its typed spec. Paths are within `spec`. */
export interface Config<Spec> {
  manifest: Manifest;
  name: string;
  spec: Spec;
  at(...path: Path): Location;
}

/** The control plane or a worker group, with its defaults filled in and its references followed. */
export interface Group {
  name: string;
  isControlPlane: boolean;
  path: Path;
  spec: GroupSpec;
  count: number;
  version: string;
  rollout: string;
  maxSurge: number;
  machine: Config<MachineSpec> | undefined;
  template: Config<{ template: Workflow }> | undefined;
}

export interface Cluster extends Config<ClusterSpec> {
  isTinkerbell: boolean;
  management: string;
  isSelfManaged: boolean;
  datacenter: Config<DatacenterSpec> | undefined;
  oidc: Config<OidcSpec> | undefined;
  awsIam: Config<AwsIamSpec> | undefined;
  /** A FluxConfig or a GitOpsConfig. */
  gitOps: Config<unknown> | undefined;
  /** The control plane first. */
  groups: [Group, ...Group[]];
}

export function configOf<Spec>(manifest: Manifest): Config<Spec> {
  const { object, document } = manifest;
  return {
    manifest,
    name: object.metadata.name,
    spec: specOf<Spec>(object),
    at: (...path) => document.locate(["spec", ...path]),
  };
}

export function idOfRef({ apiVersion, metadata }: KubeObject, { kind, name }: Ref = {}): string | undefined {
  return kind && name
    ? formatId({ kind: groupKind(groupOf(apiVersion), kind), namespace: metadata.namespace, name })
    : undefined;
}

export function settingsOf(target: TargetConfig): Settings {
  return target.providers.tinkerbell ?? {};
}

export function isRenderedMode(target: TargetConfig): boolean {
  return settingsOf(target).mode === "rendered";
}

/** The EKS Anywhere clusters of any provider. */
export const allClusters = memoized((manifests: Manifests): Cluster[] => {
  const roots = manifests.ofKind(EKSA_CLUSTER);
  const find = nearestFinder(roots.length > 0 ? manifests.all : []);
  return roots.map((root) => resolveCluster(root, (id) => find(id, root.file)));
});

export function clustersIn(manifests: Manifests): Cluster[] {
  return allClusters(manifests).filter(({ isTinkerbell }) => isTinkerbell);
}

export function resolveCluster(manifest: Manifest, find: (id: string | undefined) => Manifest | undefined): Cluster {
  const cluster = configOf<ClusterSpec>(manifest);
  const { spec } = cluster;
  function follow<Spec>(ref: Ref | undefined): Config<Spec> | undefined {
    const found = find(idOfRef(manifest.object, ref));
    return found?.wellTyped ? configOf<Spec>(found) : undefined;
  }
  const identityRef = (kind: string) => spec.identityProviderRefs?.find((ref) => ref.kind === kind);
  const isTinkerbell = spec.datacenterRef?.kind === "TinkerbellDatacenterConfig";

  function group(own: GroupSpec, name: string, path: Path): Group {
    const isControlPlane = path.length === 1;
    const isMachineConfig = !isTinkerbell || own.machineGroupRef?.kind === "TinkerbellMachineConfig";
    const machine = isMachineConfig ? follow<MachineSpec>(own.machineGroupRef) : undefined;
    const templateName = machine?.spec.templateRef?.name;
    return {
      name,
      isControlPlane,
      path,
      spec: own,
      machine,
      count: own.count ?? own.autoscalingConfiguration?.minCount ?? (isControlPlane ? 0 : 1),
      version: own.kubernetesVersion || spec.kubernetesVersion || "",
      rollout: own.upgradeRolloutStrategy?.type || "RollingUpdate",
      maxSurge: own.upgradeRolloutStrategy?.rollingUpdate?.maxSurge ?? 1,
      template: templateName ? follow({ kind: "TinkerbellTemplateConfig", name: templateName }) : undefined,
    };
  }

  const workers = (spec.workerNodeGroupConfigurations ?? []).map((each, index) =>
    group(each, each.name || (index === 0 ? "md-0" : ""), ["workerNodeGroupConfigurations", index]),
  );
  const management = spec.managementCluster?.name || cluster.name;
  return {
    ...cluster,
    isTinkerbell,
    management,
    isSelfManaged: management === cluster.name,
    datacenter: follow(spec.datacenterRef),
    oidc: follow(identityRef("OIDCConfig")),
    awsIam: follow(identityRef("AWSIamConfig")),
    gitOps: follow(spec.gitOpsRef),
    groups: [
      group(spec.controlPlaneConfiguration ?? {}, CONTROL_PLANE_GROUP, ["controlPlaneConfiguration"]),
      ...workers,
    ],
  };
}

/** The ids of a cluster and of the configs that it uses. */
export function sourcesOf({ manifest, datacenter, oidc, awsIam, groups }: Cluster): string[] {
  const configs = [datacenter, oidc, awsIam, ...groups.flatMap(({ machine, template }) => [machine, template])];
  return [...new Set([manifest.id, ...configs.flatMap((config) => config?.manifest.id ?? [])])];
}

export function minorOf(version: string): number {
  return parseLooseVersion(version)?.minor ?? Number.NaN;
}

/** The address of the control plane. Empty if it is not set. */
export function endpointOf({ groups: [controlPlane] }: Cluster): string {
  return controlPlane.spec.endpoint?.host ?? "";
}

export function imageOf({ datacenter }: Cluster, { machine }: Group): string | undefined {
  return machine?.spec.osImageURL || datacenter?.spec.osImageURL;
}

/** A server may be picked if it matches any one of these. */
export function termsOf({ hardwareSelector, hardwareAffinity }: MachineSpec): LabelSelector[] {
  return (
    hardwareAffinity?.required.map(({ labelSelector }) => labelSelector) ??
    (hardwareSelector ? [{ matchLabels: hardwareSelector }] : [])
  );
}

export function matchesAny(terms: readonly LabelSelector[], hardware: KubeObject): boolean {
  return terms.some((term) => selects(term, hardware.metadata.labels ?? {}));
}

/** An authorized key without its options and comment; undefined if it does not parse. */
export function bareKey(line = ""): string | undefined {
  const key = parseSshKey(line);
  return key && key.label === key.type ? `${key.type} ${key.base64}` : undefined;
}

export function firstKey({ users }: MachineSpec): string | undefined {
  return users?.[0]?.sshAuthorizedKeys[0] || undefined;
}
