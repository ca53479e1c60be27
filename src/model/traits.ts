import { idMatcher, type KubeObject, kindOf } from "./object.ts";
import type { KindTraits, Provider } from "./provider.ts";

/** What all providers together say about objects. */
export interface Traits {
  secretFields(object: KubeObject): readonly string[];
  controlledFields(object: KubeObject): readonly string[];
  needs(object: KubeObject): readonly string[];
  /** The kinds whose objects can need others. */
  needingKinds: readonly string[];
  isProtected(id: string): boolean;
  carriesMachines(id: string): boolean;
}

export function combineTraits(providers: readonly Provider[]): Traits {
  const kinds = new Map<string, KindTraits>(providers.flatMap((provider) => Object.entries(provider.kinds ?? {})));
  const machines = providers.flatMap((provider) => provider.carriesMachines ?? []);
  return {
    secretFields: (object) => kinds.get(kindOf(object))?.secretFields ?? [],
    controlledFields: (object) => kinds.get(kindOf(object))?.controlledFields ?? [],
    needs: (object) => kinds.get(kindOf(object))?.needs?.(object) ?? [],
    needingKinds: [...kinds].filter(([, traits]) => traits.needs).map(([kind]) => kind),
    isProtected: idMatcher([...machines, ...providers.flatMap((provider) => provider.protects ?? [])]),
    carriesMachines: idMatcher(machines),
  };
}
