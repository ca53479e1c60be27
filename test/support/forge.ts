// A stand-in for the parts of GitHub's and GitLab's REST APIs that are used, written from their documentation.

import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { listenForTest } from "./http-server.ts";

export const FORGE_TOKEN = "forge-token-marker";
const ROUTES = {
  github: {
    root: "/api/v3",
    repo: "/repos/ops/fleet",
    list: "/issues/7/comments",
    edit: ["PATCH", "/issues/comments/"],
    author: "user",
    pullsOf: (commit) => `/commits/${commit}/pulls`,
    pulls: [
      { number: 3, merged_at: null },
      { number: 7, merged_at: "2030-01-01T00:00:00Z" },
    ],
    limit: 65_536,
    // The token of a CI job has no user.
    me: { id: 41, type: "Bot" },
  },
  gitlab: {
    root: "/api/v4",
    repo: "/projects/ops%2Ffleet",
    list: "/merge_requests/7/notes",
    edit: ["PUT", "/merge_requests/7/notes/"],
    author: "author",
    pullsOf: (commit) => `/repository/commits/${commit}/merge_requests`,
    pulls: [
      { iid: 3, state: "opened" },
      { iid: 7, state: "merged" },
    ],
    limit: 1_000_000,
    me: { id: 41 },
  },
};
const STATES = {
  github: ["pending", "success", "failure", "error"],
  gitlab: ["pending", "running", "success", "failed", "canceled"],
};

/** `under` is the path at which the forge is served. */
export async function startForge(kind, under = "") {
  const root = under + ROUTES[kind].root;
  const { repo, list, edit, author, limit, me, pullsOf, pulls } = ROUTES[kind];
  const forge = { comments: [], statuses: [], hangs: false, mergeCommit: undefined, intercept: undefined };
  forge.add = (body, by = { id: 1, type: "User" }) =>
    forge.comments.push({ id: forge.comments.length + 1, body, [author]: by });

  function addStatus(commit, json) {
    return STATES[kind].includes(json.state) &&
      json.description.length <= 140 &&
      !/[\u{10000}-\u{10ffff}]/u.test(json.description)
      ? [201, forge.statuses.push({ commit, ...json })]
      : [422, {}];
  }

  function serveRepo(method, path, query, json) {
    const [size, page] = [Math.min(100, query.get("per_page")), Number(query.get("page"))];
    if (path.startsWith("/statuses/")) return addStatus(path.slice("/statuses/".length), json);
    if (path === list && method === "GET") return [200, forge.comments.slice((page - 1) * size, page * size)];
    if (json.body.length > limit) return [422, { message: "Body is too long" }];
    if (path === list) return [201, forge.add(json.body, me)];
    return method === edit[0] && path.startsWith(edit[1])
      ? [200, Object.assign(forge.comments[path.slice(edit[1].length) - 1], json)]
      : [404, {}];
  }

  function serve({ method, url, headers }, json) {
    const { pathname, searchParams } = new URL(url, "http://127.0.0.1");
    if (headers.authorization !== `Bearer ${FORGE_TOKEN}`) return [401, { message: "Bad credentials" }];
    if (pathname === `${root}/user`)
      return me.type ? [403, { message: "Resource not accessible by integration" }] : [200, me];
    if (pathname.includes("/commits/"))
      return [200, pathname === root + repo + pullsOf(forge.mergeCommit) ? pulls : []];
    return pathname.startsWith(root + repo)
      ? serveRepo(method, pathname.slice((root + repo).length), searchParams, json)
      : [404, {}];
  }

  // `intercept` may replace the answer to a request, which has then taken effect all the same.
  const server = createServer(async (request, response) => {
    const [status, body] = serve(request, JSON.parse((await text(request)) || "{}"));
    if (forge.intercept?.(request, response)) return;
    if (!forge.hangs) response.writeHead(status).end(JSON.stringify(body));
  });
  const origin = `http://127.0.0.1:${await listenForTest(server)}`;
  return Object.assign(forge, { origin, api: origin + root, url: `${origin}${under}/ops/fleet` });
}
