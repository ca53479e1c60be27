// Checks over Redfish that a server's BMC (baseboard management controller) answers and accepts our credentials.

import { codeOf, messageOf } from "../lib/errors.ts";
import { deadline } from "../lib/io/deadline.ts";
import { basicAuthorization, ConnectionError, type HttpReply } from "../lib/io/http.ts";
import { type Json, listAt, stringAt } from "../lib/json.ts";
import type { BmcProbe, ProbeResult } from "../model/probe.ts";
import { type Connection, connectTo, ForeignLinkError } from "./connection.ts";

/** Sends a GET request with our credentials. */
type Get = (link: string) => Promise<HttpReply>;

const MOST_SYSTEMS = 32;
const LOGOUT_TIMEOUT_MS = 20_000;
/** Matches the codes that Node gives to the errors of a TLS handshake. */
const TLS_ERROR_CODE = /^(?:EPROTO|ERR_SSL|ERR_TLS)/;

/** Reads the power state, and changes nothing. It logs in at most once, because failed logins can lock the account. */
export async function checkBmc(probe: BmcProbe, timeoutMs: number, signal: AbortSignal): Promise<ProbeResult> {
  const connection = connectTo(probe.host, probe.port, timeoutMs);
  const limit = deadline(signal, timeoutMs);
  try {
    return await inspect(connection, probe, limit.signal);
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof ForeignLinkError) return { result: "no-redfish", detail: error.message };
    const cause = error instanceof ConnectionError ? error.cause : error;
    const isTlsError = TLS_ERROR_CODE.test(String(codeOf(cause)));
    if (isTlsError) return { result: "tls-failure", detail: "the TLS handshake failed" };
    return { result: "unreachable", detail: messageOf(cause) };
  } finally {
    limit.release();
    connection.close();
  }
}

async function inspect(connection: Connection, probe: BmcProbe, signal: AbortSignal): Promise<ProbeResult> {
  const { login, basicAuth, systemName } = probe;
  // The service root needs no login, so its answer proves nothing about the credentials.
  const root = await connection.send("GET", "/redfish/v1/", { signal });
  const systemsLink = linkAt(root.body, "Systems");
  const sessionsLink = linkAt(root.body, "Links", "Sessions") ?? "";
  const offersLogin = basicAuth || sessionsLink !== "";
  if (!systemsLink || !offersLogin) {
    return { result: "no-redfish", detail: `the service root gave HTTP ${root.status}, and no Redfish links` };
  }
  if (!login) return { result: "skipped", detail: "it answers, but its credentials are not in the repository" };

  if (basicAuth) {
    const headers = { authorization: basicAuthorization(login.username, login.password) };
    return readPower((link) => connection.send("GET", link, { headers, signal }), systemsLink, systemName);
  }

  const body = { UserName: login.username, Password: login.password };
  const session = await connection.send("POST", sessionsLink, { body, signal });
  const token = session.headers["x-auth-token"];
  if (typeof token !== "string") return unexpectedReply(session, "the login");
  const headers = { "x-auth-token": token };
  try {
    return await readPower((link) => connection.send("GET", link, { headers, signal }), systemsLink, systemName);
  } finally {
    await logOut(connection, session, headers);
  }
}

/**
 * A BMC allows few sessions, and one that is left open takes long to expire. So the logout has its own timeout, and
 * is sent even after the time for the check is up.
 */
async function logOut(connection: Connection, session: HttpReply, headers: Record<string, string>): Promise<void> {
  const sessionLink = session.headers.location ?? linkAt(session.body);
  if (!sessionLink) return;
  // A BMC may name itself there by its host name. The session is on the BMC that we are talking to all the same.
  const path = URL.parse(sessionLink)?.pathname ?? sessionLink;
  try {
    await connection.send("DELETE", path, { headers, signal: AbortSignal.timeout(LOGOUT_TIMEOUT_MS) });
  } catch {
    // A failed logout does not change the result of the check.
  }
}

/** If the BMC manages several systems, `systemName` selects one of them. */
async function readPower(get: Get, systemsLink: string, systemName: string | undefined): Promise<ProbeResult> {
  const listing = await get(systemsLink);
  const links = listAt(listing.body, "Members")
    .map((member) => linkAt(member))
    .filter((link) => link !== undefined);
  if (links.length === 0) return unexpectedReply(listing, "the list of systems");
  const hasSeveralSystems = links.length > 1;
  if (hasSeveralSystems && systemName === undefined) {
    return { result: "ok", power: "unknown", detail: `it has ${links.length} systems, and no systemName picks one` };
  }

  for (const link of links.slice(0, MOST_SYSTEMS)) {
    const system = await get(link);
    if (system.status !== 200) return unexpectedReply(system, "the system");
    if (hasSeveralSystems && stringAt(system.body, "Name") !== systemName) continue;
    const power = parsePowerState(stringAt(system.body, "PowerState") ?? "");
    return { result: "ok", power, detail: `power ${power}` };
  }
  return { result: "no-redfish", detail: `it has no system named ${systemName}` };
}

/** Besides "On" and "Off", Redfish has "PoweringOn" and "PoweringOff". Those count as the state that they lead to. */
function parsePowerState(state: string): "on" | "off" | "unknown" {
  if (/on/i.test(state)) return "on";
  if (/off/i.test(state)) return "off";
  return "unknown";
}

/** In Redfish, a link is an object that holds the URL in `@odata.id`. */
function linkAt(body: Json, ...path: readonly string[]): string | undefined {
  return stringAt(body, ...path, "@odata.id");
}

function unexpectedReply({ status }: HttpReply, what: string): ProbeResult {
  if (status === 401 || status === 403) {
    return { result: "bad-credentials", detail: `the login was refused (HTTP ${status})` };
  }
  return { result: "no-redfish", detail: `${what} gave HTTP ${status}, and no Redfish answer` };
}
