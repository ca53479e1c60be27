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
import type { Exchange, SshAddress, SshOptions } from "./ssh.ts";
import { parseSshAddress, sshConversation } from "./ssh.ts";

export interface RemoteOptions extends Network {
  /** Read again for every request, so that a rotated token takes effect. */
  token(signal: AbortSignal): Promise<string | undefined>;
  ssh: SshOptions;
  username: string | undefined;
}

export interface Remote {
  /** Its URL or path, without credentials. */
  address: string;
  /** Set for a repository on this machine. */
  localPath?: string;
  /** Credentials that were part of its URL. */
  secrets: readonly string[];
  connect(deadline: Deadline): { url: string; http: HttpClient; close?(): void };
}

export function openRemote(repo: string, options: RemoteOptions): Remote {
  if (/^https?:\/\//i.test(repo) && URL.canParse(repo)) return httpRemote(new URL(repo), options);
  if (repo.startsWith("file:///")) return localRemote(fileURLToPath(repo));
  const ssh = parseSshAddress(repo);
  if (ssh) return sshRemote(ssh, options.ssh);
  // The text is not repeated, as it may hold a password.
  if (/^[\w+]+:\/\/|^[^/]+@[^/]+:/.test(repo))
    throw new OperationalError("--repo must be a valid http(s) or SSH URL, or a local path.");
  return localRemote(resolve(repo));
}

function httpRemote(url: URL, { token, username = "x-access-token", ...network }: RemoteOptions): Remote {
  const [user = "", password = ""] = [url.username, url.password].map(decodeURIComponent);
  const address = url.origin + url.pathname;
  const { agent, tls } = connectionOptions(url, network);

  async function authorization(signal: AbortSignal): Promise<Record<string, string>> {
    const given = await token(signal);
    const pair = given ? `${(password === "" && user) || username}:${given}` : user && `${user}:${password}`;
    return pair ? { authorization: `Basic ${Buffer.from(pair).toString("base64")}` } : {};
  }

  const http = ({ signal, extend }: Deadline): HttpClient => ({
    async request(request) {
      const headers = { ...request.headers, ...(await authorization(signal)) };
      const response = await nodeHttp.request({ ...request, headers, agent, signal, fetchOptions: tls });
      // Read here, because isomorphic-git takes a connection that was cut for the end of the data.
      const chunks: Uint8Array[] = [];
      for await (const chunk of response.body ?? []) {
        chunks.push(chunk);
        extend();
      }
      return { ...response, body: asBody(Buffer.concat(chunks)) };
    },
  });
  return {
    address,
    secrets: password ? [password, url.password] : [user],
    connect: (deadline) => ({ url: address, http: http(deadline) }),
  };
}

function localRemote(path: string): Remote {
  const connect = ({ signal }: Deadline) =>
    asHttp((service, input) =>
      runGit([service, "--stateless-rpc", ...(input ? [] : ["--advertise-refs"]), path], { input, signal }),
    );
  return { address: path, localPath: path, secrets: [], connect };
}

function sshRemote(address: SshAddress, options: SshOptions): Remote {
  function connect(deadline: Deadline) {
    const { exchange, close } = sshConversation(address, options, deadline);
    return { ...asHttp(exchange), close };
  }
  return { address: address.shown, secrets: [], connect };
}

/** Puts git's HTTP protocol round a spawned program, so that one code path serves every remote. */
function asHttp(exchange: Exchange): { url: string; http: HttpClient } {
  const request: HttpClient["request"] = async ({ url, method = "GET", body }) => {
    const service = url.endsWith("git-receive-pack") ? "receive-pack" : "upload-pack";
    const isAdvert = method === "GET";
    const output = await exchange(service, isAdvert ? undefined : await buffer(Readable.from(body ?? [])));
    const banner = `# service=git-${service}\n`;
    const prefix = isAdvert ? `${(banner.length + 4).toString(16).padStart(4, "0")}${banner}0000` : "";
    return {
      url,
      statusCode: 200,
      statusMessage: "OK",
      headers: { "content-type": `application/x-git-${service}-${isAdvert ? "advertisement" : "result"}` },
      body: asBody(Buffer.concat([Buffer.from(prefix), output])),
    };
  };
  // isomorphic-git insists on a URL. No request is sent to it.
  return { url: "http://local.invalid/repo", http: { request } };
}

async function* asBody(bytes: Uint8Array): AsyncIterableIterator<Uint8Array> {
  yield bytes;
}
