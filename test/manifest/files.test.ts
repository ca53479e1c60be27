// Checks how the bytes of a file become text.

import { expect, test } from "vitest";
import { readText } from "../../src/manifest/files.ts";

test.each([
  ["UTF-8 with a mark", Buffer.from("\ufeffa"), true],
  ["UTF-16 with a mark", Buffer.from("\ufeffa", "utf16le"), true],
  ["big-endian UTF-16 with a mark", Buffer.from("\ufeffa", "utf16le").swap16(), true],
  ["an empty file", Buffer.alloc(0), false],
  ["a full-width letter, whose first byte is that of a mark", Buffer.from("\uff21"), false],
  ["an emoji", Buffer.from("\u{1f5a5}"), false],
  ["a letter in Latin-1", Buffer.from("\u00fcber", "latin1"), false],
])("whether there is a byte order mark: %s", async (_, bytes, hasByteOrderMark) => {
  expect(await readText("a.csv", { type: "file", read: async () => bytes })).toMatchObject({ hasByteOrderMark });
});
