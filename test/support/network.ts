// Proxies and relays between loopback ports.

import { createServer, request } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { onTestFinished } from "vitest";
import { listen } from "./programs.ts";

async function serveForThisTest(server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return listen(server);
}

function splice(socket, port) {
  const upstream = connect(port, "127.0.0.1");
  upstream.on("error", () => socket.destroy());
  socket.on("error", () => upstream.destroy()).pipe(upstream);
  return upstream;
}

/** An HTTP proxy that leads only to the loopback ports of the given URLs. With `login`, a tunnel needs that. */
export async function startForwardProxy(allowed, login) {
  const seen = [];
  const portOf = (host) => allowed.map((url) => new URL(url)).find((url) => url.host === host)?.port;
  const server = createServer((incoming, response) => {
    if (!portOf(new URL(incoming.url).host)) return response.writeHead(403).end();
    seen.push(incoming.url);
    const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    return incoming.pipe(request(incoming.url, { method: incoming.method, headers: incoming.headers }, relay));
  });
  server.on("connect", ({ url, headers }, socket) => {
    if (login && headers["proxy-authorization"] !== `Basic ${btoa(login)}`)
      return socket.end(
        "HTTP/1.1 407 Proxy Authentication Required\r\nProxy-Authenticate: Basic\r\nConnection: close\r\n\r\n",
      );
    if (!portOf(url)) return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    seen.push(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    return splice(socket, Number(portOf(url))).pipe(socket);
  });
  return { url: `http://127.0.0.1:${await serveForThisTest(server)}`, seen };
}

/** A SOCKS 5 proxy without a login, which leads to one loopback port whatever it is asked for. */
export async function startSocksProxy(port) {
  const server = createTcpServer((socket) =>
    socket.once("data", () => {
      socket.write(Buffer.from([5, 0]));
      socket.once("data", () => {
        socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        splice(socket, port).pipe(socket);
      });
    }),
  );
  return `127.0.0.1:${await serveForThisTest(server)}`;
}

/** Puts TLS in front of a loopback port, and returns its own. */
export function startTlsFront(port, { cert, key }) {
  return serveForThisTest(createTlsServer({ cert, key }, (socket) => splice(socket, port).pipe(socket)));
}

/** Relays to a loopback port, but cuts any connection in the middle of a git pack. */
export function startPackCutter(port) {
  const server = createTcpServer((socket) => {
    splice(socket, port).on("data", (chunk) => {
      const pack = chunk.indexOf("PACK");
      if (pack >= 0) socket.end(chunk.subarray(0, pack + 20));
      else if (socket.writable) socket.write(chunk);
    });
  });
  return serveForThisTest(server);
}
