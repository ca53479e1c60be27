import { codeOf, messageOf } from "../lib/errors.ts";
import { deadline } from "../lib/io/deadline.ts";
import type { HttpReply } from "../lib/io/http.ts";
import { type Json, listAt, stringAt } from "../lib/json.ts";
import type { BmcProbe, ProbeResult } from "../model/probe.ts";
import { type Connection, connectTo, ForeignLink } from "./connection.ts";

const MOST_SYSTEMS = 32;
const LOGOUT_MS = 5000;

/** Reads a BMC's power state. It changes nothing, and logs in once at most: accounts lock. */
export async function checkBmc(probe: BmcProbe, timeoutMs: number, parent: AbortSignal): Promise<ProbeResult> {
  const connection = connectTo(probe.host, probe.port);
  const limit = deadline(parent, timeoutMs);
  try {
    return await inspect(connection, probe, limit.signal);
  } catch (error) {
    parent.throwIfAborted();
    if (error instanceof ForeignLink) return { result: "no-redfish", detail: error.message };
    if (/^(?:EPROTO|ERR_SSL|ERR_TLS)/.test(String(codeOf(error))))
      return { result: "tls-failure", detail: "the TLS handshake failed" };
    return { result: "unreachable", detail: messageOf(limit.signal.aborted ? limit.signal.reason : error) };
  } finally {
    limit.release();
    connection.close();
  }
}

function linkAt(body: Json, ...path: readonly string[]): string | undefined {
  return stringAt(body, ...path, "@odata.id");
}

function unexpected({ status }: HttpReply, what: string): ProbeResult {
  if (status === 401 || status === 403)
    return { result: "bad-credentials", detail: `the login was refused (HTTP ${status})` };
  return { result: "no-redfish", detail: `${what} gave HTTP ${status}, and no Redfish answer` };
}

async function inspect(connection: Connection, probe: BmcProbe, signal: AbortSignal): Promise<ProbeResult> {
  const root = await connection.send("GET", "/redfish/v1/", { signal });
  const [systems, sessions] = [linkAt(root.body, "Systems"), linkAt(root.body, "Links", "Sessions")];
  const { login, basicAuth } = probe;
  // The root needs no login, so it proves nothing about credentials.
  if (!systems || (!sessions && !basicAuth))
    return { result: "no-redfish", detail: `the service root gave HTTP ${root.status}, and no Redfish links` };
  if (!login) return { result: "skipped", detail: "it answers, but its credentials are not in the repository" };
  const reader = (headers: Record<string, string>) => (link: string) =>
    connection.send("GET", link, { headers, signal });
  if (basicAuth) {
    return readPower(
      reader({ authorization: `Basic ${Buffer.from(`${login.username}:${login.password}`).toString("base64")}` }),
      systems,
      probe,
    );
  }

  const session = await connection.send("POST", sessions ?? "", {
    body: { UserName: login.username, Password: login.password },
    signal,
  });
  const token = session.headers["x-auth-token"];
  if (typeof token !== "string") return unexpected(session, "the login");
  const headers = { "x-auth-token": token };
  try {
    return await readPower(reader(headers), systems, probe);
  } finally {
    // With time of its own: a BMC has few sessions, and one left open takes long to expire.
    const location = session.headers.location ?? linkAt(session.body);
    if (location)
      await connection
        .send("DELETE", location, { headers, signal: AbortSignal.timeout(LOGOUT_MS) })
        .catch(() => undefined);
  }
}

async function readPower(
  read: (link: string) => Promise<HttpReply>,
  systems: string,
  { systemName }: BmcProbe,
): Promise<ProbeResult> {
  const listing = await read(systems);
  const links = listAt(listing.body, "Members").flatMap((member) => linkAt(member) ?? []);
  if (links.length === 0) return unexpected(listing, "the list of systems");
  if (links.length > 1 && systemName === undefined)
    return { result: "ok", power: "unknown", detail: `it has ${links.length} systems, and no systemName picks one` };
  for (const link of links.slice(0, MOST_SYSTEMS)) {
    const system = await read(link);
    if (system.status !== 200) return unexpected(system, "the system");
    if (links.length > 1 && stringAt(system.body, "Name") !== systemName) continue;
    const state = stringAt(system.body, "PowerState") ?? "";
    const power = /on/i.test(state) ? "on" : /off/i.test(state) ? "off" : "unknown";
    return { result: "ok", power, detail: `power ${power}` };
  }
  return { result: "no-redfish", detail: `it has no system named ${systemName}` };
}
