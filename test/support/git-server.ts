// Serves a git repository over HTTP, with faults on request.

import { spawnSync } from "node:child_process";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { listen } from "./programs.ts";
import { GIT_ENV } from "./repo.ts";

/** Real git over HTTP on loopback. `cutsFetches` ends each pack half-way, and `rejectsPushes` answers them with 403. */
export async function startGitServer(origin) {
  const remote = { cutsFetches: false, rejectsPushes: false };
  const server = createServer(async (incoming, response) => {
    const input = await buffer(incoming).catch(() => "");
    const service = incoming.url.includes("receive-pack") ? "receive-pack" : "upload-pack";
    const isListing = incoming.method === "GET";
    if (service === "receive-pack" && remote.rejectsPushes) return response.writeHead(403).end();
    const args = [service, "--stateless-rpc", ...(isListing ? ["--advertise-refs"] : []), origin];
    const { stdout } = spawnSync("git", args, { input, env: GIT_ENV });
    response.setHeader("content-type", `application/x-git-${service}-${isListing ? "advertisement" : "result"}`);
    const banner = `# service=git-${service}\n`;
    if (isListing) response.write(`${(banner.length + 4).toString(16).padStart(4, "0")}${banner}0000`);
    if (isListing || service === "receive-pack" || !remote.cutsFetches) return response.end(stdout);
    return response.write(stdout.subarray(0, stdout.length >> 1), () => response.destroy());
  });
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(remote, { url: `http://127.0.0.1:${await listen(server)}/fleet.git` });
}
