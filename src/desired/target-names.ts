// Names targets after their folders.

const LONGEST_NAME = 63;

/** Each folder gets its own name, or as many of its parents' too as it takes to tell it from the others. */
export function targetNames(folders: readonly string[]): string[] {
  const nameOf = (folder: string, depth: number) => asTargetName(folder.split("/").slice(-depth).join("-"));
  const names = folders.map((folder) => {
    const others = folders.filter((other) => other !== folder);
    const isTaken = (depth: number) => others.some((other) => nameOf(other, depth) === nameOf(folder, depth));
    let depth = 1;
    while (isTaken(depth) && depth < folder.split("/").length) depth++;
    return nameOf(folder, depth);
  });
  return names.map((name, index) => {
    const earlier = names.slice(0, index).filter((other) => other === name).length;
    return earlier === 0 ? name : asTargetName(`${name}-${earlier + 1}`);
  });
}

/** Returns the nearest text that a target may be called. */
export function asTargetName(text: string): string {
  const name = text
    .toLowerCase()
    .replace(/[^a-z\d.]+/g, "-")
    .slice(-LONGEST_NAME)
    .replace(/^[-.]+|[-.]+$/g, "");
  return name || "default";
}
