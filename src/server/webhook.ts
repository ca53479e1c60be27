// Receives a forge's push webhook, checks its signature, and asks the daemon to fetch.

import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { parseJson, stringAt } from "../lib/json.ts";

export interface Webhook {
  /** The secret is read again for each delivery. If there is none, the webhook is off. */
  secret(): string | undefined;
  statusBranch: string;
  onPush(): void;
}

/** An HTTP response with a plain-text body. */
export interface Reply {
  status: number;
  body: string;
}

const MOST_BYTES = 5 * 1024 * 1024;

/** A delivery only causes a fetch. What is applied always comes from git, and never from the delivery's payload. */
export async function handleWebhook(
  request: IncomingMessage,
  { secret, statusBranch, onPush }: Webhook,
): Promise<Reply> {
  const key = secret();
  if (!key) return { status: 404, body: "the webhook is off: FLEETWRIGHT_WEBHOOK_SECRET is not set" };
  if (request.method !== "POST") return { status: 405, body: "use POST" };

  const payload = await readBody(request);
  if (payload === "too-large") return { status: 413, body: "the body is too large" };
  if (!isAuthentic(request.headers, payload, key)) return { status: 401, body: "the signature is wrong" };

  const pushedRef = stringAt(parseJson(String(payload)), "ref");
  if (pushedRef === `refs/heads/${statusBranch}`) return { status: 200, body: "ignored: that is the status branch" };
  onPush();
  return { status: 202, body: "fetching soon" };
}

async function readBody(request: IncomingMessage): Promise<Buffer | "too-large"> {
  if (Number(request.headers["content-length"]) > MOST_BYTES) return "too-large";
  const chunks: Buffer[] = [];
  let size = 0;
  // The request must not be destroyed when we stop reading early, because we still have to send the response.
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > MOST_BYTES) return "too-large";
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** GitHub and Gitea sign the payload with the secret. GitLab sends the secret itself. */
function isAuthentic(headers: IncomingHttpHeaders, payload: Buffer, secret: string): boolean {
  const signature = createHmac("sha256", secret).update(payload).digest("hex");
  const isFromGitHub = equalsInConstantTime(headers["x-hub-signature-256"], `sha256=${signature}`);
  const isFromGitea = equalsInConstantTime(headers["x-gitea-signature"], signature);
  const isFromGitLab = equalsInConstantTime(headers["x-gitlab-token"], secret);
  return isFromGitHub || isFromGitea || isFromGitLab;
}

/** The digests are compared instead of the texts, because timingSafeEqual needs two inputs of the same length. */
function equalsInConstantTime(given: string | string[] | undefined, expected: string): boolean {
  const digestOf = (text: string) => createHash("sha256").update(text).digest();
  return timingSafeEqual(digestOf(String(given ?? "")), digestOf(expected));
}
