// How many targets may list everything at once.

import { expect, test } from "vitest";
import { createTurnstile } from "../../src/controller/turnstile.ts";
import { fakeClock } from "../support/clock.ts";

function crowdOf(size) {
  const clock = fakeClock();
  const turnstile = createTurnstile(clock);
  const started = [];
  const work = () => new Promise((resolve, reject) => started.push({ resolve, reject }));
  for (let count = 0; count < size; count++) turnstile(work).catch(() => {});
  return { clock, started };
}

test("each that ends, well or not, lets in one more", async () => {
  const { clock, started } = crowdOf(20);
  await clock.advance(0);
  expect(started).toHaveLength(16);

  started[0].resolve();
  started[1].reject(new Error("no answer"));
  await clock.advance(0);
  expect(started).toHaveLength(18);
});

test("one that hangs gives up its place, and does so only once", async () => {
  const { clock, started } = crowdOf(40);
  await clock.advance(5000);
  expect(started).toHaveLength(32);

  started[0].resolve();
  await clock.advance(0);
  expect(started).toHaveLength(32);
});
