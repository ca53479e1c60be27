// A stand-in for a BMC's Redfish API, on loopback.

import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import { listenForTest } from "./http-server.ts";
import { certificate, scratch } from "./programs.ts";

export const PASSWORD = "MARKER-password";

function answerGet({ url, headers }, response, page) {
  const isLoggedIn =
    headers["x-auth-token"] === "token" || headers.authorization === `Basic ${btoa(`admin:${PASSWORD}`)}`;
  if (url !== "/redfish/v1/" && !isLoggedIn) return response.writeHead(401).end();
  if (page.movedTo) return response.writeHead(308, { location: page.movedTo }).end();
  return page === "hang" ? undefined : response.end(JSON.stringify(page));
}

/** `pages` replace what it would answer. */
export async function startBmc(pages = {}, location = "/sessions/1") {
  const link = (path) => ({ "@odata.id": path });
  const all = {
    "/redfish/v1/": { Systems: link("/systems"), Links: { Sessions: link("/sessions") } },
    "/systems": { Members: [link("/systems/a")] },
    "/systems/a": { Name: "a", PowerState: "PoweringOn" },
    "/systems/b": { Name: "b", PowerState: "Off" },
    ...pages,
  };
  const calls = [];
  const server = createServer(certificate(scratch(), "bmc"), async (request, response) => {
    const { method, url } = request;
    calls.push(`${method} ${url}`);
    if (method === "POST") {
      const isRight = JSON.parse(await text(request)).Password === PASSWORD;
      return response.writeHead(isRight ? 201 : 401, isRight ? { "x-auth-token": "token", location } : {}).end();
    }
    return answerGet(request, response, all[url] ?? {});
  });
  return { port: await listenForTest(server), calls };
}
