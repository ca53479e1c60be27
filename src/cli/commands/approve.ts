// `fleetwright approve`: adds the approvals that `plan` prints to `fleetwright.yaml`, or removes those that are spent.

import { parse } from "yaml";
import { withApprovals, withoutApprovals } from "../../edit/approvals-text.ts";
import { CannotEdit, textOf } from "../../edit/edited-files.ts";
import { OperationalError } from "../../lib/errors.ts";
import { kindOfId } from "../../lib/kube/object.ts";
import { someOf } from "../../lib/text.ts";
import { FLEET_TYPE } from "../../manifest/fleet-config.ts";
import { type Approval, approvalText, isApproved, subjectOf } from "../../model/approvals.ts";
import { CONFIG_FILE } from "../../model/fleet.ts";
import { bareName } from "../../model/short-names.ts";
import { type Candidate, findByName } from "../../report/find-name.ts";
import { originOf, prefixOf } from "../../source/checkout.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import type { Context, ExitCode } from "../context.ts";
import type { StatusSourceFlags } from "../flags.ts";
import { loaderFor } from "../wiring/loader.ts";
import { withStatusReader } from "../wiring/status-reader.ts";
import { type Edited, type EditFlags, editFolder } from "./editing.ts";
import { planFolder } from "./plan.ts";

export interface ApproveFlags extends EditFlags, StatusSourceFlags {
  prune?: boolean;
  expedite?: boolean;
}

/** An approval that a report prints, and the unit that it is printed for. */
interface Offer {
  unit: string;
  approval: Approval;
}

const NO_SETTINGS = `apiVersion: ${FLEET_TYPE.apiVersion}\nkind: ${FLEET_TYPE.kind}\n`;
const HELD_NOTE =
  "Once this is merged, the daemon carries out what it now holds. The plan below may not show that, as it compares only files.";

export function approve(names: readonly string[], flags: ApproveFlags, context: Context): Promise<ExitCode> {
  const { base, prune } = flags;
  if (prune && names.length === 0) return editFolder(flags, context, () => removeSpent(flags, context));
  if (!prune && names.length > 0 && base === undefined)
    throw new OperationalError("Give --base, the branch that this would merge into, such as origin/main.");
  if (prune || names.length === 0 || base === undefined) {
    throw new OperationalError(
      "Give either some names and --base, or --prune. `fleetwright approve --help` has examples.",
    );
  }
  return editFolder(flags, context, () => addFor(names, { ...flags, base }, context));
}

async function readSettings({ dir, follow }: ApproveFlags, context: Context) {
  const loader = loaderFor(context, { follow });
  const snapshot = await readWorkingTree(dir);
  const fleet = await loader.readSettings(snapshot);
  if (!fleet) throw new CannotEdit(`${CONFIG_FILE} has errors. \`fleetwright validate\` lists them.`);
  return {
    fleet,
    traits: loader.traits,
    text: snapshot.has(CONFIG_FILE) ? await textOf(CONFIG_FILE, snapshot) : NO_SETTINGS,
  };
}

