// Checks which repository addresses count as SSH, and how they are taken apart.

import { expect, test } from "vitest";
import { parseSshAddress } from "../../src/source/ssh.ts";

test.each([
  ["git@example.com:ops/fleet.git", { destination: "git@example.com", port: undefined, path: "ops/fleet.git" }],
  ["ssh://git@[::1]:2222/~ops/fleet", { destination: "git@::1", port: "2222", path: "~ops/fleet" }],
  ["ssh://-oProxyCommand=a/b", undefined],
  ["user:password@example.com:a", undefined],
  ["[git@example.com:2222]:fleet", { destination: "git@example.com", port: "2222", path: "fleet" }],
  ["ssh://example.com:/a%20b", { destination: "example.com", port: undefined, path: "/a b" }],
  ["example.com:a%20b", { destination: "example.com", port: undefined, path: "a%20b" }],
  ["user:password@example.com/a", undefined],
  ["codecommit::eu-west-1://fleet", undefined],
  ["./a:b", undefined],
])("the SSH address %s", (shown, address) => expect(parseSshAddress(shown)).toEqual(address && { ...address, shown }));
