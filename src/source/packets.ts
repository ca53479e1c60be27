// Writes and scans the packets of git's wire protocol, which git calls pkt-lines.

/** A packet starts with its length as four hexadecimal digits. The length includes those digits. */
const LENGTH_DIGITS = 4;
const ERROR_BAND = 3;

/** This packet has the length zero, and ends a list of packets. */
export const FLUSH_PACKET = "0000";

/** Wraps text, whose every character is one byte, in a packet. */
export function packetOf(text: string): string {
  const length = LENGTH_DIGITS + text.length;
  return length.toString(16).padStart(LENGTH_DIGITS, "0") + text;
}

/** Yields where each packet's content starts and ends, and its length. It stops after one that has no valid length. */
export function* packetsIn(bytes: Buffer): Iterable<{ start: number; end: number; length: number }> {
  for (let offset = 0; offset + LENGTH_DIGITS <= bytes.length; ) {
    const start = offset + LENGTH_DIGITS;
    const length = Number.parseInt(bytes.toString("latin1", offset, start), 16);
    yield { start, end: offset + length, length };
    if (length !== 0 && !(length >= LENGTH_DIGITS)) return;
    offset += length || LENGTH_DIGITS;
  }
}

/** Tells whether a complete list of packets has arrived. It throws if the bytes are not packets. */
export function hasFlushPacket(bytes: Buffer): boolean {
  for (const { length } of packetsIn(bytes)) {
    if (length === 0) return true;
    if (!(length >= LENGTH_DIGITS)) throw new Error("the answer is not a git server's");
  }
  return false;
}

/** Returns the error with which a server has ended its answer: a packet that starts with ERR, or one on band 3. */
export function errorIn(bytes: Buffer): string | undefined {
  for (const { start, end, length } of packetsIn(bytes)) {
    if (!(length > LENGTH_DIGITS)) continue;
    if (bytes[start] === ERROR_BAND) return bytes.toString("utf8", start + 1, end);
    if (bytes.toString("latin1", start, start + 4) === "ERR ") return bytes.toString("utf8", start + 4, end);
  }
  return undefined;
}

/** Returns what a server can do, which it says after the first name in its list of refs. */
export function capabilitiesIn(refs: Buffer): string[] {
  return /\0([^\n]*)/.exec(refs.toString("latin1", 0, 2 ** 16))?.[1]?.split(" ") ?? [];
}

/** Looks a ref up in a server's list of refs. */
export function commitOfRef(refs: Buffer, ref: string): string | undefined {
  for (const { start, end } of packetsIn(refs)) {
    const [commit, name] = refs.toString("utf8", start, end).split(/[ \0\n]/);
    if (name === ref) return commit;
  }
  return undefined;
}
