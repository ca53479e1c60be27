// Says which file or folder of the snapshot a name in a kustomization stands for. A remote stands for its stored copy.

import { posix } from "node:path";
import { quote } from "../../lib/text.ts";
import { notStored, readStored } from "../../manifest/vendored.ts";
import { type Finding, finding, type Location } from "../../model/finding.ts";
import { isHttpUrl, parseGitAddress } from "../../model/git-address.ts";
import { type Remote, type RemoteResource, showableUrl, VENDOR_FOLDER } from "../../model/remote.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isRemote } from "./references.ts";
import { KUSTOMIZATION } from "./rules.ts";

/** The parts of a kustomization that are filled in as its names are looked up. */
export interface Needs {
  folder: string;
  /** The files that it reads, itself included. */
  files: Set<string>;
  /** What it needs from outside the repository, whether or not that is stored. */
  remotes: Remote[];
  findings: Finding[];
}

export interface Name {
  text: string;
  /** Only a resource may be a folder in a git repository. */
  mayBeGit: boolean;
  at(): Location;
}

const COMMIT_A_COPY = "Commit a copy of it.";

/** The path from the repository's root, which need not exist. If the name is refused, `needs` gets a finding. */
export async function findTarget(name: Name, needs: Needs, snapshot: Snapshot): Promise<string | undefined> {
  return isRemote(name.text) ? storedTarget(name, needs, snapshot) : localTarget(name, needs);
}

export function localTarget({ text, at }: Omit<Name, "mayBeGit">, needs: Needs): string | undefined {
  const target = posix.join(needs.folder, text).replace(/\/$/, "");
  const root = rootOf(needs.folder);
  if (!posix.isAbsolute(text) && isInside(root, target)) return target;
  const where = root === "." ? "the repository, or outside the folder that was given" : "its own repository";
  needs.findings.push(
    finding(KUSTOMIZATION, { at: at(), message: `${quote(text)} lies outside ${where}`, fix: COMMIT_A_COPY }),
  );
  return undefined;
}

/** A stored copy of another repository may use only its own files. */
export function rootOf(folder: string): string {
  if (!folder.startsWith(VENDOR_FOLDER)) return ".";
  return VENDOR_FOLDER + folder.slice(VENDOR_FOLDER.length).split("/", 2).join("/");
}

export function isInside(root: string, path: string): boolean {
  if (root !== ".") return path === root || path.startsWith(`${root}/`);
  return path !== ".." && !path.startsWith("../");
}

async function storedTarget({ text, mayBeGit, at }: Name, needs: Needs, snapshot: Snapshot) {
  const git = mayBeGit ? parseGitAddress(text) : undefined;
  if (!git && !isHttpUrl(text)) {
    const message = `${quote(showableUrl(text))} is remote, and is neither a file's URL nor a folder in a git repository`;
    const { excerpt: _mayHoldToken, ...place } = at();
    needs.findings.push(finding(KUSTOMIZATION, { at: place, message, fix: COMMIT_A_COPY }));
    return undefined;
  }
  const remote: RemoteResource = { type: "resource", url: text };
  needs.remotes.push(remote);
  const stored = await readStored(remote, snapshot);
  for (const path of stored.inputs) needs.files.add(path);
  if (stored.state !== "stored") {
    needs.findings.push(finding(KUSTOMIZATION, notStored(remote, stored.state, at())));
    return undefined;
  }
  return stored.files.has(stored.path) ? stored.path : posix.join(stored.path, git?.folder ?? ".");
}
