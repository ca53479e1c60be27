// The faults that the campaign injects.

import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { answer } from "../../support/api-proxy.ts";
import { git } from "../../support/repo.ts";

/** Lets `skip` requests through, and hands the next three to `act`. Watches count for nothing. */
function onRequests(act) {
  return ({ proxy }, skip) => {
    let seen = 0;
    const touched = [];
    proxy.intercept = ({ url }, response) => {
      if (url.includes("watch=1") || seen++ < skip || touched.length >= 3) return false;
      touched.push(response);
      act(response);
      return true;
    };
    return () => {
      proxy.intercept = undefined;
      for (const response of touched) if (!response.writableEnded) response.destroy();
    };
  };
}

function whileSet(flag) {
  return ({ remote }) => {
    remote[flag] = true;
    return () => {
      remote[flag] = false;
    };
  };
}

async function whilePaused({ daemon }, act) {
  daemon.signal("SIGSTOP");
  await sleep(50);
  act();
  daemon.signal("SIGCONT");
}

/** Each starts a fault, and may return what ends it. `point` is a small number that says where it strikes. */
export const FAULTS = {
  kill(world, point) {
    let seen = 0;
    world.proxy.intercept = () => {
      // The request still reaches the server: the daemon dies without knowing what came of it.
      if (seen++ === point) world.daemon.signal("SIGKILL");
    };
    return () => {
      world.proxy.intercept = undefined;
      return world.restart();
    };
  },
  throttle: onRequests((response) => answer(response, 429, "slow down", { "retry-after": "0" })),
  serverError: onRequests((response) => answer(response, 500, "etcd is away")),
  expiredToken: onRequests((response) => answer(response, 401, "Unauthorized")),
  cutRequest: onRequests((response) => response.destroy()),
  frozenRequest: onRequests(() => {}),
  frozenWatch: ({ proxy }) => proxy.freezeWatches(),
  expiredWatch({ proxy }) {
    proxy.intercept = ({ url }, response) => url.includes("watch=1") && answer(response, 410, "too old");
    proxy.cutWatches();
    return () => {
      proxy.intercept = undefined;
    };
  },
  async serverRestart({ cluster }) {
    await cluster.stopServer();
    return cluster.startServer;
  },
  cutFetch: whileSet("cutsFetches"),
  rejectedPush: whileSet("rejectsPushes"),
  forcePush({ repo }) {
    git(repo.work, "update-ref", "-d", "HEAD");
  },
  corruptCache: (world, point) =>
    whilePaused(world, () => {
      const files = readdirSync(world.cache, { recursive: true }).filter((name) => /\.(?:pack|idx)$/.test(name));
      for (const name of files.filter((_, index) => index % (point + 1) === 0))
        writeFileSync(join(world.cache, name), "damaged");
    }),
  // Permissions would not stop root, so a file takes the folder's place.
  async unwritableCache(world) {
    await whilePaused(world, () => {
      rmSync(world.cache, { recursive: true });
      writeFileSync(world.cache, "");
    });
    return () => {
      rmSync(world.cache);
      mkdirSync(world.cache, { recursive: true });
    };
  },
};
