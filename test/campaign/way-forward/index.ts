// A person who reads the published status, and does only what it says.

import { paste, stopsIn } from "../steps/git.ts";
import { mendErrors, REMEDIES } from "./remedies.ts";

/** What keeps the targets from being synced, or the empty string. */
export function whatRemains({ statuses }) {
  const lines = Object.entries(statuses)
    .filter(([, { state }]) => state !== "synced")
    .flatMap(([site, status]) => [
      `${site} is ${status.state}: ${status.message}`,
      ...stopsIn(status).map(({ object, reason }) => `${object}: ${reason}`),
      ...status.findings.filter(({ severity }) => severity === "error").map(({ message, fix }) => `${message}. ${fix}`),
    ]);
  return lines.join("\n      ");
}

/** Says what was done, or returns nothing if the report names nothing to do. */
export async function followReport(world) {
  const isInvalid = Object.values(world.statuses).some(({ state }) => state === "invalid");
  const deeds = isInvalid ? [mendErrors(world)] : await answerStops(world);
  const done = [...new Set(deeds.filter(Boolean))];
  return done.length > 0 ? `as the report says: ${done.join("; ")}` : undefined;
}

async function answerStops(world) {
  const deeds = [];
  const obstaclesIn = (status) => [...stopsIn(status), ...suspendedBehind(status, world.statuses)];
  const stops = Object.values(world.statuses).flatMap(obstaclesIn);
  for (const [name, status] of Object.entries(world.statuses)) {
    for (const stop of [{ reason: status.message }, ...obstaclesIn(status).filter(({ approval }) => !approval)]) {
      deeds.push(await answer(world, world.site(name), stop));
    }
  }
  const lines = stops.flatMap(({ approval }) => approval ?? []);
  return [...deeds, paste(world, lines), await waitForFirst(world, stops)];
}

/** A stop may only name the unit that it waits for. That unit's own line then says why it is not ready. */
function suspendedBehind({ units }, statuses) {
  const reasons = Object.values(statuses)
    .flatMap(stopsIn)
    .map(({ reason }) => reason);
  return units
    .filter(({ name, health }) => health === "suspended" && reasons.some((reason) => reason.includes(name)))
    .map(({ name, message }) => ({ object: name, reason: message, until: /until (\S+Z)/.exec(message)?.[1] }));
}

/** A reason may give several pieces of advice. One is followed in each turn. */
async function answer(world, site, { object: id, reason }) {
  for (const { advice, follow } of REMEDIES) {
    const match = advice.exec(reason);
    const deed = match && (await follow({ world, site, id, named: match[1] }));
    if (deed) return deed;
  }
  return undefined;
}

async function waitForFirst(world, stops) {
  const now = world.clock.now().getTime();
  const times = stops.map(({ until }) => Date.parse(until)).filter((time) => time > now);
  if (times.length === 0) return undefined;
  await world.passTime((Math.min(...times) - now) / 60_000);
  return `wait until ${world.clock.now().toISOString()}`;
}
