// Combines what all providers say about kinds, so that the core can ask without naming a provider.

import { memoized } from "../lib/collections.ts";
import type { Json } from "../lib/json.ts";
import { idMatcher, type KubeObject, kindOf, kindOfId } from "../lib/kube/object.ts";
import type { Identity } from "./identity.ts";
import { type MachineGroup, unreadableGroup } from "./machines.ts";
import { generatedFields } from "./marks.ts";
import type { FindObject, KindTraits, Provider } from "./provider.ts";
import type { Member } from "./unit.ts";

export interface Traits {
  of(kind: string): KindTraits;
  secretFields(member: Pick<Member, "object" | "encryptedFields">): readonly string[];
  needs(object: KubeObject): readonly string[];
  normalize(object: KubeObject): Json;
  /** The machines that this object stands for. It may be live or in git, and need not be well-typed. */
  machineGroups(object: KubeObject, find: FindObject): readonly MachineGroup[];
  identities(object: KubeObject): readonly Identity[];
  /** The kinds whose objects can need others. */
  needingKinds: readonly string[];
  /** The kinds whose objects have identities. */
  identityKinds: readonly string[];
  /** The kinds whose objects may use an object of this kind. */
  usersOf(kind: string): readonly string[];
  isProtected(id: string): boolean;
  /** Whether any object of this kind is protected. */
  hasProtected(kind: string): boolean;
  carriesMachines(id: string): boolean;
}

export const combineTraits = memoized((providers: readonly Provider[]): Traits => {
  const listed = new Map<string, KindTraits>(providers.flatMap((provider) => Object.entries(provider.kinds ?? {})));
  const kindsWith = (has: (traits: KindTraits) => unknown) => [...listed.keys()].filter((kind) => has(of(kind)));
  const of = memoized(
    (kind: string): KindTraits =>
      Object.assign({}, ...providers.map((provider) => provider.traitsByName?.(kind)), listed.get(kind)),
    new Map(),
  );
  const machineGlobs = providers.flatMap((provider) => provider.carriesMachines ?? []);
  const protectedGlobs = [...machineGlobs, ...providers.flatMap((provider) => provider.protects ?? [])];

  return {
    of,
    secretFields({ object, encryptedFields }) {
      const own = of(kindOf(object)).secretFields ?? [];
      return [...own, ...(encryptedFields ?? []), ...generatedFields(object)];
    },
    needs: (object) => of(kindOf(object)).needs?.(object) ?? [],
    normalize: (object) => of(kindOf(object)).normalize?.(object) ?? object,
    machineGroups(object, find) {
      try {
        return of(kindOf(object)).machineGroups?.(object, find) ?? [];
      } catch (error) {
        // Providers read objects by their schemas' types. A live object, or one of an unknown version, may have others.
        if (error instanceof TypeError) return [unreadableGroup(object)];
        throw error;
      }
    },
    identities: (object) => of(kindOf(object)).identities?.(object) ?? [],
    needingKinds: kindsWith(({ needs }) => needs),
    identityKinds: kindsWith(({ identities }) => identities),
    usersOf: memoized((used: string) => kindsWith(({ mayUse = [] }) => idMatcher(mayUse)(used)), new Map()),
    isProtected: idMatcher(protectedGlobs),
    hasProtected: idMatcher(protectedGlobs.map(kindOfId)),
    carriesMachines: idMatcher(machineGlobs),
  };
});
