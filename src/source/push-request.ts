// Asks a git server to move a branch to a new commit.

import type { Exchange } from "./connection.ts";
import { explainRefusedPush } from "./git-errors.ts";
import type { NewPack } from "./new-pack.ts";
import { capabilitiesIn, commitOfRef, FLUSH_PACKET, packetOf, packetsIn } from "./packets.ts";

export interface Push {
  branch: string;
  /** The commit's parent, where the branch must still be. Undefined if the branch must not exist yet. */
  parent: string | undefined;
  commit: { oid: string; text: string };
  /** The commit, and those of its trees and files that the parent lacks. */
  pack: NewPack;
}

const NO_COMMIT = "0".repeat(40);
const CAPABILITIES = ["report-status", "side-band-64k"];
const [DATA_BAND, MESSAGE_BAND] = [1, 2];

/** The server moves the branch only if it is still at the parent, so no push can be a forced one. */
export async function requestPush(exchange: Exchange, { branch, parent, commit, pack }: Push): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const refs = await exchange("receive-pack", undefined);
  if (commitOfRef(refs, ref) !== parent) throw new Error("someone else has changed the branch in the meantime");
  const offered = capabilitiesIn(refs);
  const capabilities = CAPABILITIES.filter((each) => offered.includes(each));
  const command = Buffer.from(`${parent ?? NO_COMMIT} ${commit.oid} ${ref}\0 ${capabilities.join(" ")}\n`);
  const commands = Buffer.from(packetOf(command.toString("latin1")) + FLUSH_PACKET, "latin1");
  const objects = await pack.bytes({ isThin: !offered.includes("no-thin") });
  const reply = await exchange("receive-pack", Buffer.concat([commands, objects]));

  const report = capabilities.includes("side-band-64k") ? band(reply, DATA_BAND) : reply;
  const refusal = refusalIn(report, ref);
  if (refusal !== undefined) throw new Error(explainRefusedPush(refusal, String(band(reply, MESSAGE_BAND))));
}

function band(reply: Buffer, number: number): Buffer {
  const packets = [...packetsIn(reply)].filter(({ start, end }) => start < end && reply[start] === number);
  return Buffer.concat(packets.map(({ start, end }) => reply.subarray(start + 1, end)));
}

/** A report has a line on the pack, and one on the ref. Only if both say "ok" has the push succeeded. */
function refusalIn(report: Buffer, ref: string): string | undefined {
  const lines = [...packetsIn(report)].map(({ start, end }) => report.toString("utf8", start, end).trim());
  const after = (prefix: string) => lines.find((line) => line.startsWith(prefix))?.slice(prefix.length);
  const unpacking = after("unpack ");
  const isAccepted = lines.includes(`ok ${ref}`) || after(`ok ${ref} `) !== undefined;
  if (unpacking === "ok" && isAccepted) return undefined;
  return after(`ng ${ref} `) ?? (unpacking === "ok" ? undefined : unpacking) ?? "the server did not confirm the push";
}
