// Small charts, their archives, and a vendor store that holds them.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { pack } from "tar-stream";
import { sha256 } from "../../src/lib/digest.ts";
import { readYamlFile } from "../../src/manifest/yaml-file.ts";
import { storedNameOf, VENDOR_FOLDER, VENDOR_LOCK } from "../../src/model/remote.ts";
import { programs, scratch } from "./programs.ts";
import { writeFiles } from "./repo.ts";

export const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: "registry.example.com/web:{{ .Values.tag | default .Chart.Version }}"
          resources: {{- toYaml .Values.resources | nindent 12 }}
`;

/** A ConfigMap that shows all that a chart was given. */
export const ECHO = `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
  namespace: {{ .Release.Namespace }}
data:
  version: {{ .Chart.Version }}
  values: {{ toJson .Values | quote }}
`;

/** The files of a chart, from its own folder. */
export function chartFiles(name, files, metadata = {}) {
  return { "Chart.yaml": { apiVersion: "v2", name, version: "1.0.0", ...metadata }, ...files };
}

export function under(folder, files) {
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));
}

/** Runs the real helm, without the settings of whoever runs the tests. */
export function helm(args, cwd = scratch(), home = scratch()) {
  return execFileSync(programs.helm, args, { cwd, env: { HOME: home }, encoding: "utf8", stdio: "pipe" });
}

export function packaged(files) {
  const { name, version } = files["Chart.yaml"];
  const folder = writeFiles(scratch(), under(name, files));
  helm(["package", name], folder);
  return readFileSync(join(folder, `${name}-${version}.tgz`));
}

/** An archive that helm would not make. Each entry is a tar header, with its `content`. */
export async function archiveOf(entries) {
  const archive = pack();
  for (const { content = "", ...header } of entries) archive.entry(header, content);
  archive.finalize();
  return gzipSync(await buffer(archive));
}

/** The files that `vendor` would write for these pairs of a remote chart and its archive. */
export function storeWith(...charts) {
  const named = charts.map(([remote, archive]) => [storedNameOf({ type: "chart", ...remote }), archive]);
  const copies = named.map(([name, archive]) => [name, { source: name, digest: `sha256:${sha256(archive)}` }]);
  return {
    ...Object.fromEntries(named.map(([name, archive]) => [VENDOR_FOLDER + name, archive])),
    [VENDOR_LOCK]: JSON.stringify({ version: 1, copies: Object.fromEntries(copies) }),
  };
}

export function objectsInYaml(text) {
  return readYamlFile({ path: "output", text }).documents.map(({ value }) => value);
}
