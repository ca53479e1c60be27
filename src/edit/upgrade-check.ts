// Checks that the edited files say what the upgrade was meant to say, and nothing else.

import type { DesiredFleet } from "../desired/fleet.ts";
import { sameJson } from "../lib/json.ts";
import { count, someOf } from "../lib/text.ts";
import { isError } from "../model/finding.ts";
import { bareName } from "../model/short-names.ts";
import type { Traits } from "../model/traits.ts";
import { type ClusterInGit, clustersInGit, versionsOf } from "./cluster-fields.ts";
import { CannotEdit } from "./edited-files.ts";
import type { Raise } from "./upgrade-verdict.ts";
import { readVersion } from "./version-text.ts";

const keyOf = ({ target, id }: ClusterInGit) => `${target.config.name} ${id}`;

/** `after` must be loaded with a base. It throws CannotEdit. */
export function checkUpgrade(
  raises: readonly Raise[],
  before: DesiredFleet,
  after: DesiredFleet,
  traits: Traits,
): void {
  const now = new Map(clustersInGit(after, traits).map((cluster) => [keyOf(cluster), cluster]));
  const raised = new Set(raises.map(({ cluster }) => keyOf(cluster)));
  const objectsOf = (cluster: ClusterInGit | undefined) => cluster?.manifests.map(({ object }) => object);
  const bystanders = clustersInGit(before, traits).filter(
    (cluster) => !raised.has(keyOf(cluster)) && !sameJson(objectsOf(cluster), objectsOf(now.get(keyOf(cluster)))),
  );
  if (bystanders.length > 0) {
    const names = someOf(bystanders.map(({ id }) => bareName(id)));
    throw new CannotEdit(
      `The edit would also change ${names}, through a shared file or template. Upgrade them together, or give each its own.`,
    );
  }

  const errors = after.findings.filter(isError);
  const [first] = errors;
  if (first) {
    const more = errors.length > 1 ? ` There would be ${count(errors.length - 1, "more error")}.` : "";
    throw new CannotEdit(
      `The upgrade would be refused: ${first.file}:${first.line}: ${first.message}. ${first.fix}${more}`,
    );
  }

  for (const { cluster, to, pinned } of raises) {
    const edited = now.get(keyOf(cluster));
    const behind = edited && versionsOf(edited, traits).filter(({ text }) => readVersion(text)?.text !== to.text);
    if (behind?.length !== pinned.length)
      throw new CannotEdit(`The version of ${bareName(cluster.id)} is not written in one piece. Edit it by hand.`);
  }
}
