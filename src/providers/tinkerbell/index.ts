// The provider for EKS Anywhere and its bare-metal servers.

import { type Path, stringAt } from "../../lib/json.ts";
import { idMatcher, type KubeObject, parseId } from "../../lib/kube/object.ts";
import type { KindTraits, Provider } from "../../model/provider.ts";
import { GENERATED_KINDS } from "../cluster-api/generated.ts";
import { MACHINE_SET } from "../cluster-api/kinds.ts";
import { imageFieldsBelow, kubeconfigSecretOf, networksOf } from "../cluster-api/workload.ts";
import { API_GROUPS } from "./api-groups.ts";
import { nativeSteps, renderedSteps } from "./cluster-steps.ts";
import { isRenderedMode } from "./clusters.ts";
import { hardwareCsv } from "./csv/format.ts";
import { CSV } from "./csv/rules.ts";
import { health } from "./health.ts";
import { identitiesOfBmc, identitiesOfCluster, identitiesOfHardware } from "./identities.ts";
import {
  AWS_IAM_CONFIG,
  BMC_MACHINE,
  DATACENTER_CONFIG,
  EKSA_CLUSTER,
  EKSA_KINDS,
  EKSA_NAMESPACE,
  FLUX_CONFIG,
  GITOPS_CONFIG,
  HARDWARE,
  MACHINE_CONFIG,
  OIDC_CONFIG,
  TEMPLATE_CONFIG,
  TINKERBELL_MACHINE,
  WORKFLOW,
} from "./kinds.ts";
import { groupsOfCluster } from "./machines.ts";
import { normalize } from "./normalize.ts";
import { poolReports, poolsIn } from "./pools.ts";
import { probes } from "./probes.ts";
import { repairs } from "./repairs.ts";
import { addressRules } from "./rules/addresses.ts";
import { capacityRules } from "./rules/capacity.ts";
import { changeRules } from "./rules/changes.ts";
import { clusterRules } from "./rules/cluster.ts";
import { companionRules } from "./rules/companions.ts";
import { configRules } from "./rules/configs.ts";
import { groupRules } from "./rules/groups.ts";
import { hardwareRules } from "./rules/hardware.ts";
import { installRules } from "./rules/installs.ts";
import { nodeRules } from "./rules/nodes.ts";
import { passwordRules } from "./rules/passwords.ts";
import { poolRules } from "./rules/pools.ts";
import { referenceRules } from "./rules/references.ts";
import { renderingRules } from "./rules/rendering.ts";
import { serverChangeRules } from "./rules/server-changes.ts";
import { running } from "./running.ts";
import { serverSteps } from "./server-steps.ts";
import { bmcOf, credentialsOf, withClaim } from "./servers.ts";
import { configsOf, namespaceOf, units } from "./units.ts";

/** The datacenter, machine and other configs of all of EKS Anywhere's providers. */
const ANY_CONFIG = "*Config.anywhere.eks.amazonaws.com";
const isConfig = idMatcher([ANY_CONFIG]);

function eksa(replacing: readonly string[]): KindTraits {
  return {
    readLoosely: true,
    readsKeysInAnyCase: true,
    normalize,
    needs: configsOf,
    replacingFields: replacing.map((field) => `/spec/${field}`),
  };
}

/** The images of Tinkerbell's own boot system and of its actions have versions of their own. */
function imagesOfConfig(config: KubeObject): Path[] {
  const isOfTheMachine = (path: Path) =>
    !/^hook/.test(String(path[1])) && (!path.includes("tasks") || path.at(-1) === "IMG_URL");
  return imageFieldsBelow(config, ["spec"]).filter(isOfTheMachine);
}

const OF_GROUPS = ["controlPlaneConfiguration", "workerNodeGroupConfigurations/*"].flatMap((group) =>
  ["kubernetesVersion", "kubeletConfiguration", "certSans", "auditPolicyContent", "apiServerExtraArgs"].map(
    (field) => `${group}/${field}`,
  ),
);

