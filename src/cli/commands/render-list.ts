// For `render --list`: says in words what became of each file on a target.

import type { DesiredFleet, DesiredTarget } from "../../desired/fleet.ts";
import { groupBy } from "../../lib/collections.ts";
import { count, someOf } from "../../lib/text.ts";
import { isError } from "../../model/finding.ts";
import { CONFIG_FILE, PULLED_SCHEMAS } from "../../model/fleet.ts";
import { neverAppliedMark } from "../../model/marks.ts";

export function describeFiles(
  { snapshot, excluded, catalog = [] }: DesiredFleet,
  target: DesiredTarget,
): { path: string; description: string }[] {
  const members = groupBy(
    target.units().flatMap((unit) => unit.members),
    ({ file }) => file,
  );
  const manifests = groupBy(target.manifests.all, ({ file }) => file);
  const findings = groupBy(target.findings, ({ file }) => file);

  const inCatalog = new Set(catalog.flatMap(({ files }) => [...files.keys()]));

  function whyOutside(path: string): string {
    if (excluded?.has(path)) return "excluded";
    if (inCatalog.has(path)) return "in the catalog: checked, and not applied";
    return target.followed ? "no entry point of this target reaches it" : "outside the target's paths";
  }

  function describe(path: string): string {
    const error = findings.get(path)?.find(isError);
    if (path === CONFIG_FILE) return "settings";
    if (path.startsWith(PULLED_SCHEMAS)) return "pulled schemas";
    if (!target.files.has(path)) return whyOutside(path);
    if (error) return `error at line ${error.line}: ${error.message}`;
    return [...appliedFrom(path), ...neverAppliedFrom(path)].join("; ") || whyNotApplied(target, path);
  }

  function appliedFrom(path: string): string[] {
    const ids = members.get(path)?.map(({ id }) => id);
    return ids ? [`${count(ids.length, "object")}: ${someOf(ids)}`] : [];
  }

  function neverAppliedFrom(path: string): string[] {
    return (manifests.get(path) ?? []).flatMap(({ id, object, document }) => {
      if (document.isFollowed) return [`${id} is followed`];
      const mark = neverAppliedMark(object);
      return mark ? [`${id} is never applied: it is marked ${mark}`] : [];
    });
  }

  // Each of the other clusters would list the whole repository again.
  const paths = target.config.isCheckedOnly ? target.files.keys() : snapshot.keys();
  return [...paths].sort().map((path) => ({ path, description: describe(path) }));
}

function whyNotApplied({ files, unclearFiles }: DesiredTarget, path: string): string {
  const { documents = [], findings = [], consumedBy } = files.get(path) ?? {};
  if (documents.length > 0 && !unclearFiles.has(path)) return "checked, and not applied as it is";
  if (consumedBy) return consumedBy.note;
  return findings[0] ? `skipped: ${findings[0].message}` : "no manifest";
}
