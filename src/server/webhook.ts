import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { parseJson, stringAt } from "../lib/json.ts";

const MOST_BYTES = 5 * 1024 * 1024;

export interface Webhook {
  /** Read for each delivery. Without one, the route is off. */
  secret(): string | undefined;
  statusBranch: string;
  onPush(): void;
}

/** Digests first, so that the lengths are equal too. */
function isSame(given: string | string[] | undefined, expected: string): boolean {
  const digestOf = (text: string) => createHash("sha256").update(text).digest();
  return timingSafeEqual(digestOf(String(given ?? "")), digestOf(expected));
}

/** A delivery means only "fetch soon": nothing in it is believed. */
export async function receive(
  request: IncomingMessage,
  { secret, statusBranch, onPush }: Webhook,
): Promise<[status: number, body: string]> {
  const key = secret();
  if (!key) return [404, "the webhook is off: FLEETWRIGHT_WEBHOOK_SECRET is not set"];
  if (request.method !== "POST") return [405, "use POST"];
  const { headers } = request;
  const chunks: Buffer[] = [];
  let size = 0;
  if (Number(headers["content-length"]) > MOST_BYTES) return [413, "the body is too large"];
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > MOST_BYTES) return [413, "the body is too large"];
    chunks.push(chunk);
  }
  const body = Buffer.concat(chunks);
  const signature = createHmac("sha256", key).update(body).digest("hex");
  const proofs = [
    isSame(headers["x-hub-signature-256"], `sha256=${signature}`),
    isSame(headers["x-gitea-signature"], signature),
    isSame(headers["x-gitlab-token"], key),
  ];
  if (!proofs.includes(true)) return [401, "the signature is wrong"];
  if (stringAt(parseJson(String(body)), "ref") === `refs/heads/${statusBranch}`)
    return [200, "ignored: that is the status branch"];
  onPush();
  return [202, "fetching soon"];
}
