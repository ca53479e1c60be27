// Parses SSH public keys.

/** How many length-prefixed fields a public key of each type has, its type included. */
const FIELD_COUNTS: Readonly<Record<string, number>> = {
  "ssh-rsa": 3,
  "ssh-dss": 5,
  "ssh-ed25519": 2,
  "sk-ssh-ed25519@openssh.com": 3,
  "sk-ecdsa-sha2-nistp256@openssh.com": 4,
  "ecdsa-sha2-nistp256": 3,
  "ecdsa-sha2-nistp384": 3,
  "ecdsa-sha2-nistp521": 3,
};

/** Each field starts with its length, as a 32-bit integer. */
const LENGTH_BYTES = 4;
/** A key starts with the length of its type's name. That is a small number, so its base64 starts with AAAA. */
const KEY_BASE64 = /^AAAA[\w+/]{8,}=*$/;

export interface SshKey {
  /** The type that is encoded in the key itself. */
  type: string;
  /** The word before the key. In a correct line, it is the same as the type. */
  label: string;
  base64: string;
}

/** Parses a line of the form `[options] type base64 [comment]`, as in authorized_keys. */
export function parseSshKey(line: string): SshKey | undefined {
  if (line.trimStart().startsWith("#")) return undefined;
  const words = line.trim().split(/\s+/);
  for (const [index, word] of words.entries()) {
    const label = words[index - 1];
    if (label === undefined || !KEY_BASE64.test(word) || word.length % 4 !== 0) continue;
    const type = keyTypeOf(Buffer.from(word, "base64"));
    if (type) return { type, label, base64: word };
  }
  return undefined;
}

/** Returns the type of a complete key, or undefined for a damaged one. The fields of a certificate are not checked. */
function keyTypeOf(key: Buffer): string | undefined {
  const type = key.toString("latin1", LENGTH_BYTES, LENGTH_BYTES + key.readUInt32BE(0));
  if (type.endsWith("-cert-v01@openssh.com")) return type;
  let offset = 0;
  let fields = 0;
  while (offset + LENGTH_BYTES <= key.length) {
    offset += LENGTH_BYTES + key.readUInt32BE(offset);
    fields++;
  }
  const isComplete = offset === key.length && FIELD_COUNTS[type] === fields;
  return isComplete ? type : undefined;
}
