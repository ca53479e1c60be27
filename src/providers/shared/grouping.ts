import { groupBy } from "../../lib/collections.ts";
import type { Manifest, Manifests } from "../../model/document.ts";
import type { Unit } from "../../model/unit.ts";

/**
 * One unit per root, with everything that it reaches through `links`.
 * What several roots reach belongs to none of them, so that deleting one does not take it along.
 */
export function unitsByLinks(
  provider: string,
  roots: readonly Manifest[],
  manifests: Manifests,
  links: (manifest: Manifest) => readonly string[],
): (Unit & { members: readonly [Manifest, ...Manifest[]] })[] {
  const rootSet = new Set(roots);
  const reached = roots.map((root) => {
    const members = new Set([root]);
    for (const member of members) {
      const linked = member.wellTyped ? links(member).flatMap((id) => manifests.get(id) ?? []) : [];
      for (const next of linked.filter((manifest) => !rootSet.has(manifest))) members.add(next);
    }
    return { root, others: [...members].slice(1) };
  });
  const users = groupBy(
    reached.flatMap(({ others }) => others),
    (member) => member,
  );
  return reached.map(({ root, others }) => ({
    name: root.id,
    provider,
    members: [root, ...others.filter((member) => users.get(member)?.length === 1)],
  }));
}
