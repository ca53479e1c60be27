// What a rendering needs from outside the repository. Only `vendor` downloads it.

import { sha256 } from "../lib/digest.ts";

export type Remote = RemoteChart | RemoteResource;

export interface RemoteChart {
  type: "chart";
  /** An HTTP repository, or an `oci://` registry path. */
  repository: string;
  name: string;
  /** As it is written. It may be a range, or empty. */
  version: string;
}

export interface RemoteResource {
  type: "resource";
  /** As a kustomization has it. */
  url: string;
}

/** No file in it is applied on its own. */
export const VENDOR_FOLDER = ".fleetwright/vendor/";
export const VENDOR_LOCK = `${VENDOR_FOLDER}lock.json`;

/** What the lock file says about one stored copy. */
export interface LockEntry {
  /** For people to read. It has no credentials. */
  source: string;
  /** The chart's exact version, or the commit of a git repository. */
  resolved?: string;
  digest: string;
}

/** By the path of each copy, from the vendor folder. */
export type Lock = ReadonlyMap<string, LockEntry>;

/** Matches the scheme of a URL. It is empty for a registry that is written without one. */
const SCHEME = /^(?:[\w+:]+:\/\/)?/;
/** Matches `user:password@`, even with a slash in the password. A port is no password. */
const WITH_PASSWORD = /^[^/?:@]*:(?!\d+\/)[^?]*?@(?![^/?]*@)/;
const ONLY_USER = /^[^/?]*@/;
const LONGEST_LABEL = 48;

function withoutLogin(url: string): string {
  const scheme = SCHEME.exec(url)?.[0] ?? "";
  const rest = url.slice(scheme.length).replace(WITH_PASSWORD, "");
  // Without a scheme, as in `git@host:path`, the user is no token.
  return scheme + (scheme ? rest.replace(ONLY_USER, "") : rest);
}

/** A URL as a message or the lock file may show it. Of its query, only the revision is known not to be a secret. */
export function showableUrl(url: string): string {
  const [address = "", ...query] = withoutLogin(url).split("?");
  const parameters = new URLSearchParams(query.join("?"));
  const ref = parameters.get("ref") ?? parameters.get("version");
  return ref ? `${address}?ref=${ref}` : address;
}

export function describeRemote(remote: Remote): string {
  if (remote.type === "resource") return showableUrl(remote.url);
  const version = remote.version ? ` ${remote.version}` : "";
  return `the chart ${remote.name}${version} of ${showableUrl(remote.repository)}`;
}

/**
 * Where the copy is, from the vendor folder: an archive for a chart, and a folder for a resource. It follows from the
 * remote alone, so that the lock file cannot send a read or a write anywhere else.
 */
export function storedNameOf(remote: Remote): string {
  if (remote.type === "resource") {
    const label = showableUrl(remote.url).split("/").filter(Boolean).slice(-2).join("-").replace("?ref=", "-");
    return `resources/${fileName(label, withoutLogin(remote.url))}`;
  }
  const { name, version } = remote;
  const repository = withoutLogin(remote.repository).replace(/\/+$/, "");
  return `charts/${fileName(`${name}-${version}`, JSON.stringify([repository, name, version]))}.tgz`;
}

function fileName(label: string, identity: string): string {
  const words = label.toLowerCase().match(/[a-z\d]+(?:\.[a-z\d]+)*/g) ?? [];
  return `${words.join("-").slice(0, LONGEST_LABEL)}-${sha256(identity).slice(0, 12)}`;
}
