// Runs a kubeconfig's credential plugin, by the protocol of client.authentication.k8s.io.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { codeOf } from "../../lib/errors.ts";
import { type JsonObject, listAt, objectAt, parseJson, stringAt, valueAt } from "../../lib/json.ts";
import { shorten } from "../../lib/text.ts";

/** What a plugin gets from our process. */
export interface PluginHost {
  env: NodeJS.ProcessEnv;
  /** A person can answer on standard input. */
  isInteractive: boolean;
  /** Shows a line of the plugin's error output, such as the code for a login in the browser. */
  tell(line: string): void;
}

export interface PluginCredential {
  token: string | undefined;
  cert: string | undefined;
  key: string | undefined;
  /** In milliseconds since 1970. Without an expiry, it is used until the server refuses it. */
  expiresAt: number;
}

/** Long enough for a person to log in. */
const TIMEOUT_MINUTES = 5;
const LONGEST_REASON = 500;
const CLUSTER_FIELDS = ["server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url"];

/** It rejects with the end of a sentence that says why. That never quotes the plugin's standard output. */
export async function runPlugin(
  exec: JsonObject,
  cluster: JsonObject,
  host: PluginHost,
  signal: AbortSignal,
): Promise<PluginCredential> {
  const command = stringAt(exec, "command");
  if (!command) throw new Error("its exec plugin has no command");
  const interactive = host.isInteractive && exec.interactiveMode !== "Never";
  if (exec.interactiveMode === "Always" && !interactive) {
    throw new Error("its exec plugin has interactiveMode: Always, and there is no terminal to answer on");
  }
  const child = spawn(command, listAt(exec, "args").map(String), {
    env: environmentFor(exec, cluster, { ...host, isInteractive: interactive }),
    stdio: interactive ? ["inherit", "pipe", "inherit"] : ["ignore", "pipe", "pipe"],
    timeout: TIMEOUT_MINUTES * 60_000,
    killSignal: "SIGKILL",
    signal,
  });
  let complaint = "";
  if (child.stderr) {
    createInterface({ input: child.stderr }).on("line", (line) => {
      complaint = line.trim() || complaint;
      host.tell(line);
    });
  }
  const output = child.stdout ? text(child.stdout).catch(() => "") : "";
  const [code] = await once(child, "exit").catch((error) => {
    if (codeOf(error) !== "ENOENT") throw error;
    throw new Error(`its exec plugin ${command} is not installed. ${stringAt(exec, "installHint") ?? ""}`);
  });
  if (code === null) throw new Error(`its exec plugin was stopped. It may take ${TIMEOUT_MINUTES} minutes`);
  const printed = await output;
  if (code !== 0) throw new Error(`its exec plugin exited with ${code}: ${shorten(complaint, LONGEST_REASON)}`);
  return credentialIn(printed);
}

function environmentFor(exec: JsonObject, cluster: JsonObject, { env, isInteractive }: PluginHost): NodeJS.ProcessEnv {
  const own = listAt(exec, "env").map((each) => [stringAt(each, "name"), String(valueAt(each, "value") ?? "")]);
  const spec = { interactive: isInteractive, ...(exec.provideClusterInfo === true && { cluster: infoOn(cluster) }) };
  const info = { kind: "ExecCredential", apiVersion: exec.apiVersion, spec };
  return { ...env, ...Object.fromEntries(own), KUBERNETES_EXEC_INFO: JSON.stringify(info) };
}

function infoOn(cluster: JsonObject) {
  const caFile = stringAt(cluster, "certificate-authority");
  const extension = listAt(cluster, "extensions").find(
    (each) => stringAt(each, "name") === "client.authentication.k8s.io/exec",
  );
  return {
    ...Object.fromEntries(CLUSTER_FIELDS.map((field) => [field, cluster[field]])),
    "certificate-authority-data": caFile ? readFileSync(caFile, "base64") : cluster["certificate-authority-data"],
    config: valueAt(extension, "extension") ?? null,
  };
}

function credentialIn(output: string): PluginCredential {
  const parsed = parseJson(output);
  if (parsed === undefined) throw new Error("the exec plugin's output is not JSON");
  const status = objectAt(parsed, "status");
  const credential = {
    token: stringAt(status, "token"),
    cert: stringAt(status, "clientCertificateData"),
    key: stringAt(status, "clientKeyData"),
    expiresAt: Date.parse(stringAt(status, "expirationTimestamp") ?? "") || Number.POSITIVE_INFINITY,
  };
  if (!credential.token && !credential.cert) throw new Error("the exec plugin gave neither a token nor a certificate");
  return credential;
}
