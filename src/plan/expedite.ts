// The approval `expedite`, which lets one change of one unit skip stages, windows and its turn.

import { digest } from "../lib/digest.ts";
import { maskFields } from "../lib/json-pointer.ts";
import { withoutSecrets } from "../lib/kube/secrecy.ts";
import type { Approval } from "../model/approvals.ts";
import { withEncryptedFields } from "../model/encrypted-fields.ts";
import type { Traits } from "../model/traits.ts";
import type { Member, Unit } from "../model/unit.ts";

/**
 * `unit` is undefined if git has dropped it. The digest is of the unit as git has it, so `plan` and the daemon print
 * the same line, and a later edit needs another. Like every digest that is shown, it leaves secret values out.
 */
export function expediteApproval(target: string, name: string, unit: Unit | undefined, traits: Traits): Approval {
  function shown(member: Member) {
    const secretFields = traits.secretFields(unit?.encryption ? withEncryptedFields(member, unit.encryption) : member);
    return withoutSecrets(maskFields(member.object, secretFields));
  }
  const written = unit?.asWritten ?? unit?.members ?? [];
  return { target, expedite: name, to: digest(written.map(shown)) };
}
