// Checks when the Mission Control back end signs in again. No request leaves the process.

import { expect, test, vi } from "vitest";
import { openTmcBackend } from "../../../src/backends/tmc/index.ts";
import { namespaceFor, TMC_CLUSTER } from "../../../src/backends/tmc/objects.ts";
import { OperationalError } from "../../../src/lib/errors.ts";

const ID = `${TMC_CLUSTER}/${namespaceFor({ managementClusterName: "m", provisionerName: "p" })}/shop`;
const { signal } = new AbortController();

function emptyMissionControl() {
  const signIn = vi.fn(async () => ({ headers: {}, seconds: 600 }));
  const http = async () => ({ status: 404, headers: {}, body: {} });
  const backend = openTmcBackend({ access: { endpoint: new URL("https://tmc.example.com"), signIn, http }, name: "a" });
  return {
    signIn,
    startRound: () => backend.connect(true, signal),
    read: async () => (await backend.observe([], signal, () => [ID])).get(ID),
  };
}

test("a failed sign-in is tried again in the next round", async () => {
  const { signIn, startRound, read } = emptyMissionControl();
  signIn.mockRejectedValueOnce(new OperationalError("Cannot sign in."));
  await expect(read()).rejects.toThrow("Cannot sign in.");
  await startRound();
  expect(await read()).toEqual({ state: "absent" });
});

test("a failed sign-in is not repeated for each request, which could lock the account", async () => {
  const { signIn, read } = emptyMissionControl();
  signIn.mockRejectedValue(new OperationalError("Wrong password."));
  await expect(read()).rejects.toThrow("Wrong password.");
  await expect(read()).rejects.toThrow("Wrong password.");
  expect(signIn).toHaveBeenCalledTimes(1);
});

test("a session that works is kept from one round to the next", async () => {
  const { signIn, startRound, read } = emptyMissionControl();
  await read();
  await startRound();
  await read();
  expect(signIn).toHaveBeenCalledTimes(1);
});
