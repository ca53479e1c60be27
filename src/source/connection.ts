// Presents any way of talking to a git server as the HTTP client that isomorphic-git expects.

import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { HttpClient } from "isomorphic-git";
import { OperationalError } from "../lib/errors.ts";
import type { Deadline } from "../lib/io/deadline.ts";
import { errorIn, FLUSH_PACKET, packetOf } from "./packets.ts";

/** Sends `input` to a git service and returns the answer. Without `input`, it returns the service's list of refs. */
export type Exchange = (service: string, input: Buffer | undefined) => Promise<Buffer>;

/** The arguments with which isomorphic-git reaches a remote, for one operation. */
export interface Connection {
  url: string;
  http: HttpClient;
  /** For our own requests. It rejects with what the server says of an error. */
  exchange: Exchange;
  close?(): void;
}

export interface Limits extends Pick<Deadline, "signal" | "extend"> {
  /** The most that the server may send in one answer. */
  maxBytes: number;
}

export class TooLargeError extends OperationalError {}

export function answerTooLarge(maxBytes: number): TooLargeError {
  return new TooLargeError(
    `its files are over ${maxBytes / 2 ** 20} MiB, even compressed. Keep large files in another repository`,
  );
}

/** isomorphic-git requires an HTTP URL. No request is ever sent to this one. */
export const PLACEHOLDER_URL = "http://local.invalid/repo";

/** Over HTTP, the list of refs starts with a packet that names the service, and a flush packet. */
const SERVICE_HEADER = /^[\da-f]{4}# service=[\w-]+\n?(?:0000)?/;
/** Captures the first ref, and the capabilities that follow it in the same packet. */
const FIRST_REF = /^[\da-f]{4}([\da-f]{40,64} [^\0\n]+)\0/;
/** What a server lists for a repository without commits. Some versions of git list nothing at all. */
const NO_REFS = packetOf(`${"0".repeat(40)} capabilities^{}\0ofs-delta\n`) + FLUSH_PACKET;
const NOT_GIT = "the answer is not a git server's. Check the URL";

export function connectionOver(send: Exchange): Connection {
  const exchange: Exchange = async (service, input) => {
    const output = await send(service, input);
    const reason = errorIn(output);
    if (reason !== undefined) throw new Error(`the server says: ${reason}`);
    if (input && !/^[\da-f]{4}/.test(output.toString("latin1", 0, 4))) throw new Error(NOT_GIT);
    return output;
  };
  const request: HttpClient["request"] = async ({ url, method = "GET", body }) => {
    const service = url.endsWith("git-receive-pack") ? "receive-pack" : "upload-pack";
    // A GET asks for the list of refs, which git calls the advertisement.
    const isAdvertisement = method === "GET";
    const output = await exchange(service, isAdvertisement ? undefined : await buffer(Readable.from(body ?? [])));
    return {
      url,
      statusCode: 200,
      statusMessage: "OK",
      headers: { "content-type": `application/x-git-${service}-${isAdvertisement ? "advertisement" : "result"}` },
      body: asBody(isAdvertisement ? readableAdvertisement(service, output) : output),
    };
  };
  return { url: PLACEHOLDER_URL, http: { request }, exchange };
}

function readableAdvertisement(service: string, output: Buffer): Buffer {
  const refs = output.toString("latin1").replace(SERVICE_HEADER, "");
  const isEmpty = refs === "" || refs === FLUSH_PACKET;
  const header = packetOf(`# service=git-${service}\n`) + FLUSH_PACKET;
  return Buffer.from(header + (isEmpty ? NO_REFS : withKnownHead(refs)), "latin1");
}

/** isomorphic-git refuses to fetch unless the server has a HEAD. One that names a missing branch is not listed. */
function withKnownHead(refs: string): string {
  const [start, firstRef] = FIRST_REF.exec(refs) ?? [];
  if (!start || !refs.endsWith(FLUSH_PACKET)) throw new Error(NOT_GIT);
  const end = Number.parseInt(refs.slice(0, 4), 16);
  const capabilities = refs.slice(start.length, end).trim().split(" ");
  if (capabilities.includes("object-format=sha256")) {
    throw new Error("its commits have SHA-256 ids, which fleetwright cannot read. Use a repository with SHA-1 ids");
  }
  const namesHead = firstRef?.endsWith(" HEAD") || capabilities.some((each) => each.startsWith("symref=HEAD:"));
  if (!namesHead) capabilities.push("symref=HEAD:refs/unborn");
  return packetOf(`${firstRef}\0${capabilities.join(" ")}\n`) + refs.slice(end);
}

async function* asBody(bytes: Uint8Array): AsyncIterableIterator<Uint8Array> {
  yield bytes;
}
