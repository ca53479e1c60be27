// Collects, for each desired object, the fields that are kept, secret or spelt in several ways.

import { idMatcher, kindOf } from "../lib/kube/object.ts";
import { generatedFields } from "../model/marks.ts";
import type { Member } from "../model/unit.ts";
import type { FieldRules } from "./diff.ts";
import type { PlanInput } from "./input.ts";

export function fieldRules({ fleet, traits }: Pick<PlanInput, "fleet" | "traits">): (member: Member) => FieldRules {
  const ignoreRules = fleet.ignore.map(({ objects, fields }) => ({ matches: idMatcher([objects]), fields }));
  return ({ id, object, encryptedFields = [] }) => {
    const controlled = traits.of(kindOf(object)).controlledFields?.(object) ?? [];
    const ignored = ignoreRules.filter(({ matches }) => matches(id)).flatMap(({ fields }) => fields);
    return {
      kept: [...controlled, ...ignored, ...generatedFields(object)],
      derived: traits.of(kindOf(object)).derivedFields ?? [],
      secret: traits.secretFields({ object, encryptedFields }),
      hidesAll: encryptedFields.length > 0,
      normalize: traits.normalize,
    };
  };
}
