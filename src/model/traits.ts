// Combines what all providers say about kinds, so that the core can ask without naming a provider.

import type { Json } from "../lib/json.ts";
import { idMatcher, type KubeObject, kindOf } from "../lib/kube/object.ts";
import type { KindTraits, Provider } from "./provider.ts";
import type { Member } from "./unit.ts";

export interface Traits {
  of(kind: string): KindTraits;
  secretFields(member: Pick<Member, "object" | "encryptedFields">): readonly string[];
  needs(object: KubeObject): readonly string[];
  normalize(object: KubeObject): Json;
  /** The kinds whose objects can need others. */
  needingKinds: readonly string[];
  isProtected(id: string): boolean;
  carriesMachines(id: string): boolean;
}

const NONE: KindTraits = {};

export function combineTraits(providers: readonly Provider[]): Traits {
  const kinds = new Map<string, KindTraits>(providers.flatMap((provider) => Object.entries(provider.kinds ?? {})));
  const of = (kind: string) => kinds.get(kind) ?? NONE;
  const machines = providers.flatMap((provider) => provider.carriesMachines ?? []);
  return {
    of,
    secretFields({ object, encryptedFields }) {
      const own = of(kindOf(object)).secretFields ?? [];
      return encryptedFields ? [...own, ...encryptedFields] : own;
    },
    needs: (object) => of(kindOf(object)).needs?.(object) ?? [],
    normalize: (object) => of(kindOf(object)).normalize?.(object) ?? object,
    needingKinds: [...kinds].filter(([, traits]) => traits.needs).map(([kind]) => kind),
    isProtected: idMatcher([...machines, ...providers.flatMap((provider) => provider.protects ?? [])]),
    carriesMachines: idMatcher(machines),
  };
}
