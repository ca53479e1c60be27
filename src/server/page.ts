// Serves the web page and its data. It only reads, and answers only under a name that it has been told of.

import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { isIP } from "node:net";
import { join } from "node:path";
import { memoized } from "../lib/collections.ts";
import { sha256 } from "../lib/digest.ts";
import { type Address, listen, type Server } from "./listen.ts";
import type { Answer, PageData } from "./page-data.ts";

export interface PageOptions {
  address: Address;
  /** The flags that give the address and the names, for messages. */
  flags: { listen: string; allowHost: string };
  /** The names under which a proxy passes requests on. */
  allowedHosts: readonly string[];
  /** The folder with the built page. */
  assets: string;
  data: PageData;
}

const ASSET_TYPES = {
  "index.html": "text/html; charset=utf-8",
  "app.js": "text/javascript; charset=utf-8",
  "app.css": "text/css; charset=utf-8",
  "icon.svg": "image/svg+xml",
};

const SECURITY_HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; "),
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};

/** A name or a bracketed IPv6 address, and perhaps a port. */
const HOST_HEADER = /^(?:\[([^\]]+)\]|([^:]+))(?::\d+)?$/;

export function servePage(options: PageOptions): Promise<Server> {
  const assets = new Map(
    Object.entries(ASSET_TYPES).map(([name, type]): [string, Answer] => [
      name === "index.html" ? "/" : `/${name}`,
      { status: 200, type, body: readFileSync(join(options.assets, name), "utf8") },
    ]),
  );

  async function answerTo({ method, url = "", headers }: IncomingMessage): Promise<Answer> {
    if (!isAllowedHost(headers.host ?? "", options)) {
      return text(403, `This page is not served under that name. Allow the name with ${options.flags.allowHost}.`);
    }
    if (method !== "GET" && method !== "HEAD") return text(405, "This page only reads. Changes go through git.");
    const [path = "", query] = url.split(/\?(.*)/s);
    return (
      assets.get(path) ?? (await options.data(path, new URLSearchParams(query))) ?? text(404, "There is no such page.")
    );
  }

  return listen(options.address, options.flags.listen, async (request, response) => {
    send(request, response, await answerTo(request));
  });
}

/**
 * Another site could point its own name at this address, and would then be allowed to read the page.
 * It cannot do that with an address or with `localhost`.
 */
function isAllowedHost(header: string, { allowedHosts, address }: PageOptions): boolean {
  const [, bracketed, plain] = HOST_HEADER.exec(header.toLowerCase()) ?? [];
  const host = bracketed ?? plain;
  if (!host) return false;
  return isIP(host) !== 0 || ["localhost", address.host, ...allowedHosts].some((name) => name.toLowerCase() === host);
}

function text(status: number, message: string): Answer {
  return { status, type: "text/plain; charset=utf-8", body: `${message}\n` };
}

const tagOf = memoized(({ body }: Answer) => `"${sha256(body)}"`);

/** The page asks again every few seconds, and mostly learns that nothing has changed. */
function send(request: IncomingMessage, response: ServerResponse, answer: Answer): void {
  const etag = tagOf(answer);
  // A proxy that compresses the answer marks the tag as weak.
  const isKnown = answer.status === 200 && request.headers["if-none-match"]?.endsWith(etag);
  const headers = {
    ...SECURITY_HEADERS,
    "content-type": answer.type,
    etag,
    ...(answer.status === 405 && { allow: "GET, HEAD" }),
  };
  response.writeHead(isKnown ? 304 : answer.status, headers).end(isKnown ? undefined : answer.body);
}
