// Scanning the packets of git's wire protocol.

import { expect, test } from "vitest";
import { hasFlushPacket, packetOf } from "../../src/source/packets.ts";

test("a list of packets is complete only with its flush packet", () => {
  expect(hasFlushPacket(Buffer.from(packetOf("0000")))).toBe(false);
  expect(hasFlushPacket(Buffer.from(`${packetOf("want")}0000`))).toBe(true);
});

test.each(["Welcome!", "0004-004"])("%s is refused, and not scanned for ever", (text) => {
  expect(() => hasFlushPacket(Buffer.from(text))).toThrow("not a git server's");
});
