// Connects isomorphic-git to a repository over HTTP, over SSH or on this machine.

import { resolve } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { HttpClient } from "isomorphic-git";
import nodeHttp from "isomorphic-git/http/node";
import { OperationalError } from "../lib/errors.ts";
import type { Deadline } from "../lib/io/deadline.ts";
import type { Network } from "../lib/io/http.ts";
import { connectionOptions } from "../lib/io/http.ts";
import { runGit } from "./git-program.ts";
import { FLUSH_PACKET, packetOf } from "./packets.ts";
import type { Exchange, SshAddress, SshOptions } from "./ssh.ts";
import { openSshConnection, parseSshAddress } from "./ssh.ts";

export interface RemoteOptions extends Network {
  /** This is called for every request, so that a rotated token takes effect. */
  token(signal: AbortSignal): Promise<string | undefined>;
  ssh: SshOptions;
  username: string | undefined;
}

/** The arguments with which isomorphic-git reaches a remote, for one operation. */
export interface Connection {
  url: string;
  http: HttpClient;
  close?(): void;
}

export interface Remote {
  /** Its URL or path, without credentials. */
  address: string;
  /** Only a repository on this machine has this. */
  localPath?: string;
  /** The credentials that were part of its URL. They must be hidden in all output. */
  secrets: readonly string[];
  connect(deadline: Deadline): Connection;
}

/** isomorphic-git requires an HTTP URL, even for a remote that has none. No request is ever sent to this one. */
export const PLACEHOLDER_URL = "http://local.invalid/repo";

const HTTP_URL = /^https?:\/\//i;
/** Matches text that starts with `scheme://` or `user@host:`, and so is not meant as a local path. */
const LOOKS_LIKE_URL = /^[\w+]+:\/\/|^[^/]+@[^/]+:/;

/** Chooses the transport by the form of `repo`. It does not connect yet. */
export function openRemote(repo: string, options: RemoteOptions): Remote {
  if (HTTP_URL.test(repo) && URL.canParse(repo)) return httpRemote(new URL(repo), options);
  if (repo.startsWith("file:///")) return localRemote(fileURLToPath(repo));
  const ssh = parseSshAddress(repo);
  if (ssh) return sshRemote(ssh, options.ssh);
  if (LOOKS_LIKE_URL.test(repo)) {
    // The message does not quote the text, because that may hold a password.
    throw new OperationalError("--repo must be a valid http(s) or SSH URL, or a local path.");
  }
  return localRemote(resolve(repo));
}

function httpRemote(url: URL, { token, username = "x-access-token", ...network }: RemoteOptions): Remote {
  const urlUser = decodeURIComponent(url.username);
  const urlPassword = decodeURIComponent(url.password);
  const address = url.origin + url.pathname;
  const { agent, tls } = connectionOptions(url, network);

  /** A token wins over a password in the URL. It goes with the URL's user only if that user has no password. */
  async function authorization(signal: AbortSignal): Promise<Record<string, string>> {
    const currentToken = await token(signal);
    if (currentToken) {
      const urlHasOnlyUser = urlUser !== "" && urlPassword === "";
      return basicAuthorization(urlHasOnlyUser ? urlUser : username, currentToken);
    }
    return urlUser ? basicAuthorization(urlUser, urlPassword) : {};
  }

  function httpClient({ signal, extend }: Deadline): HttpClient {
    return {
      async request(request) {
        const headers = { ...request.headers, ...(await authorization(signal)) };
        const response = await nodeHttp.request({ ...request, headers, agent, signal, fetchOptions: tls });
        // We read the body ourselves, because isomorphic-git takes a broken connection for the end of the data.
        const chunks: Uint8Array[] = [];
        for await (const chunk of response.body ?? []) {
          chunks.push(chunk);
          extend();
        }
        return { ...response, body: asBody(Buffer.concat(chunks)) };
      },
    };
  }

  return {
    address,
    // A user without a password may itself be a token.
    secrets: urlPassword ? [urlPassword, url.password] : [urlUser],
    connect: (deadline) => ({ url: address, http: httpClient(deadline) }),
  };
}

function basicAuthorization(user: string, password: string): Record<string, string> {
  const encoded = Buffer.from(`${user}:${password}`).toString("base64");
  return { authorization: `Basic ${encoded}` };
}

function localRemote(path: string): Remote {
  function connect({ signal }: Deadline): Connection {
    return asHttp((service, input) => {
      const flags = input ? ["--stateless-rpc"] : ["--stateless-rpc", "--advertise-refs"];
      return runGit([service, ...flags, path], { input, signal });
    });
  }
  return { address: path, localPath: path, secrets: [], connect };
}

function sshRemote(address: SshAddress, options: SshOptions): Remote {
  function connect(deadline: Deadline): Connection {
    const { exchange, close } = openSshConnection(address, options, deadline);
    return { ...asHttp(exchange), close };
  }
  return { address: address.shown, secrets: [], connect };
}

/** Makes a spawned program look like a git server on HTTP, which is the only transport that isomorphic-git has. */
function asHttp(exchange: Exchange): Connection {
  const request: HttpClient["request"] = async ({ url, method = "GET", body }) => {
    const service = url.endsWith("git-receive-pack") ? "receive-pack" : "upload-pack";
    // A GET asks for the list of refs, which git calls the advertisement.
    const isAdvertisement = method === "GET";
    const input = isAdvertisement ? undefined : await buffer(Readable.from(body ?? []));
    const output = await exchange(service, input);
    const header = isAdvertisement ? advertisementHeader(service) : "";
    return {
      url,
      statusCode: 200,
      statusMessage: "OK",
      headers: { "content-type": `application/x-git-${service}-${isAdvertisement ? "advertisement" : "result"}` },
      body: asBody(Buffer.concat([Buffer.from(header), output])),
    };
  };
  return { url: PLACEHOLDER_URL, http: { request } };
}

/** Over HTTP, the list of refs starts with a packet that names the service, and a flush packet. */
function advertisementHeader(service: string): string {
  return packetOf(`# service=git-${service}\n`) + FLUSH_PACKET;
}

async function* asBody(bytes: Uint8Array): AsyncIterableIterator<Uint8Array> {
  yield bytes;
}
