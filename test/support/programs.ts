// Scratch folders, loopback ports, and the outside programs that the tests start.

import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { inject } from "vitest";

export const ROOT = join(import.meta.dirname, "..", "..");
export const programs = inject("programs");
export const hasCluster = Boolean(programs["kube-apiserver"] && programs.etcd && programs.kubectl && programs.openssl);
export const hasGitea = Boolean(programs.gitea && programs.openssl && programs["ssh-keygen"]);

const scratchOfThisFile = [];

/** A new folder that stays until the end of the run, for what a worker shares between test files. */
export function lastingScratch() {
  return mkdtempSync(join(inject("scratch"), "t-"));
}

/** A new folder that is removed when the test file ends. */
export function scratch() {
  const folder = lastingScratch();
  scratchOfThisFile.push(folder);
  return folder;
}

export function removeScratch() {
  // A child of a daemon that was killed may still be writing.
  for (const folder of scratchOfThisFile.splice(0)) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/** A loopback port that nothing listens on. */
export async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), "close");
  return port;
}

/** For servers written in Go. They use a third less processor time with one thread and fewer collections. */
export const THRIFTY_GO = { GOMAXPROCS: "1", GOGC: "400" };

/**
 * Runs a program until its standard input closes. So a server ends with the worker that started it, however that ends.
 * The shell must outlive a Ctrl-C to do the killing.
 */
const UNTIL_INPUT_ENDS = `trap '' INT TERM HUP; "$@" & read -r _; kill -KILL $!; wait`;

/** Starts a server, and returns the function that kills it. */
export function startProgram(name, args, folder, env) {
  return startExecutable(programs[name], args, folder, env);
}

/** Like `startProgram`, for a program that is given by its path. */
export function startExecutable(path, args, folder, env = {}) {
  const name = basename(path);
  const log = openSync(join(folder, `${name}.log`), "a");
  const child = spawn("/bin/sh", ["-c", UNTIL_INPUT_ENDS, name, path, ...args], {
    stdio: ["pipe", log, log],
    env: { ...process.env, ...env },
  });
  closeSync(log);
  const exited = once(child, "exit");
  return async () => {
    child.stdin.destroy();
    await exited;
  };
}

/** A self-signed certificate for 127.0.0.1, which is also its own CA. */
export function certificate(folder, name, subject = `/CN=${name}`) {
  const [certFile, keyFile] = [`${name}.crt`, `${name}.key`].map((file) => join(folder, file));
  // An RSA key takes ten times as long to make.
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"];
  const request = ["req", "-x509", ...key, "-days", "2", "-subj", subject];
  const output = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certFile, "-keyout", keyFile];
  execFileSync(programs.openssl, [...request, ...output], { stdio: "pipe" });
  return { certFile, keyFile, cert: readFileSync(certFile), key: readFileSync(keyFile) };
}

/** A root, an issuing authority under it, and the options of a server that sends its own certificate and the issuer's. */
export function certificateChain() {
  const folder = scratch();
  const file = (name) => join(folder, name);
  function issue(name, issuer, extension) {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", `${name}.key`];
    const signer = issuer ? ["-CA", `${issuer}.pem`, "-CAkey", `${issuer}.key`] : [];
    const subject = ["-subj", `/CN=${name}`, "-config", "/dev/null", "-addext", extension, "-days", "2"];
    execFileSync(programs.openssl, ["req", "-x509", ...key, ...subject, ...signer, "-out", `${name}.pem`], {
      cwd: folder,
      stdio: "pipe",
    });
  }
  issue("root", undefined, "basicConstraints=critical,CA:TRUE");
  issue("issuer", "root", "basicConstraints=critical,CA:TRUE");
  issue("server", "issuer", "subjectAltName=IP:127.0.0.1,DNS:localhost,DNS:server.invalid");
  const cert = ["server.pem", "issuer.pem"].map((name) => readFileSync(file(name), "utf8")).join("");
  return {
    root: file("root.pem"),
    issuer: file("issuer.pem"),
    server: { cert, key: readFileSync(file("server.key")) },
  };
}

/** Resolves when the program has ended. Unlike execFileSync, it lets the test's own servers answer meanwhile. */
export function runProgram(file, args, options) {
  return new Promise((resolve) => {
    const done = (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr });
    execFile(file, args, options, done).stdin.end();
  });
}

export function script(name, body, folder = scratch()) {
  writeFileSync(join(folder, name), `#!/usr/bin/env bash\n${body}\n`, { mode: 0o755 });
  return join(folder, name);
}

export function sshKey() {
  const file = join(scratch(), "key of 100%");
  execFileSync(programs["ssh-keygen"], ["-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", file]);
  return { file, publicKey: readFileSync(`${file}.pub`, "utf8") };
}
