// Finds what a part of a topology gets from its class: templates, the patches that select them, and what those read.

import { canonicalJson, type Json, objectAt, valueAt } from "../../lib/json.ts";
import type { ManifestsById } from "../../model/document.ts";
import type { MachineGroup } from "../../model/machines.ts";
import { withDefaults } from "../../validate/defaults.ts";
import { comparableConfig, controlPlaneSettings } from "./kubeadm.ts";
import { idOfRef } from "./references.ts";
import { convert, plain, type Shaped } from "./shape.ts";
import {
  type ClassTemplate,
  definitionsOf,
  givenValue,
  type Part,
  patchSelects,
  type TopologyCluster,
  templatesFor,
} from "./topology.ts";
import type { ClassSpec } from "./types.ts";

type Settings = MachineGroup["builtFrom"];

interface SelectingPatch {
  name: string;
  isExternal: boolean;
  content: Json;
}

/** A running Cluster keeps the default that it was given first. That need not be the one that its class has today. */
const STORED_DEFAULT = "(its stored default)";

export function classSettings(
  cluster: TopologyCluster,
  clusterClass: Shaped<ClassSpec>,
  part: Part,
  manifests: ManifestsById,
): Pick<MachineGroup, "builtFrom"> & { uncertain: string[] } {
  const templates = templatesFor(clusterClass.spec, part);
  const contents: Settings = Object.assign(
    {},
    ...templates.map((template) => templateSettings(template, clusterClass, manifests)),
  );
  const patches = selectingPatches(clusterClass.spec, templates);
  return {
    builtFrom: {
      ...contents,
      ...patchSettings(patches),
      ...variableSettings(cluster, clusterClass, part, patches),
      ...builtinSettings(cluster, part, patches, controlPlaneMetadata(templates, clusterClass, manifests)),
    },
    // A patch may overwrite the very field that is edited in a template.
    uncertain: patches.length > 0 ? Object.keys(contents) : [],
  };
}

function templateSettings({ purpose, ref }: ClassTemplate, { namespace }: Shaped<ClassSpec>, manifests: ManifestsById) {
  const name = `the class's ${purpose} template`;
  const object = manifests.get(idOfRef(ref, namespace) ?? "")?.object;
  if (!object) return { [name]: ref.name };
  const template = objectAt(convert(object).spec, "template");
  const spec = objectAt(template, "spec");
  if (ref.kind === "KubeadmControlPlaneTemplate") return controlPlaneSettings(spec, name);
  // In another provider's template, even an empty map can turn something on.
  const content = { [name]: ref.kind === "KubeadmConfigTemplate" ? comparableConfig(spec) : spec };
  if (purpose === "control plane") return content;
  // Any edit to its spec gives the cluster's copy a new name, so here even a label replaces machines.
  return { ...content, [`the metadata in ${name}`]: plain(objectAt(template, "metadata")) };
}

function selectingPatches({ patches = [] }: ClassSpec, templates: readonly ClassTemplate[]): SelectingPatch[] {
  return patches.flatMap(({ name, enabledIf, external, definitions = [] }) => {
    const operations = definitions.flatMap((definition) =>
      templates
        .filter((template) => patchSelects(definition, template))
        .map(({ purpose, ref }) => ({
          purpose,
          // A selector misses a template that the class names in another API version.
          hasSameVersion: definition.selector.apiVersion === ref.apiVersion,
          jsonPatches: definition.jsonPatches,
        })),
    );
    const isExternal = external?.generatePatchesExtension !== undefined;
    if (!isExternal && operations.length === 0) return [];
    return { name, isExternal, content: { enabledIf, external, operations } as Json };
  });
}

/** Patches are not evaluated, so no edit to them is certain to replace a machine. */
function patchSettings(patches: readonly SelectingPatch[]): Settings {
  return {
    ...Object.fromEntries(patches.map(({ name, content }) => [`the class's patch ${name} (may replace)`, content])),
    // A later patch overwrites an earlier one.
    "the sequence of the class's patches (may replace)":
      patches.length > 1 ? patches.map(({ name }) => name) : undefined,
  };
}

function variableSettings(
  { topology }: TopologyCluster,
  clusterClass: Shaped<ClassSpec>,
  { entry }: Part,
  patches: readonly SelectingPatch[],
): Settings {
  const text = canonicalJson(patches.map(({ content }) => content));
  const hasExternal = patches.some(({ isExternal }) => isExternal);
  const isRead = (name: string) => hasExternal || text.includes(`.${name}`) || text.includes(`"${name}`);
  const { definitions } = definitionsOf(clusterClass);

  function settingOf(name: string): Json | undefined {
    const schema = definitions.find((each) => each.name === name)?.schema.openAPIV3Schema;
    const given = givenValue(topology, entry, name);
    if (given === undefined) return schema?.default === undefined ? undefined : STORED_DEFAULT;
    // Writing out the default of a field counts too, because the Cluster may have stored an older one.
    return typeof given === "object" ? { given, defaulted: withDefaults(schema, given) } : given;
  }

  const names = [...(topology.variables ?? []), ...(entry.variables?.overrides ?? []), ...definitions].map(
    ({ name }) => name,
  );
  return Object.fromEntries(names.filter(isRead).map((name) => [`variable ${name} (may replace)`, settingOf(name)]));
}

/** The control plane gets these labels and annotations, where a patch can read them. */
function controlPlaneMetadata(
  templates: readonly ClassTemplate[],
  { namespace }: Shaped<ClassSpec>,
  manifests: ManifestsById,
): Json | undefined {
  const ref = templates.find(({ purpose }) => purpose === "control plane")?.ref;
  return valueAt(manifests.get(idOfRef(ref, namespace) ?? "")?.object, "spec", "template", "metadata");
}

/** What a part is called below `builtin`. */
const BUILTIN_OF_ROLE = {
  controlPlane: "controlPlane",
  machineDeployments: "machineDeployment",
  machinePools: "machinePool",
};

/** Cluster API's own variables let a patch turn an edit that is harmless in itself, such as scaling, into a rollout. */
function builtinSettings(
  { cluster, classId }: TopologyCluster,
  { role, entry, inClass }: Part,
  patches: readonly SelectingPatch[],
  inTemplate: Json | undefined,
): Settings {
  const { labels, annotations } = cluster.manifest.object.metadata;
  const own = BUILTIN_OF_ROLE[role];
  const values = {
    "cluster.metadata": { labels, annotations },
    "cluster.network": cluster.spec.clusterNetwork,
    "cluster.topology.class": classId,
    [`${own}.replicas`]: entry.replicas,
    [`${own}.metadata`]: { entry: entry.metadata, inClass: inClass?.metadata, inTemplate },
  };
  const contents = patches.map(({ content }) => content);
  return Object.fromEntries(
    Object.entries(values)
      .filter(([path]) => readsBuiltin(contents, path))
      .map(([path, value]) => [`variable builtin.${path} (may replace)`, value as Json]),
  );
}

/** Whether patches name a built-in variable, such as `cluster.network`, or anything inside or around it. */
export function readsBuiltin(patches: Json, path: string): boolean {
  const name = `builtin.${path}`;
  const named = canonicalJson(patches).match(/\bbuiltin\b(?:\.\w+)*/g) ?? [];
  return named.some((each) => each.startsWith(name) || name.startsWith(`${each}.`));
}
