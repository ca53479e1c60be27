// Encrypts files with the real sops.

import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import { bech32 } from "@scure/base";
import { programs, scratch } from "./programs.ts";
import { writeFiles } from "./repo.ts";

/** An age key, and the real sops to encrypt for it. */
export function ageKey() {
  const { d, x } = generateKeyPairSync("x25519").privateKey.export({ format: "jwk" });
  const encode = (prefix, key) => bech32.encodeFromBytes(prefix, Buffer.from(key, "base64url"));
  return {
    env: { SOPS_AGE_KEY: encode("age-secret-key-", d).toUpperCase() },
    encrypt(content, fields = "^(data|stringData)$", name = "a.yaml") {
      const file = join(writeFiles(scratch(), { [name]: content }), name);
      return execFileSync(programs.sops, ["encrypt", "--age", encode("age", x), "--encrypted-regex", fields, file], {
        encoding: "utf8",
      });
    },
  };
}
