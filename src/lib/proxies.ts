// Chooses the proxy for a URL from the environment, as git and kubectl do.

import { OperationalError } from "./errors.ts";
import { canonicalAddress, hostOf, inRange, isAddress, isCidr } from "./ip.ts";

type Environment = Readonly<Record<string, string | undefined>>;

const PROXY_SCHEME = /^(?:https?|socks(?:4a?|5h?)?):$/;
/** Captures the host and the port of `host:port` or `[address]:port`. A bare IPv6 address does not match. */
const HOST_AND_PORT = /^(\[.*\]|[^:]*)(?::(\d+))?$/;

/** `configured` is a proxy that wins over the environment's. NO_PROXY applies to it too. */
export function proxyFor(url: URL, env: Environment, configured?: { name: string; value: string }): URL | undefined {
  const scheme = url.protocol.slice(0, -1);
  const proxy = configured ?? variable(env, `${scheme}_proxy`) ?? variable(env, "all_proxy");
  if (!proxy?.value) return undefined;
  const exceptions = variable(env, "no_proxy")?.value.split(/[\s,]+/) ?? [];
  if (exceptions.some((entry) => entry !== "" && isExcepted(url, entry.toLowerCase()))) return undefined;
  return parseProxy(proxy.name, proxy.value);
}

/** A proxy without a scheme is reached over plain HTTP. No message quotes the text, which may hold a password. */
export function parseProxy(name: string, text: string): URL {
  const proxy = URL.parse(text.includes("://") ? text : `http://${text}`);
  if (proxy?.hostname && PROXY_SCHEME.test(proxy.protocol)) return proxy;
  throw new OperationalError(`${name} must be host:port, or a URL with the scheme http, https, socks5 or socks5h.`);
}

function variable(env: Environment, lowerCase: string): { name: string; value: string } | undefined {
  for (const name of [lowerCase, lowerCase.toUpperCase()]) {
    const value = env[name]?.trim();
    if (value) return { name, value };
  }
  return undefined;
}

function isExcepted(url: URL, entry: string): boolean {
  const host = hostOf(url).replace(/\.$/, "");
  if (entry === "*") return true;
  if (isCidr(entry)) return inRange(host, entry);
  const [, written = entry, port] = HOST_AND_PORT.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  const name = written.replace(/^\*?\.|\.$|[[\]]/g, "");
  if (isAddress(host)) return isAddress(name) && canonicalAddress(name) === canonicalAddress(host);
  return host === name || host.endsWith(`.${name}`);
}
