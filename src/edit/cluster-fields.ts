// Finds the clusters of a repository, and the fields in which each has its version and its images.

import type { DesiredFleet, DesiredTarget } from "../desired/fleet.ts";
import { type Path, stringAt } from "../lib/json.ts";
import { findFields } from "../lib/json-pointer.ts";
import { kindOf } from "../lib/kube/object.ts";
import type { Manifest } from "../model/document.ts";
import type { Traits } from "../model/traits.ts";
import type { Unit } from "../model/unit.ts";

export interface ClusterInGit {
  target: DesiredTarget;
  /** The name of its unit. */
  id: string;
  /** What it is written as, with the templates and configs that it shares with others. Its own manifest is the first. */
  manifests: readonly Manifest[];
}

export interface Field {
  manifest: Manifest;
  path: Path;
  text: string;
}

export function clustersInGit({ targets }: DesiredFleet, traits: Traits): ClusterInGit[] {
  return [...targets.values()].flatMap((target) =>
    target
      .units()
      .filter(({ members }) => traits.of(kindOf(members[0].object)).isCluster)
      .map((unit) => ({ target, id: unit.name, manifests: manifestsOf(unit, target, traits) })),
  );
}

/** A class is left out: it serves clusters of any version. */
function manifestsOf({ asWritten, members }: Unit, { manifests }: DesiredTarget, traits: Traits): Manifest[] {
  const found = new Set((asWritten ?? members).flatMap(({ id }) => manifests.get(id) ?? []));
  // The loop also visits what it adds.
  for (const { object } of found) {
    for (const needed of traits.needs(object).flatMap((id) => manifests.get(id) ?? [])) {
      if (traits.of(needed.kind).imageFields) found.add(needed);
    }
  }
  return [...found];
}

function fieldsAt(manifest: Manifest, paths: readonly Path[]): Field[] {
  return paths.flatMap((path) => {
    const text = stringAt(manifest.object, ...path);
    return text ? [{ manifest, path, text }] : [];
  });
}

export function versionsOf({ manifests }: ClusterInGit, traits: Traits): Field[] {
  return manifests.flatMap((each) => fieldsAt(each, findFields(each.object, traits.of(each.kind).versionFields ?? [])));
}

export function imagesOf({ manifests }: ClusterInGit, traits: Traits): Field[] {
  return manifests.flatMap((each) => fieldsAt(each, traits.of(each.kind).imageFields?.(each.object) ?? []));
}
