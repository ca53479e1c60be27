// Shows which entry point reaches which folder, and what is left to its own controller.

import { count } from "../lib/text.ts";
import type { Trail } from "../model/entry-point.ts";
import type { TargetConfig } from "../model/fleet.ts";
import { describeId } from "../model/short-names.ts";
import type { Branch } from "./tree.ts";

export function trailBranch(trail: Trail, target: TargetConfig): Branch {
  const { label, sources, objects, cluster, entryPoint, leftBecause, children } = trail;
  if (leftBecause) return { label, state: { text: leftBecause, style: "yellow" } };
  const isElsewhere = entryPoint && cluster !== (target.destination ?? "");
  const dependencies = entryPoint?.dependsOn.map((id) => describeId(id).replace(/^\S+ /, "")) ?? [];
  return {
    label,
    notes: [
      sources.join(" and "),
      objects > 0 || children.length === 0 ? count(objects, "object") : undefined,
      isElsewhere ? `for the cluster ${cluster || "that it is on"}` : undefined,
      dependencies.length > 0 ? `after ${dependencies.join(" and ")}` : undefined,
      entryPoint?.user && `as ${entryPoint.user}`,
      entryPoint?.suspension ? "suspended" : undefined,
    ],
    children: children.map((child) => trailBranch(child, target)),
  };
}

export function trailsJson(trails: readonly Trail[]): object[] {
  return trails.map(({ label, id, sources, objects, cluster, leftBecause, children }) => ({
    name: id ?? label,
    sources,
    objects,
    ...(cluster && { cluster }),
    ...(leftBecause && { left: leftBecause }),
    entryPoints: trailsJson(children),
  }));
}
