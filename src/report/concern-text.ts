// Puts concerns into words: a summary of many, and for each one what has happened and what to do.

import { groupBy } from "../lib/collections.ts";
import { capitalize, count, shellWord } from "../lib/text.ts";
import type { TargetStatus } from "../model/status.ts";
import { ACTIVITIES, type Concern, type ConcernKind, concernsOf, isTrouble, TROUBLES } from "./concerns.ts";
import { hasLaterDetails } from "./facts.ts";
import { type Names, sharedNounOf } from "./names.ts";
import { unitNamer } from "./namesakes.ts";

interface Wording {
  /** What is said of one subject, and of several. */
  verbs: readonly [one: string, many: string];
  /** What a summary counts, if not the subjects. */
  noun?: string;
}

const WORDINGS: Readonly<Record<ConcernKind, Wording>> = {
  unreachable: { verbs: ["is unreachable", "are unreachable"], noun: "target" },
  failed: { verbs: ["has failed", "have failed"] },
  degraded: { verbs: ["is degraded", "are degraded"] },
  unseen: { verbs: ["was in trouble when last seen", "were in trouble when last seen"] },
  halted: { verbs: ["has halted", "have halted"], noun: "rollout" },
  invalid: { verbs: ["cannot apply the newest commit", "cannot apply the newest commit"], noun: "target" },
  error: { verbs: ["has an error", "have errors"], noun: "line" },
  refused: { verbs: ["could not be applied", "could not be applied"] },
  held: { verbs: ["is held", "are held"] },
  blocked: { verbs: ["is blocked", "are blocked"], noun: "target" },
  drift: { verbs: ["was changed by hand", "were changed by hand"] },
  pending: { verbs: ["is not applied", "are not applied"] },
  rollout: { verbs: ["is under way", "are under way"], noun: "rollout" },
  suspended: { verbs: ["is suspended", "are suspended"], noun: "target" },
  waiting: { verbs: ["is waiting", "are waiting"] },
  unready: { verbs: ["is not ready yet", "are not ready yet"] },
};

function verbFor(kind: ConcernKind, amount: number): string {
  const [one, many] = WORDINGS[kind].verbs;
  return amount > 1 ? many : one;
}

/** Returns text such as "1 cluster has failed, 2 objects are held". */
export function tallyConcerns(concerns: readonly Concern[]): string {
  const byKind = groupBy(concerns, ({ kind }) => kind);
  // The errors are why a commit is invalid, and so are not counted beside it.
  if (byKind.has("invalid")) byKind.delete("error");
  const phrases = [...TROUBLES, ...ACTIVITIES].flatMap((kind) => {
    const group = byKind.get(kind);
    if (!group) return [];
    const amount = group.reduce((sum, { subjects }) => sum + Math.max(1, subjects.length), 0);
    const nouns = new Set(group.map(nounOf));
    const [noun] = nouns.size === 1 ? nouns : [];
    return `${count(amount, noun ?? "object")} ${verbFor(kind, amount)}`;
  });
  return phrases.join(", ");
}

function nounOf({ kind, subjects }: Concern): string {
  return WORDINGS[kind].noun ?? (subjects.length === 0 ? "target" : sharedNounOf(subjects));
}

/** Returns text such as "Cluster store-05 has failed". */
export function leadOf({ kind, subjects }: Concern, names: Names): string {
  const verb = verbFor(kind, subjects.length);
  if (subjects.length === 0) return `The ${WORDINGS[kind].noun ?? "target"} ${verb}`;
  return `${kind === "error" ? subjects.join(", ") : capitalize(names.inSentence(subjects))} ${verb}`;
}

/** Says what to do, where the cause does not. Commands are in backticks. */
export function adviceOn({ kind, subjects, canBeApproved }: Concern, status: TargetStatus): string {
  const [first = ""] = subjects;
  if (kind === "failed" || kind === "degraded") {
    const name = unitNamer([status.units])(first);
    return `For details, run \`fleetwright describe ${shellWord(name)} --target ${shellWord(status.target)}\`.`;
  }
  if (kind === "held" && canBeApproved) return "The approval to paste is on the target's page.";
  if (kind === "drift") return "Undo the change, or make it in git.";
  return "";
}

/** One or two sentences on a target, in which neither its health nor the state of applying hides the other. */
export function summaryOf(status: TargetStatus): string {
  const concerns = concernsOf(status);
  const ofHealth = concerns.filter(({ kind }) => ["failed", "degraded", "halted", "rollout"].includes(kind));
  if (status.state !== "waiting" || hasLaterDetails(status)) return sentences(tallyConcerns(ofHealth), status.message);
  // An earlier release ends this state's message with "Nothing to do", whatever else is wrong.
  return sentences(tallyConcerns(concerns.filter((each) => isTrouble(each) || each.kind !== "unready")));
}

/** Joins the parts that are not empty, and ends each with a full stop. */
export function sentences(...parts: readonly string[]): string {
  return parts
    .filter(Boolean)
    .map((part) => (/[.!?…]$/.test(part) ? part : `${part}.`))
    .join(" ");
}
