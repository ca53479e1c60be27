// A chart repository on loopback, whose index the real helm writes.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { helm, packaged } from "./charts.ts";
import { serveForTest } from "./http-server.ts";
import { scratch } from "./programs.ts";
import { writeFiles } from "./repo.ts";

/** It serves any file in its `folder`. `intercept` may answer a request first, and then returns true. */
export async function startChartRepository(...charts) {
  const folder = scratch();
  const repository = {
    folder,
    requests: [],
    intercept: () => false,
    publish(...more) {
      for (const files of more) {
        const { name, version } = files["Chart.yaml"];
        writeFiles(folder, { [`${name}-${version}.tgz`]: packaged(files) });
      }
      helm(["repo", "index", folder]);
    },
  };
  repository.url = await serveForTest((request, response) => {
    repository.requests.push({ url: request.url, authorization: request.headers.authorization });
    if (repository.intercept(request, response)) return;
    const file = join(folder, new URL(request.url, "http://any").pathname);
    if (existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  });
  if (charts.length > 0) repository.publish(...charts);
  return repository;
}
