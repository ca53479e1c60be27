import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, openSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { inject } from "vitest";

export const ROOT = join(import.meta.dirname, "..", "..");
export const programs = inject("programs");
export const hasCluster = Boolean(programs["kube-apiserver"] && programs.etcd && programs.kubectl && programs.openssl);
export const hasGitea = Boolean(programs.gitea && programs.openssl && programs["ssh-keygen"]);

export function scratch() {
  return mkdtempSync(join(inject("scratch"), "t-"));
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

/** Starts a server, and returns the function that kills it. */
export function startProgram(name, args, folder, env = {}) {
  const log = openSync(join(folder, `${name}.log`), "a");
  const child = spawn(programs[name], args, { stdio: ["ignore", log, log], env: { ...process.env, ...env } });
  const exited = once(child, "exit");
  return async () => {
    child.kill("SIGKILL");
    await exited;
  };
}

/** A self-signed certificate for 127.0.0.1, which is also its own CA. */
export function certificate(folder, name, subject = `/CN=${name}`) {
  const [certFile, keyFile] = [`${name}.crt`, `${name}.key`].map((file) => join(folder, file));
  const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", subject];
  const output = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certFile, "-keyout", keyFile];
  execFileSync(programs.openssl, [...request, ...output], { stdio: "pipe" });
  return { certFile, keyFile, cert: readFileSync(certFile), key: readFileSync(keyFile) };
}

export function sshKey() {
  const file = join(scratch(), "key of 100%");
  execFileSync(programs["ssh-keygen"], ["-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", file]);
  return { file, publicKey: readFileSync(`${file}.pub`, "utf8") };
}