async function addFor(
  names: readonly string[],
  flags: ApproveFlags & { base: string },
  context: Context,
): Promise<Edited> {
  const { fleet, traits, text } = await readSettings(flags, context);
  const offers = (await offersIn(flags, context)).filter(
    ({ approval }) => !isApproved(fleet, approval) && isOnChosenTarget(approval, flags),
  );
  const advice = flags.status ? "" : " For something that an earlier commit left held, add --status.";
  if (offers.length === 0) {
    const wanted = flags.expedite ? "that waits for a stage, a turn or a window" : "to approve";
    throw new CannotEdit(`The plan against ${flags.base} has nothing ${wanted}.${advice}`);
  }

  const candidates = offers.flatMap(({ unit, approval }) =>
    [unit, subjectOf(approval)].map((id): Candidate => {
      const { isCluster, category } = traits.of(kindOfId(id));
      return { id, target: approval.target, kind: isCluster || category ? "unit" : "plain" };
    }),
  );
  // A workload cluster's name stands for its add-ons, unless the cluster itself has something to approve.
  for (const { approval } of offers) {
    const { target } = approval;
    const isWorkloadCluster = !fleet.targets.some(({ name }) => name === target);
    if (isWorkloadCluster) candidates.push({ id: asPath(target), target, kind: "object" });
  }
  const approvable = new Set(offers.map(({ approval }) => bareName(subjectOf(approval))));
  const hint = `These can be approved: ${someOf([...approvable], 8)}.${advice}`;
  const approvals = names.flatMap((name) => {
    // A part of a name, as "5" is of "store-15", is too easy a slip for a deletion.
    const whole = candidates.filter(({ id }) => id === name || id.endsWith(`/${name}`));
    const { id, target } = findByName(name, whole, hint, "The plan has no approval for");
    return offers
      .filter(
        ({ unit, approval }) => approval.target === target && [unit, subjectOf(approval), asPath(target)].includes(id),
      )
      .map(({ approval }) => approval);
  });
  const distinct = new Map(approvals.map((approval) => [approvalText(approval), approval]));
  return {
    files: new Map([[CONFIG_FILE, withApprovals(text, [...distinct.values()])]]),
    notes: [...[...distinct.keys()].map((line) => `Added ${line}`), ...(flags.status ? [HELD_NOTE] : [])],
  };
}

function isOnChosenTarget({ target }: Approval, flags: ApproveFlags): boolean {
  return flags.target.length === 0 || flags.target.includes(target);
}

/** Turns the target `ams.shops.store-05` into an id that `findByName` can find by its end. */
function asPath(target: string): string {
  return target.replaceAll(".", "/");
}

/** Skipping a window or a canary is a decision of its own, so it has to be asked for. */
async function offersIn(flags: ApproveFlags & { base: string }, context: Context): Promise<Offer[]> {
  const { result, findings, reports } = await planFolder(flags.dir, flags, context);
  const statuses = [...(reports?.statuses.values() ?? [])].filter(({ retired }) => !retired);
  const waits = [...result.waiting, ...statuses.flatMap(({ waiting }) => waiting)];
  const holds = [...result.held, ...statuses.flatMap(({ held }) => held)];
  const printed = flags.expedite
    ? waits.map(({ object, unit = object, expedite }) => ({ unit, line: expedite }))
    : [
        ...holds.map(({ object, unit = object, approval }) => ({ unit, line: approval })),
        ...findings.map(({ units: [unit = ""] = [], waiver }) => ({ unit, line: waiver })),
      ];
  return printed.flatMap(({ unit, line }) => (line ? [{ unit, approval: parse(line)[0] as Approval }] : []));
}

async function removeSpent(flags: ApproveFlags, context: Context): Promise<Edited> {
  const { fleet, text } = await readSettings(flags, context);
  const repo = flags.repo ?? (await originOf(flags.dir));
  const { statuses } = await withStatusReader({ ...flags, ...(repo && { repo }) }, context, (reader) => reader.read());
  const path = (await prefixOf(flags.dir)).replace(/\/$/, "");
  const ours = new Map(statuses.filter((status) => status.path === path).map((status) => [status.target, status]));

  function isSpent(approval: Approval): boolean {
    const status = ours.get(approval.target);
    if (!status || !isOnChosenTarget(approval, flags)) return false;
    return (
      (status.retired && status.parent !== undefined) ||
      isApproved({ approvals: status.spentApprovals ?? [] }, approval)
    );
  }

  const spent = [...fleet.approvals.entries()].filter(([, approval]) => isSpent(approval));
  if (spent.length === 0) return { files: new Map(), notes: ["The status branch shows no approval as spent."] };
  const indexes = spent.map(([index]) => index);
  return {
    files: new Map([[CONFIG_FILE, withoutApprovals(text, indexes)]]),
    notes: spent.map(([, approval]) => `Removed ${approvalText(approval)}`),
  };
}
