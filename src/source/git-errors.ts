// Classifies and explains the errors that a fetch or a push can end with.

import { Errors } from "isomorphic-git";
import { codeOf, messageOf } from "../lib/errors.ts";
import { ConnectionError } from "../lib/io/http.ts";
import { shorten } from "../lib/text.ts";

/** isomorphic-git reports these codes when the clone on disk is incomplete or corrupt. */
const DAMAGE_CODES = ["InternalError", "NotFoundError", "NoRefspecError"];
const LONGEST_HOOK_OUTPUT = 500;

/** The clone on disk may have caused this failure, so a new clone may not have it. */
export class CloneError extends Error {}

/** Tells whether the clone on disk caused the error, and not the network or the server. */
export function isLocalDamage(error: unknown): boolean {
  const isFileError = error instanceof Error && "path" in error;
  return isFileError || error instanceof TypeError || DAMAGE_CODES.includes(String(codeOf(error)));
}

/** Returns the cause of a failure and, if we know it, what to do. The text follows a colon in the full message. */
export function explainGitError(error: unknown): string {
  if (error instanceof ConnectionError) {
    const advice = " For a private CA, give --git-ca-file. Certificates are checked even if http.sslVerify is off.";
    return `${error.reason}.${error.isUntrusted ? advice : ""}`;
  }
  const message = messageOf(error);
  if (message.includes("does not appear to be a git repository")) {
    return "it is not the root of a git repository. For a sub-folder, give the root and --path.";
  }
  if (message.includes("invalid gitfile format")) return "it is a file, such as a bundle, and not a repository.";
  return message.endsWith(".") ? message : `${message}.`;
}

/** Returns the cause of a refused push, with what the server's hooks have printed. */
export function explainRefusedPush(verdict: string, printed: string): string {
  const said = shorten(printed.replace(/\s+/g, " ").trim(), LONGEST_HOOK_OUTPUT);
  return said ? `${verdict}. The server says: ${said}` : verdict;
}

/** Resolves with undefined if the clone does not have the object. */
export async function ifInClone<Result>(lookup: Promise<Result>): Promise<Result | undefined> {
  try {
    return await lookup;
  } catch (error) {
    if (error instanceof Errors.NotFoundError) return undefined;
    throw error;
  }
}
