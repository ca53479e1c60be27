// Reads and writes the files of the directory back end, one for each object: `<Kind.group>/<namespace>/<name>.yaml`.

import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { sha256 } from "../../lib/digest.ts";
import { isObject, type Json, stringAt } from "../../lib/json.ts";
import { withoutFields } from "../../lib/json-pointer.ts";
import { idOf, type KubeObject, withMetadata } from "../../lib/kube/object.ts";
import { toYaml } from "../../lib/kube/yaml-text.ts";
import type { Observed } from "../../model/backend.ts";
import { parseObjectFile } from "./parse.ts";

/** This sub-folder holds the inventory, and for each object the metadata that an API server would keep. */
export const METADATA_FOLDER = ".fleetwright";
/** A file has this suffix while it is being written. */
export const DRAFT_SUFFIX = ".draft";

const OBJECT_SUFFIX = ".yaml";
/** These fields are left out of an object's YAML file. */
const SERVER_FIELDS = ["/metadata/uid", "/metadata/resourceVersion", "/metadata/managedFields"];

export interface ObjectStore {
  /** An object's resourceVersion is the hash of its file, so an edit by hand changes it too. */
  read(id: string): Observed;
  /** Returns the ids of all files of a kind or, without a kind, of all files. */
  ids(kind?: string): string[];
  kinds(): string[];
  write(object: KubeObject): void;
  remove(id: string): void;
}

export function openObjectStore(folder: string): ObjectStore {
  const objectFile = (id: string) => join(folder, `${relativePathOf(id)}${OBJECT_SUFFIX}`);
  const metadataFile = (id: string) => join(folder, METADATA_FOLDER, "objects", `${relativePathOf(id)}.meta`);
  /** A file is parsed again only when its text has changed. */
  const cache = new Map<string, { resourceVersion: string; observed: Observed }>();

  function parseFile(id: string, text: string, resourceVersion: string): Observed {
    try {
      const object = parseObjectFile(text) as KubeObject;
      if (!isObject(object.metadata) || !stringAt(object, "apiVersion") || idOf(object) !== id) return invalidFile(id);
      const saved: Record<string, Json> = JSON.parse(readIfExists(metadataFile(id)) ?? "{}");
      const metadata = { uid: `made-by-hand:${id}`, ...saved, resourceVersion };
      return { state: "present", object: withMetadata(object, metadata) };
    } catch {
      return invalidFile(id);
    }
  }

  return {
    read(id) {
      const text = readIfExists(objectFile(id));
      if (text === undefined) return { state: "absent" };
      const resourceVersion = sha256(text);
      const cached = cache.get(id);
      if (cached?.resourceVersion === resourceVersion) return cached.observed;
      const observed = parseFile(id, text, resourceVersion);
      cache.set(id, { resourceVersion, observed });
      return observed;
    },
    ids(kind) {
      const start = join(folder, kind ? relativePathOf(kind) : "");
      if (!existsSync(start)) return [];
      const files = readdirSync(start, { recursive: true, encoding: "utf8" });
      const decoded = files.filter((file) => file.endsWith(OBJECT_SUFFIX)).map(decodeFileName);
      return kind ? decoded.map((rest) => `${kind}/${rest}`) : decoded;
    },
    kinds() {
      const names = existsSync(folder) ? readdirSync(folder) : [];
      return names.filter((name) => !name.startsWith(".")).map((name) => percentDecode(name));
    },
    write(object) {
      const id = idOf(object);
      const { uid, managedFields = [] } = object.metadata;
      cache.delete(id);
      writeAtomically(metadataFile(id), JSON.stringify({ uid, managedFields }));
      writeAtomically(objectFile(id), toYaml(withoutFields(object, SERVER_FIELDS)));
    },
    remove(id) {
      cache.delete(id);
      rmSync(objectFile(id), { force: true });
      rmSync(metadataFile(id), { force: true });
    },
  };
}

function invalidFile(id: string): Observed {
  const cause = `${relativePathOf(id)}.yaml does not hold this object as valid YAML. Mend the file, or delete it.`;
  return { state: "unknown", cause };
}

/** Segments and leading dots are percent-encoded, so that an id can neither leave the folder nor hide a file. */
function relativePathOf(id: string): string {
  const segments = id.split("/").map((segment) => encodeURIComponent(segment).replace(/^\./, "%2E"));
  return join(...segments);
}

/** Reverses `relativePathOf` for the path of an object's file. */
function decodeFileName(file: string): string {
  const segments = file.slice(0, -OBJECT_SUFFIX.length).split(sep);
  return segments.map((segment) => percentDecode(segment)).join("/");
}

export function readIfExists(path: string): string | undefined {
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

/** Writes the whole file or nothing. Only its owner may read it, because the files hold Secrets as a cluster would. */
export function writeAtomically(path: string, text: string): void {
  const draft = join(dirname(path), `.${process.pid}${DRAFT_SUFFIX}`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, text, { mode: 0o600 });
  renameSync(draft, path);
}
