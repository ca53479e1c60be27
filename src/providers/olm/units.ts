// Forms a unit from each operator, and from each OperatorGroup, Subscription and CatalogSource.

import { remember } from "../../lib/collections.ts";
import { withField } from "../../lib/json-pointer.ts";
import { CRD, idOf, type KubeObject, kindDefinedBy, NAMESPACE, PRUNE_ANNOTATION } from "../../lib/kube/object.ts";
import { someOf } from "../../lib/text.ts";
import { compareVersions, parseVersion } from "../../lib/versions.ts";
import type { Live } from "../../model/backend.ts";
import type { Manifests } from "../../model/document.ts";
import { isMarkedToKeep } from "../../model/marks.ts";
import type { UnitContext } from "../../model/provider.ts";
import type { Member, Unit } from "../../model/unit.ts";
import { defaultTargets, groupsByNamespace, missingModes, targetsOf } from "./groups.ts";
import { CATALOG, CSV, GROUP, SUBSCRIPTION } from "./kinds.ts";
import { ancestorsOf, currentOperators, type Operator } from "./operators.ts";
import { accountsOf, csvOf, deploymentsOf, type Reach, rolesOf } from "./render.ts";
import { isStranded, predecessorOf } from "./succession.ts";

/** The `subject` of an operator's unit. */
export interface Installation {
  operator: Operator;
  /** We install its strategy ourselves. */
  isDirect: boolean;
  /** The ids of the CSVs that it replaces. */
  ancestors: readonly string[];
  reach(live: Live): Reach | undefined;
  /** The name of the CSV that it takes over from under OLM. */
  predecessor(live: Live): string | undefined;
}

export function installationOf(unit: Unit | undefined): Installation | undefined {
  return unit?.provider === "olm" ? (unit.subject as Installation | undefined) : undefined;
}

/** Without a cluster to ask, OLM is assumed. */
function isDirectOn({ target, served, manifests }: UnitContext): boolean {
  const mode = target.providers.olm?.mode ?? "auto";
  if (mode !== "auto") return mode === "direct";
  return (
    served(NAMESPACE) !== undefined &&
    !served(CSV) &&
    !manifests.ofKind(CRD).some(({ object }) => kindDefinedBy(object) === CSV)
  );
}

export function units(free: Manifests, context: UnitContext): Unit[] {
  const neighbours = [GROUP, SUBSCRIPTION, CATALOG].flatMap((kind) => free.ofKind(kind));
  const operators = currentOperators(free);
  if (operators.length + neighbours.length === 0) return [];
  const isDirect = isDirectOn(context);
  const groups = groupsByNamespace(free);
  const namespaces = context.manifests.ofKind(NAMESPACE).map(({ object }) => object);
  const isWanted = (id: string) => operators.some(({ manifest }) => manifest.id === id);
  const taken = new Set<string>();
  /** An account that a file or another operator defines is not ours. */
  function takeIfFree(account: KubeObject): boolean {
    const id = idOf(account);
    if (context.manifests.get(id) || taken.has(id)) return false;
    taken.add(id);
    return true;
  }

  const installations = operators.flatMap((operator) => {
    const group = groups.get(operator.namespace)?.[0].object;
    const installation = {
      operator,
      isDirect,
      ancestors: ancestorsOf(operator, free),
      reach: (live: Live) => reachOf(operator, group, live),
      predecessor: (live: Live) => (isDirect ? operator.spec.replaces : predecessorOf(operator, live, isWanted)),
    };
    const assumed = {
      group: group?.metadata.name ?? "",
      targets: (group && targetsOf(group, namespaces)) ?? defaultTargets(operator),
    };
    return operatorUnit(installation, accountsOf(operator).filter(takeIfFree), assumed) ?? [];
  });
  const plain = neighbours
    .filter(({ kind }) => !isDirect || kind !== GROUP || context.served(GROUP))
    .map((manifest) => ({
      name: manifest.id,
      provider: "olm",
      members: [manifest] as const,
      blockedBy: (live: Live) =>
        isDirect && !live.served(manifest.kind)
          ? `A ${manifest.object.kind} needs OLM. Install that, or commit the operator's ClusterServiceVersion.`
          : undefined,
    }));
  return [...installations, ...plain];
}

/** Undefined if the namespaces that decide it cannot be read. */
function reachOf(operator: Operator, inGit: KubeObject | undefined, live: Live): Reach | undefined {
  const onTarget = live.served(GROUP) ? live.list(GROUP) : [];
  const group = inGit ?? onTarget?.find(({ metadata }) => metadata.namespace === operator.namespace);
  const targets = group ? targetsOf(group, live.list(NAMESPACE)) : onTarget && defaultTargets(operator);
  return targets && { group: group?.metadata.name ?? "", targets };
}

function operatorUnit(installation: Installation, accounts: readonly KubeObject[], assumed: Reach): Unit | undefined {
  const { operator, isDirect } = installation;
  const { id, file, object: csv } = operator.manifest;
  const versions = new Map<string, Member[]>();

  function membersFor(reach: Reach, replaces = operator.spec.replaces): Member[] {
    return remember(versions, JSON.stringify([reach, replaces]), () => {
      const objects = [
        ...(isDirect ? deploymentsOf(operator, reach) : [withField(csvOf(operator), ["spec", "replaces"], replaces)]),
        ...accounts,
        ...rolesOf(operator, reach),
      ];
      // Without a CSV on the target, nothing else could tell that the members are to stay.
      const kept = isDirect && isMarkedToKeep(csv);
      return objects.map((object) => ({
        id: idOf(object),
        file,
        object: kept ? withField(object, ["metadata", "annotations", PRUNE_ANNOTATION], "false") : object,
      }));
    });
  }

  if (membersFor(assumed).length === 0) return undefined;
  return {
    name: id,
    provider: "olm",
    members: membersFor(assumed) as [Member],
    sources: [id],
    subject: installation,
    succeeds: installation.ancestors,
    renderAgainst: (live) =>
      membersFor(installation.reach(live) ?? assumed, installation.predecessor(live)) as [Member],
    isStranded: (live) => !isDirect && isStranded(operator, live),
    blockedBy: (live) => obstacleTo(installation, live),
  };
}

function obstacleTo({ operator, isDirect, reach }: Installation, live: Live): string | undefined {
  const { webhookdefinitions = [], apiservicedefinitions, minKubeVersion } = operator.spec;
  const targets = reach(live)?.targets;
  if (!targets) return "The namespaces that it is to watch cannot be read.";
  if (!isDirect) return undefined;
  if (webhookdefinitions.length > 0 || apiservicedefinitions?.owned?.length)
    return "InvalidStrategy: it has webhooks or API services, whose certificates only OLM makes. It needs OLM on the target.";
  if (targets.length === 0) return "It has no namespace to watch. Give it an OperatorGroup with targets.";
  const lacking = missingModes(operator, targets);
  if (lacking.length > 0)
    return `Its OperatorGroup selects ${someOf(targets)}, and it does not support ${lacking.join(" and ")}.`;
  const [least, actual] = [minKubeVersion, live.version?.replace(/[-+].*/, "")].map(parseVersion);
  return least && actual && compareVersions(least, actual) > 0
    ? `It needs Kubernetes ${minKubeVersion}, and the target runs ${live.version}.`
    : undefined;
}
