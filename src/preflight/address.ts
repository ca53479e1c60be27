// Checks that no machine is using an IP address yet.

import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { codeOf } from "../lib/errors.ts";
import { deadline } from "../lib/io/deadline.ts";
import type { ProbeResult } from "../model/probe.ts";

const PORT = 80;
const TIMEOUT_MS = 500;

/** Tries a TCP connection to the address. Silence does not prove that the address is free, but it is the best sign. */
export async function checkAddress(host: string, signal: AbortSignal, open = connect): Promise<ProbeResult> {
  const limit = deadline(signal, TIMEOUT_MS);
  const socket = open(PORT, host);
  const isInUse = await getsAnswer(socket, limit.signal);
  limit.release();
  socket.destroy();
  if (isInUse) return { result: "in-use", detail: "something already answers there" };
  return { result: "ok", detail: "nothing answers there" };
}

async function getsAnswer(socket: Socket, signal: AbortSignal): Promise<boolean> {
  try {
    await once(socket, "connect", { signal });
    return true;
  } catch (error) {
    // A connection that is refused or reset also shows that some machine has the address.
    const code = codeOf(error);
    return code === "ECONNREFUSED" || code === "ECONNRESET";
  }
}
