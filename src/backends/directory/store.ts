import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { parse } from "yaml";
import { sha256 } from "../../lib/digest.ts";
import { isObject, type Json, stringAt } from "../../lib/json.ts";
import { withoutFields } from "../../lib/json-pointer.ts";
import { idOf, type KubeObject, withMetadata } from "../../lib/kube/object.ts";
import { toYaml } from "../../lib/kube/yaml-text.ts";
import type { Observed } from "../../model/backend.ts";

/** Beside the objects: the inventory, and for each object what an API server would keep in its metadata. */
export const OWN_FOLDER = ".fleetwright";

export interface ObjectStore {
  read(id: string): Observed;
  /** The ids of all files of a kind; without one, of all files. */
  ids(kind?: string): string[];
  write(object: KubeObject): void;
  erase(id: string): void;
}

/** No segment can climb out of the folder or hide in it. */
function fileOf(id: string): string {
  return join(...id.split("/").map((segment) => encodeURIComponent(segment).replace(/^\./, "%2E")));
}

function smallIntegersAsNumbers(_key: unknown, value: unknown): unknown {
  return typeof value === "bigint" && Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

export function readIfThere(path: string): string | undefined {
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

/** Whole or not at all, and for its owner only: the files hold Secrets as a cluster would. */
export function writeAtomically(path: string, text: string): void {
  const draft = join(dirname(path), `.${process.pid}.draft`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, text, { mode: 0o600 });
  renameSync(draft, path);
}

/** One YAML file per object: `<Kind.group>/<namespace>/<name>.yaml`. */
export function openObjectStore(folder: string): ObjectStore {
  const pathOf = (id: string) => join(folder, `${fileOf(id)}.yaml`);
  const recordOf = (id: string) => join(folder, OWN_FOLDER, "objects", `${fileOf(id)}.meta`);
  const parsed = new Map<string, { resourceVersion: string; observed: Observed }>();

  function interpret(id: string, text: string, resourceVersion: string): Observed {
    try {
      const object: KubeObject = parse(text, smallIntegersAsNumbers, { intAsBigInt: true, logLevel: "error" });
      if (!isObject(object.metadata) || !stringAt(object, "apiVersion") || idOf(object) !== id)
        throw new Error("another object");
      const record: Record<string, Json> = JSON.parse(readIfThere(recordOf(id)) ?? "{}");
      return {
        state: "present",
        object: withMetadata(object, { uid: `made-by-hand:${id}`, ...record, resourceVersion }),
      };
    } catch {
      return {
        state: "unknown",
        cause: `${fileOf(id)}.yaml does not hold this object as valid YAML. Mend the file, or delete it.`,
      };
    }
  }

  return {
    read(id) {
      const text = readIfThere(pathOf(id));
      if (text === undefined) return { state: "absent" };
      const resourceVersion = sha256(text);
      const known = parsed.get(id);
      const observed =
        known?.resourceVersion === resourceVersion ? known.observed : interpret(id, text, resourceVersion);
      parsed.set(id, { resourceVersion, observed });
      return observed;
    },
    ids(kind) {
      const start = join(folder, kind ? fileOf(kind) : "");
      const files = existsSync(start) ? readdirSync(start, { recursive: true, encoding: "utf8" }) : [];
      const names = files.filter((file) => file.endsWith(".yaml")).map((file) => file.slice(0, -".yaml".length));
      return names.map((name) =>
        [...(kind ? [kind] : []), ...name.split(sep).map((segment) => percentDecode(segment))].join("/"),
      );
    },
    write(object) {
      const id = idOf(object);
      const { uid, managedFields = [] } = object.metadata;
      parsed.delete(id);
      writeAtomically(recordOf(id), JSON.stringify({ uid, managedFields }));
      writeAtomically(
        pathOf(id),
        toYaml(withoutFields(object, ["/metadata/uid", "/metadata/resourceVersion", "/metadata/managedFields"])),
      );
    },
    erase(id) {
      parsed.delete(id);
      for (const path of [pathOf(id), recordOf(id)]) rmSync(path, { force: true });
    },
  };
}
