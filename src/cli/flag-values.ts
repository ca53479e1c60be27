// Parses the values of flags. Each error says how to write the value.

import { posix } from "node:path";
import { InvalidArgumentError } from "commander";
import { parseDuration } from "../lib/time.ts";
import { SOPS_KEY_KINDS } from "../manifest/sops.ts";

/** Node's timers overflow after 24 days. */
const LONGEST_MS = 24 * 24 * 3_600_000;

/** `host:port`, or `[host]:port` for an IPv6 address. */
const HOST_AND_PORT = /^\[?(.*?)\]?:(\d{1,5})$/;

/** What `git check-ref-format` refuses in a branch's name. */
const BAD_BRANCH_NAME = /^(?:HEAD)?$|^[-./]|[\s~^:?*[\\]|\.\.|\/[./]|@\{|[./]$|\.lock$/;

export function parseDelay(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds >= 1 && milliseconds <= LONGEST_MS) return milliseconds;
  throw new InvalidArgumentError("Write a duration such as 500ms, 15s or 1h30m.");
}

/** Takes days too, which Go's durations lack. */
export function parseAge(text: string): number {
  const milliseconds = parseDuration(text.replace(/^(\d+)d/, (_, days) => `${Number(days) * 24}h`));
  if (milliseconds > 0) return milliseconds;
  throw new InvalidArgumentError("Write a duration such as 90m, 12h or 30d.");
}

export function parseListen(text: string): { host: string; port: number } {
  const [, host, port] = HOST_AND_PORT.exec(text) ?? [];
  if (host === undefined || Number(port) > 65_535) {
    throw new InvalidArgumentError("Write HOST:PORT, such as 127.0.0.1:8080.");
  }
  return { host, port: Number(port) };
}

export function parseAuthor(text: string): { name: string; email: string } {
  const [, name, email] = /^\s*([^<>\n]*[^<>\s])\s*<([^<>\s]+)>\s*$/.exec(text) ?? [];
  if (name && email) return { name, email };
  throw new InvalidArgumentError('Write a name and an address, such as "Fleet <fleet@example.com>".');
}

export function parseHttpUrl(text: string): string {
  const url = /^https?:\/\//i.test(text) ? URL.parse(text) : undefined;
  if (!url) throw new InvalidArgumentError("Write an http(s) URL.");
  return url.origin + url.pathname.replace(/\/+$/, "");
}

export function parseList(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

export function parseFolder(text: string): string {
  const folder = posix.normalize(text).replace(/^\/|\/$/g, "");
  if (folder.split("/").includes("..")) throw new InvalidArgumentError("Name a folder inside the repository.");
  return folder === "." ? "" : folder;
}

export function parseBranch(text: string): string {
  const name = text.replace(/^refs\/heads\//, "");
  if (BAD_BRANCH_NAME.test(name)) throw new InvalidArgumentError("That is not a branch name.");
  return name;
}

export function parseKeyKinds(text: string): string[] {
  const kinds = parseList(text);
  if (kinds.every((kind) => SOPS_KEY_KINDS.includes(kind))) return kinds;
  throw new InvalidArgumentError(`Name some of ${SOPS_KEY_KINDS.join(", ")}.`);
}
