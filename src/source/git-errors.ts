// Classifies and explains the errors that a fetch or a push can end with.

import { Errors } from "isomorphic-git";
import { codeOf, messageOf } from "../lib/errors.ts";

/** isomorphic-git reports these codes when the clone on disk is incomplete or corrupt. */
const DAMAGE_CODES = ["InternalError", "NotFoundError", "NoRefspecError"];
/** Matches Node's codes for an untrusted certificate, such as SELF_SIGNED_CERT_IN_CHAIN. */
const CERTIFICATE_CODE = /CERT|VERIFY/;

/** Tells whether the clone on disk caused the error, and not the network or the server. */
export function isLocalDamage(error: unknown): boolean {
  const isFileError = error instanceof Error && "path" in error;
  return isFileError || error instanceof TypeError || DAMAGE_CODES.includes(String(codeOf(error)));
}

/** Returns the cause of a failure and, if we know it, what to do. The text follows a colon in the full message. */
export function explainGitError(error: unknown): string {
  if (error instanceof Errors.HttpError) return explainHttpStatus(error.data.statusCode);
  if (error instanceof Errors.SmartHttpError) return "the answer is not a git server's. Check the URL.";
  const message = messageOf(error);
  if (message.includes("does not appear to be a git repository")) {
    return "it is not the root of a git repository. For a sub-folder, give the root and --path.";
  }
  const sentence = message.endsWith(".") ? message : `${message}.`;
  const isUntrusted = CERTIFICATE_CODE.test(String(codeOf(error)));
  return isUntrusted ? `${sentence} For a private CA, give --git-ca-file.` : sentence;
}

function explainHttpStatus(status: number): string {
  if (status === 401 || status === 403) return `access denied (HTTP ${status}). Check FLEETWRIGHT_GIT_TOKEN.`;
  if (status === 404) return "not found (HTTP 404). Check the URL and FLEETWRIGHT_GIT_TOKEN.";
  return `HTTP ${status}.`;
}
