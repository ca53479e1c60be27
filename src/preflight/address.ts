import { once } from "node:events";
import { connect } from "node:net";
import { codeOf } from "../lib/errors.ts";
import { deadline } from "../lib/io/deadline.ts";
import type { ProbeResult } from "../model/probe.ts";

const PORT = 80;
const TIMEOUT_MS = 500;

/** An answer or a refusal both mean that some machine has the address. Silence is the best sign that none has. */
export async function checkAddress(host: string, parent: AbortSignal, open = connect): Promise<ProbeResult> {
  const limit = deadline(parent, TIMEOUT_MS);
  const socket = open(PORT, host);
  const isTaken = await once(socket, "connect", { signal: limit.signal }).then(
    () => true,
    (error) => codeOf(error) === "ECONNREFUSED" || codeOf(error) === "ECONNRESET",
  );
  limit.release();
  socket.destroy();
  return isTaken
    ? { result: "in-use", detail: "something already answers there" }
    : { result: "ok", detail: "nothing answers there" };
}