/** EKS Anywhere on bare metal. */
export const tinkerbell: Provider = {
  name: "tinkerbell",
  schemas: "tinkerbell.json",
  apiGroups: API_GROUPS,
  formats: [hardwareCsv],
  rules: [
    Object.values(CSV),
    hardwareRules,
    clusterRules,
    groupRules,
    nodeRules,
    referenceRules,
    configRules,
    companionRules,
    installRules,
    poolRules,
    addressRules,
    passwordRules,
    capacityRules,
    renderingRules,
    changeRules,
    serverChangeRules,
  ].flat(),
  kinds: {
    [HARDWARE]: {
      secretFields: [
        "/spec/userData",
        "/spec/vendorData",
        "/spec/metadata/instance/userdata",
        "/spec/metadata/instance/crypted_root_password",
      ],
      // Turning netboot back on would reinstall a running server at its next boot.
      controlledFields: () => ["/spec/interfaces/*/netboot/allowPXE", "/spec/interfaces/*/disableDhcp"],
      needs: bmcOf,
      mayUse: [BMC_MACHINE],
      identities: identitiesOfHardware,
      category: "server",
      asReported: withClaim,
    },
    [BMC_MACHINE]: { needs: credentialsOf, mayUse: ["Secret"], identities: identitiesOfBmc },
    [EKSA_CLUSTER]: {
      ...eksa([
        "kubernetesVersion",
        "eksaVersion",
        "registryMirrorConfiguration",
        "identityProviderRefs",
        ...OF_GROUPS,
      ]),
      isCluster: true,
      machineGroups: groupsOfCluster,
      identities: identitiesOfCluster,
      mayUse: [ANY_CONFIG],
      secretFields: ["/spec/licenseToken"],
      clusterFacts: (cluster) => ({
        ...networksOf(cluster),
        version: stringAt(cluster, "spec", "kubernetesVersion"),
        endpoint: stringAt(cluster, "spec", "controlPlaneConfiguration", "endpoint", "host"),
      }),
      kubeconfigSecret: ({ metadata }) => kubeconfigSecretOf(metadata.name, EKSA_NAMESPACE),
      versionFields: ["/spec/kubernetesVersion", "/spec/workerNodeGroupConfigurations/*/kubernetesVersion"],
    },
    [DATACENTER_CONFIG]: eksa(["osImageURL", "isoBoot"]),
    [MACHINE_CONFIG]: {
      ...eksa(["osImageURL", "templateRef", "hardwareSelector", "hardwareAffinity", "hostOSConfiguration"]),
      mayUse: [TEMPLATE_CONFIG],
    },
    [TEMPLATE_CONFIG]: eksa(["template"]),
    [OIDC_CONFIG]: eksa([]),
    [AWS_IAM_CONFIG]: eksa([]),
    [FLUX_CONFIG]: eksa([]),
    [GITOPS_CONFIG]: eksa([]),
  },
  traitsByName: (kind) => (isConfig(kind) ? { readBy: [EKSA_CLUSTER], imageFields: imagesOfConfig } : undefined),
  carriesMachines: [`${HARDWARE}/*`, `${EKSA_CLUSTER}/*`],
  namespaceOf,
  sites: (manifests, target) => poolsIn(manifests, target).sites,
  units,
  inputKinds: (target) => (isRenderedMode(target) ? EKSA_KINDS : []),
  observes: [...GENERATED_KINDS, ...[BMC_MACHINE, TINKERBELL_MACHINE, WORKFLOW, MACHINE_SET].map((kind) => ({ kind }))],
  steps(proposed, context) {
    const { kind } = parseId(context.name);
    if (kind === HARDWARE) return serverSteps(proposed, context);
    return kind === EKSA_CLUSTER ? nativeSteps(proposed, context) : renderedSteps(proposed, context);
  },
  repairs,
  health,
  running,
  pools: poolReports,
  probes,
};
