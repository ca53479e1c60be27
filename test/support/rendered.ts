// Renders the bare-metal site as Cluster API objects.

import { check } from "./check.ts";
import { edited } from "./editing.ts";
import { inMode, SITE } from "./eksa.ts";

/** The objects by `Kind/name`. */
export async function render(edits) {
  const units = (await check(edited({ ...SITE, ...inMode("rendered") }, edits))).targets.get("default").units();
  const members = units
    .find(({ sources }) => sources)
    .members.map(({ object }) => [`${object.kind}/${object.metadata.name}`, object]);
  return Object.fromEntries(members);
}
