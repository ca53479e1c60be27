// Reads many blobs with one run of the git program.

import { OperationalError } from "../lib/errors.ts";

/** Runs git in some repository, with these lines as its input. */
export type Git = (args: readonly string[], inputLines?: readonly string[]) => Promise<Buffer>;

/** Returns the contents in the order of `oids`. */
export async function readBlobs(git: Git, oids: readonly string[]): Promise<Buffer[]> {
  if (oids.length === 0) return [];
  const output = await git(["cat-file", "--batch=%(objectsize)"], oids);
  const contents: Buffer[] = [];
  // Each blob comes as a line with its size, then its bytes and a line break.
  for (let offset = 0; offset < output.length; ) {
    const start = output.indexOf("\n", offset) + 1;
    const size = output.toString("latin1", offset, start).trim();
    if (!/^\d+$/.test(size))
      throw new OperationalError(`git cannot read a file of this repository: ${size}. Check it with git fsck.`);
    const end = start + Number(size);
    contents.push(output.subarray(start, end));
    offset = end + 1;
  }
  return contents;
}
