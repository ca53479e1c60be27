// Unpacks a chart's archive in memory. An archive is hostile input: it may hold only plain files below one folder.

import { gunzipSync } from "node:zlib";
import { codeOf } from "../../lib/errors.ts";
import { quote } from "../../lib/text.ts";

/** Helm has the same limit on the size. */
const MAX_UNPACKED_MIB = 100;
const MAX_ENTRIES = 20_000;
/** Helm needs no more, and no file system takes a longer name. */
const LONGEST_NAME = 255;
const LONGEST_PATH = 1024;

/** A chart shares one budget with all the archives inside it, so that nesting cannot multiply the limits. */
export interface UnpackBudget {
  bytes: number;
  entries: number;
}

export function unpackBudget(): UnpackBudget {
  return { bytes: MAX_UNPACKED_MIB * 1024 * 1024, entries: MAX_ENTRIES };
}

/** The files by their path from the chart's folder. A problem continues the words "the archive". */
export type Unpacked = { files: Map<string, Uint8Array> } | { problem: string };

export async function unpack(archive: Uint8Array, budget: UnpackBudget): Promise<Unpacked> {
  try {
    const tar = gunzipSync(archive, { maxOutputLength: Math.max(1, budget.bytes) });
    budget.bytes -= tar.length;
    return await readTar(tar, budget);
  } catch (error) {
    if (codeOf(error) === "ERR_BUFFER_TOO_LARGE") return { problem: `unpacks to over ${MAX_UNPACKED_MIB} MiB` };
    return { problem: "is no gzipped tar file" };
  }
}

async function readTar(tar: Uint8Array, budget: UnpackBudget): Promise<Unpacked> {
  const { extract } = await import("tar-stream");
  const entries = extract();
  entries.end(tar);
  const files = new Map<string, Uint8Array>();
  for await (const entry of entries) {
    const { name, type } = entry.header;
    budget.entries--;
    if (budget.entries < 0) return { problem: `has over ${MAX_ENTRIES} entries` };
    const chunks: Uint8Array[] = [];
    for await (const chunk of entry) chunks.push(chunk as Uint8Array);
    if (type === "directory") continue;
    if (type !== "file") return { problem: `holds ${quote(name)}, which is a link or a device` };
    const path = pathInChart(name);
    if (path === undefined) return { problem: `holds ${quote(name)}, which is no path inside the chart's folder` };
    // Helm and we might not take the same one of the two.
    if (files.has(path)) return { problem: `holds ${quote(name)} twice` };
    files.set(path, Buffer.concat(chunks));
  }
  return { files };
}

/** Like Helm, it drops the first folder, whatever its name. */
function pathInChart(name: string): string | undefined {
  const [folder, ...rest] = name.split("/");
  const steps = rest.filter((step) => step !== ".");
  const isPlain = (step: string) => step !== "" && step !== ".." && step.length <= LONGEST_NAME;
  const isSafe = isPlain(folder ?? "") && steps.length > 0 && steps.every(isPlain) && !/[\\\0]/.test(name);
  return isSafe && name.length <= LONGEST_PATH ? steps.join("/") : undefined;
}
