// Holds the folders of a commit in memory, and makes those of the next commit. Both cost only what has changed.

import type { TreeEntry } from "isomorphic-git";
import { compareText, groupBy, memoized } from "../lib/collections.ts";
import type { Store } from "./clone-folder.ts";
import { type FileContent, type PiecedText, piecedText, piecesOf } from "./file-content.ts";
import { FILE_MODE, FOLDER_MODE } from "./git-modes.ts";
import type { NewPack } from "./new-pack.ts";
import { readBlob, readTree } from "./trees.ts";

/** A file or a folder. One that two commits have in the same place is the very same object in both. */
export interface Entry {
  name: string;
  mode: string;
  oid: string;
  /** Only a folder has these, by name. */
  children?: ReadonlyMap<string, Entry>;
  /** Only a file that `keeps` has chosen has this. */
  content?: FileContent;
}

/** Chooses, by path, the files whose content stays in memory. */
type Keeps = (path: string) => boolean;

/** git stores the mode of a folder without the leading zero. */
const STORED_FOLDER_MODE = FOLDER_MODE.slice(1);

/** Reads from the clone only what `earlier` does not have in the same place. */
export function readFolders(store: Store, tree: string, earlier: Entry | undefined, keeps: Keeps): Promise<Entry> {
  async function read(
    { path: name, mode, oid, type }: TreeEntry,
    path: string,
    old: Entry | undefined,
  ): Promise<Entry> {
    if (old?.oid === oid) return old.mode === mode ? old : { ...old, mode };
    if (type !== "tree") return { name, mode, oid, ...(keeps(path) && { content: await readContent(store, oid) }) };
    const children = new Map<string, Entry>();
    for (const child of await readTree(store, oid)) {
      children.set(child.path, await read(child, pathIn(path, child.path), old?.children?.get(child.path)));
    }
    return { name, mode, oid, children };
  }
  return read({ path: "", mode: STORED_FOLDER_MODE, oid: tree, type: "tree" }, "", earlier);
}

async function readContent(store: Store, oid: string): Promise<PiecedText> {
  const { buffer, byteOffset, byteLength } = await readBlob(store, oid);
  return piecedText([Buffer.from(buffer, byteOffset, byteLength)]);
}

/** Returns the top folder with `files` added or replaced, and adds the files and folders that are new to `pack`. */
export function withFiles(
  root: Entry | undefined,
  files: ReadonlyMap<string, FileContent>,
  pack: NewPack,
  keeps: Keeps,
): Promise<Entry> {
  async function writeFile(name: string, path: string, old: Entry | undefined): Promise<Entry> {
    // Someone's folder is not ours to delete.
    if (old?.children) return old;
    const content = files.get(path) ?? "";
    const base = old && { oid: old.oid, pieces: typeof old.content === "object" ? old.content.pieces : [] };
    const oid = await pack.add("blob", piecesOf(content), base);
    return { name, mode: FILE_MODE, oid, ...(keeps(path) && { content }) };
  }

  async function writeFolder(name: string, path: string, below: string[], old: Entry | undefined): Promise<Entry> {
    const children = new Map(old?.children);
    const start = pathIn(path, "").length;
    for (const [childName, paths] of groupBy(below, (each) => segmentAt(each, start))) {
      const childPath = pathIn(path, childName);
      const oldChild = children.get(childName);
      const child = files.has(childPath)
        ? await writeFile(childName, childPath, oldChild)
        : await writeFolder(childName, childPath, paths, oldChild);
      children.set(childName, child);
    }
    const records = [...children.values()].map(recordOf).sort((a, b) => compareText(a.sortKey, b.sortKey));
    const bytes = Buffer.from(records.map(({ text }) => text).join(""), "latin1");
    return { name, mode: STORED_FOLDER_MODE, oid: await pack.add("tree", [bytes]), children };
  }

  return writeFolder("", "", [...files.keys()], root);
}

/** An entry as a tree holds it, with one character for each byte. git sorts a folder as if its name ended in a slash. */
const recordOf = memoized(({ name, mode, oid, children }: Entry) => {
  const bytesOfName = Buffer.from(name).toString("latin1");
  const id = Buffer.from(oid, "hex").toString("latin1");
  return {
    sortKey: children ? `${bytesOfName}/` : bytesOfName,
    text: `${children ? STORED_FOLDER_MODE : mode} ${bytesOfName}\0${id}`,
  };
});

/** Lists the files below a folder, by their full paths. */
export function filesIn({ children }: Entry, folder = "", files = new Map<string, Entry>()): Map<string, Entry> {
  for (const child of children?.values() ?? []) {
    const path = pathIn(folder, child.name);
    if (child.children) filesIn(child, path, files);
    else files.set(path, child);
  }
  return files;
}

function pathIn(folder: string, name: string): string {
  return folder ? `${folder}/${name}` : name;
}

function segmentAt(path: string, start: number): string {
  const end = path.indexOf("/", start);
  return path.slice(start, end < 0 ? undefined : end);
}
