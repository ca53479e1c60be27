// Writes and scans the packets of git's wire protocol, which git calls pkt-lines.

/** A packet starts with its length as four hexadecimal digits. The length includes those digits. */
const LENGTH_DIGITS = 4;

/** This packet has the length zero, and ends a list of packets. */
export const FLUSH_PACKET = "0000";

/** Wraps text, whose every character is one byte, in a packet. */
export function packetOf(text: string): string {
  const length = LENGTH_DIGITS + text.length;
  return length.toString(16).padStart(LENGTH_DIGITS, "0") + text;
}

/** Tells whether a complete list of packets has arrived. It throws if the bytes are not packets. */
export function hasFlushPacket(packets: Buffer): boolean {
  let offset = 0;
  while (offset + LENGTH_DIGITS <= packets.length) {
    const length = Number.parseInt(packets.toString("latin1", offset, offset + LENGTH_DIGITS), 16);
    if (length === 0) return true;
    if (Number.isNaN(length) || length < LENGTH_DIGITS) throw new Error("the answer is not a git server's");
    offset += length;
  }
  return false;
}
