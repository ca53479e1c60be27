// Chooses how to reach a repository: over HTTP, over SSH or on this machine.

import { resolve } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { OperationalError } from "../lib/errors.ts";
import { answerTooLarge, type Connection, connectionOver, type Limits } from "./connection.ts";
import { OutputTooLarge, runGit } from "./git-program.ts";
import { type HttpAccess, smartHttp } from "./smart-http.ts";
import { openSshConnection, parseSshAddress, type SshAddress, type SshOptions } from "./ssh.ts";

/** Only the one that the address needs is called. */
export interface RemoteOptions {
  http(url: URL): HttpAccess;
  ssh(): SshOptions;
}

export interface Remote {
  /** Its URL or path, without credentials. */
  address: string;
  /** Only a repository on this machine has this. */
  localPath?: string;
  /** The credentials that were part of its URL. They must be hidden in all output. */
  secrets: readonly string[];
  connect(limits: Limits): Connection;
}

const HTTP_URL = /^https?:\/\//i;
/** Captures the path. git ignores the host. */
const FILE_URL = /^file:\/\/[^/]*(\/.*)/s;
/** Matches text that starts with `scheme://` or `user@host:`, and so is not meant as a local path. */
const LOOKS_LIKE_URL = /^[\w+]+:\/\/|^[^/]+@[^/]+:/;
/** Captures the name of a transport that git has, or has a helper for, as in `git://` and `codecommit::`. */
const OTHER_TRANSPORT = /^(?!https?:|ssh:)([a-z][\w+-]*(?::\/\/|::))/i;

/** It does not connect yet. */
export function openRemote(repo: string, options: RemoteOptions): Remote {
  if (HTTP_URL.test(repo) && URL.canParse(repo)) return httpRemote(new URL(repo), options);
  const file = FILE_URL.exec(repo)?.[1];
  if (file) return localRemote(resolve(percentDecode(file)));
  const ssh = parseSshAddress(repo);
  if (ssh) return sshRemote(ssh, options.ssh());
  const transport = OTHER_TRANSPORT.exec(repo)?.[1];
  if (transport) throw new OperationalError(`${transport} is not supported. Give --repo an http(s) or SSH URL.`);
  if (LOOKS_LIKE_URL.test(repo)) {
    // The message does not quote the text, because that may hold a password.
    throw new OperationalError("--repo must be a valid http(s) or SSH URL, or a local path.");
  }
  return localRemote(resolve(repo));
}

function httpRemote(url: URL, options: RemoteOptions): Remote {
  const start = smartHttp(url, options.http(url));
  // A user without a password may itself be a token.
  const secret = url.password || url.username;
  return {
    address: url.origin + url.pathname,
    secrets: [secret, percentDecode(secret)],
    connect: (limits) => connectionOver(start(limits)),
  };
}

function localRemote(path: string): Remote {
  function connect({ signal, maxBytes }: Limits): Connection {
    return connectionOver((service, input) => {
      const flags = input ? ["--stateless-rpc"] : ["--stateless-rpc", "--advertise-refs"];
      return runGit([service, ...flags, path], { input, signal, maxBuffer: maxBytes }).catch((error) => {
        throw error instanceof OutputTooLarge ? answerTooLarge(maxBytes) : error;
      });
    });
  }
  return { address: path, localPath: path, secrets: [], connect };
}

function sshRemote(address: SshAddress, options: SshOptions): Remote {
  function connect(limits: Limits): Connection {
    const { exchange, close } = openSshConnection(address, options, limits);
    return { ...connectionOver(exchange), close };
  }
  return { address: address.shown, secrets: [], connect };
}
