// Asks a git server for one commit without its history.

import type { Exchange } from "./connection.ts";
import { capabilitiesIn, commitOfRef, FLUSH_PACKET, packetOf, packetsIn } from "./packets.ts";

export interface PackRequest {
  /** A branch stands for its tip as it is now, which may have moved since it was listed. */
  want: { commit: string } | { branch: string };
  /** How many generations of commits, from `want`. */
  depth: number;
  /** A commit whose files we have. The pack leaves those out, and may refer to them. */
  have: string | undefined;
}

export interface PackReply {
  commit: string;
  pack: Buffer;
  /** The history goes on beyond the depth. */
  isCut: boolean;
}

/** Without thin-pack, a server sends every file of a commit that has no history, even those that we have. */
const CAPABILITIES = ["side-band-64k", "thin-pack", "ofs-delta", "no-progress", "shallow"];
const DATA_BAND = 1;

export async function requestPack(exchange: Exchange, { want, depth, have }: PackRequest): Promise<PackReply> {
  const refs = await exchange("upload-pack", undefined);
  const offered = capabilitiesIn(refs);
  const capabilities = CAPABILITIES.filter((each) => offered.includes(each));
  const commit = "commit" in want ? want.commit : tipIn(refs, want.branch);
  const limits = [...(have ? [`shallow ${have}`] : []), `deepen ${depth}`];
  const wants = [`want ${commit} ${capabilities.join(" ")}`, ...(capabilities.includes("shallow") ? limits : [])];
  const haves = [...(have ? [`have ${have}`] : []), "done"];
  const request = [wants, haves].map((lines) => lines.map((line) => packetOf(`${line}\n`)).join("")).join(FLUSH_PACKET);
  return { commit, ...replyIn(await exchange("upload-pack", Buffer.from(request))) };
}

function tipIn(refs: Buffer, branch: string): string {
  const commit = commitOfRef(refs, `refs/heads/${branch}`);
  if (commit === undefined) throw new Error(`branch ${branch} has just been deleted`);
  return commit;
}

function replyIn(bytes: Buffer): Omit<PackReply, "commit"> {
  const parts: Buffer[] = [];
  let isCut = false;
  for (const { start, end, length } of packetsIn(bytes)) {
    // Without a side band, the pack follows the last packet as it is.
    if (Number.isNaN(length)) parts.push(bytes.subarray(start - FLUSH_PACKET.length));
    else if (length > 0 && bytes[start] === DATA_BAND) parts.push(bytes.subarray(start + 1, end));
    else isCut ||= bytes.toString("latin1", start, end).startsWith("shallow ");
  }
  return { pack: Buffer.concat(parts), isCut };
}
