// Decides whether a cluster's version can be raised to the one that is asked for, and in which fields.

import type { Traits } from "../model/traits.ts";
import { type ClusterInGit, type Field, versionsOf } from "./cluster-fields.ts";
import { compareWritten, inFormOf, readVersion, type WrittenVersion } from "./version-text.ts";

export interface Raise {
  cluster: ClusterInGit;
  from: WrittenVersion;
  /** In the form that the cluster's fields have. */
  to: WrittenVersion;
  /** The fields that have `from`. */
  fields: readonly Field[];
  /** The fields of pools that trail their cluster. That is taken to be on purpose, so they stay. */
  pinned: readonly Field[];
}

interface NotRaised {
  cluster: ClusterInGit;
  /** The end of a sentence. */
  because: string;
  /** It has the version already. */
  isDone?: true;
  /** No field in git sets its version. */
  isUnversioned?: boolean;
}

export type Verdict = Raise | NotRaised;

export function verdictOn(cluster: ClusterInGit, wanted: WrittenVersion, traits: Traits): Verdict {
  const versions = versionsOf(cluster, traits).map((field) => ({ field, version: readVersion(field.text) }));
  const known = versions.flatMap(({ version }) => version ?? []).sort((a, b) => compareWritten(b, a));
  const [newest] = known;
  if (!newest) return { cluster, because: "git does not set the version", isUnversioned: versions.length === 0 };
  const to = inFormOf(newest, wanted);
  if (typeof to === "string") return { cluster, because: to };
  if (compareWritten(to, newest) < 0)
    return { cluster, because: `git has ${newest.text}, and a cluster cannot go back` };
  const from = known.find(({ text }) => text !== to.text);
  if (!from) return { cluster, because: `git has ${to.text} already`, isDone: true };
  const fieldsWith = (has: (text: string | undefined) => boolean) =>
    versions.filter(({ version }) => has(version?.text)).map(({ field }) => field);
  return {
    cluster,
    from,
    to,
    fields: fieldsWith((text) => text === from.text),
    pinned: fieldsWith((text) => text !== from.text && text !== to.text),
  };
}
