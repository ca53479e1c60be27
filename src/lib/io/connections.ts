// Opens every HTTP request that fleetwright makes: directly or through a proxy, with the right certificates.

import { Agent as HttpAgent, request as httpRequest, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import { Agent as HttpsAgent, request as httpsRequest, type RequestOptions } from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { type ConnectionOptions, checkServerIdentity, createSecureContext } from "node:tls";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { SocksProxyAgent } from "socks-proxy-agent";
import { remember } from "../collections.ts";
import { messageOf, OperationalError } from "../errors.ts";
import { hostOf } from "../ip.ts";

type Pem = string | Buffer;

export interface Network {
  /** If these certificate authorities are given, they are trusted in place of the system's. */
  ca?: Pem | undefined;
  systemAuthorities?(): string[];
  /** The client's own certificate and its key. */
  cert?: Pem | undefined;
  key?: Pem | undefined;
  /** The name to expect in the server's certificate, if that is not the URL's host. */
  servername?: string | undefined;
  skipsVerification?: boolean;
  /** Returns undefined for a direct connection. */
  proxyFor?(url: URL): URL | undefined;
  lookup?: LookupFunction;
}

export interface RawRequest {
  method: string;
  url: URL;
  headers: OutgoingHttpHeaders;
  body: Uint8Array | string | undefined;
}

/** The connections to each origin stay open between requests. */
export interface Connections {
  /** Resolves when the answer's headers have arrived. It follows no redirect, and ignores a login in the URL. */
  open(request: RawRequest, signal: AbortSignal): Promise<IncomingMessage>;
  close(): void;
}

interface Route {
  proxy: URL | undefined;
  options: RequestOptions & { agent: HttpAgent };
}

const PROXY_NEEDS_LOGIN = 407;

export function createConnections(network: Network): Connections {
  const routes = new Map<string, Route>();
  return {
    async open(request, signal) {
      const { proxy, options } = remember(routes, request.url.origin, () => routeTo(request.url, network));
      try {
        return await send(request, { ...options, signal });
      } catch (cause) {
        if (!proxy || signal.aborted) throw cause;
        const error = new Error(`${messageOf(cause)} (through the proxy ${proxy.host})`, { cause });
        throw Object.assign(error, { code: (cause as NodeJS.ErrnoException).code });
      }
    },
    close() {
      for (const { options } of routes.values()) options.agent.destroy();
    },
  };
}

function send({ method, url, headers, body }: RawRequest, options: RequestOptions): Promise<IncomingMessage> {
  const start = url.protocol === "https:" ? httpsRequest : httpRequest;
  const length = body === undefined ? {} : { "content-length": Buffer.byteLength(body) };
  const allHeaders = { "user-agent": "fleetwright", ...length, ...headers };
  return new Promise((resolve, reject) => {
    const request = start(url.origin + url.pathname + url.search, { ...options, method, headers: allHeaders }, resolve);
    // The agent would pass the proxy's refusal on as if it were the server's answer.
    request.on("proxyConnect", ({ statusCode = 200 }) => {
      if (statusCode === 200) return;
      const advice = statusCode === PROXY_NEEDS_LOGIN ? ", which asks for a login in the proxy's URL" : "";
      reject(new Error(`the tunnel was refused with HTTP ${statusCode}${advice}`));
    });
    request.on("error", reject).end(body);
  });
}

function routeTo(url: URL, network: Network): Route {
  const proxy = network.proxyFor?.(url);
  const tls = url.protocol === "https:" ? tlsOptions(url, network) : {};
  const agent = proxy ? proxyAgent(url, proxy, network) : directAgent(url, network);
  return { proxy, options: { ...tls, agent } };
}

function directAgent(url: URL, { lookup }: Network): HttpAgent {
  const options = { keepAlive: true, ...(lookup && { lookup }) };
  return url.protocol === "https:" ? new HttpsAgent(options) : new HttpAgent(options);
}

function proxyAgent(url: URL, proxy: URL, { ca, systemAuthorities }: Network): HttpAgent {
  if (proxy.protocol.startsWith("socks")) return new SocksProxyAgent(proxy, { keepAlive: true });
  const authorities = proxy.protocol === "https:" ? [...(systemAuthorities?.() ?? []), ...(ca ? [ca] : [])] : [];
  const options = { keepAlive: true, ...(authorities.length > 0 && { ca: authorities }) };
  return url.protocol === "https:" ? new HttpsProxyAgent(proxy, options) : new HttpProxyAgent(proxy, options);
}

function tlsOptions(url: URL, network: Network): ConnectionOptions {
  const { cert, key, servername, skipsVerification } = network;
  const ca = skipsVerification ? undefined : (network.ca ?? network.systemAuthorities?.());
  const name = servername ?? hostOf(url);
  // As with git and kubectl, the issuing authority is enough. Node alone would ask for its root too.
  const trust = { ca, cert, key, allowPartialTrustChain: true };
  try {
    return {
      secureContext: createSecureContext(trust),
      rejectUnauthorized: !skipsVerification,
      // An address may not be sent as a server name. Through a proxy, Node would check it against "localhost".
      servername: isIP(name) ? "" : name,
      checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
    };
  } catch (cause) {
    const message = `Cannot use the client certificate and key for ${url.origin}: ${messageOf(cause)}. Both must be PEM, and the key may have no passphrase.`;
    throw new OperationalError(message, { cause });
  }
}
