// Recognizes a template that a set has replaced with one of another name.

import { lazy } from "../lib/collections.ts";
import { formatId, type KubeObject, kindOf } from "../lib/kube/object.ts";
import { ROTATED_ANNOTATION } from "../model/marks.ts";
import type { PlanInput } from "./input.ts";

/** A template's id without its suffix, which is the same for all its versions. Undefined for any other object. */
function originalIdOf(object: KubeObject): string | undefined {
  const { namespace, annotations } = object.metadata;
  const name = annotations?.[ROTATED_ANNOTATION];
  return name === undefined ? undefined : formatId({ kind: kindOf(object), namespace, name });
}

/** The result tells whether git has a later version of a live object. */
export function createSupersededCheck({ desired, traits }: PlanInput): (live: KubeObject) => boolean {
  const wanted = lazy(() => new Set([...desired.values()].map(({ object }) => originalIdOf(object))));
  return (live) => {
    const originalId = traits.of(kindOf(live)).isImmutableTemplate ? originalIdOf(live) : undefined;
    return originalId !== undefined && wanted().has(originalId);
  };
}
