// Serves a git repository over HTTP, with faults on request.

import { spawnSync } from "node:child_process";
import { buffer } from "node:stream/consumers";
import { serveForTest } from "./http-server.ts";
import { GIT_ENV } from "./repo.ts";

/**
 * Real git over HTTP on loopback. `cutsFetches` ends each pack half-way, and `rejectsPushes` answers them with 403.
 * `intercept` may answer first, and then returns a true value. `rewrite` changes what git has answered.
 */
export async function startGitServer(origin, { tls, intercept, rewrite = (output) => output } = {}) {
  const remote = { cutsFetches: false, rejectsPushes: false, requests: [] };
  async function serve(incoming, response) {
    const input = await buffer(incoming).catch(() => "");
    const service = incoming.url.includes("receive-pack") ? "receive-pack" : "upload-pack";
    const isListing = incoming.method === "GET";
    if (service === "receive-pack" && remote.rejectsPushes) return response.writeHead(403).end();
    const args = [service, "--stateless-rpc", ...(isListing ? ["--advertise-refs"] : []), origin];
    const stdout = rewrite(spawnSync("git", args, { input, env: GIT_ENV }).stdout, incoming);
    response.setHeader("content-type", `application/x-git-${service}-${isListing ? "advertisement" : "result"}`);
    const banner = `# service=git-${service}\n`;
    if (isListing) response.write(`${(banner.length + 4).toString(16).padStart(4, "0")}${banner}0000`);
    if (isListing || service === "receive-pack" || !remote.cutsFetches) return response.end(stdout);
    return response.write(stdout.subarray(0, stdout.length >> 1), () => response.destroy());
  }
  const root = await serveForTest((incoming, response) => {
    remote.requests.push(incoming);
    return intercept?.(incoming, response) || serve(incoming, response);
  }, tls);
  return Object.assign(remote, { root, url: `${root}/fleet.git` });
}
