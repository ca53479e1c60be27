/** How many length-prefixed fields a public key of each type has, its type included. */
const FIELDS: Readonly<Record<string, number>> = {
  "ssh-rsa": 3,
  "ssh-dss": 5,
  "ssh-ed25519": 2,
  "sk-ssh-ed25519@openssh.com": 3,
  "sk-ecdsa-sha2-nistp256@openssh.com": 4,
  "ecdsa-sha2-nistp256": 3,
  "ecdsa-sha2-nistp384": 3,
  "ecdsa-sha2-nistp521": 3,
};

export interface SshKey {
  /** The type that the key holds, and the word before it. */
  type: string;
  label: string;
  base64: string;
}

/** A line as in authorized_keys: `[options] type base64 [comment]`. */
export function parseSshKey(line: string): SshKey | undefined {
  const words = line.trim().split(/\s+/);
  for (const [index, base64] of line.trimStart().startsWith("#") ? [] : words.entries()) {
    const type =
      index > 0 &&
      /^AAAA[\w+/]{8,}=*$/.test(base64) &&
      base64.length % 4 === 0 &&
      typeOf(Buffer.from(base64, "base64"));
    if (type) return { type, label: words[index - 1] ?? "", base64 };
  }
  return undefined;
}

function typeOf(key: Buffer): string | undefined {
  let [offset, fields] = [0, 0];
  for (; offset + 4 <= key.length; fields++) offset += 4 + key.readUInt32BE(offset);
  const type = key.toString("latin1", 4, 4 + key.readUInt32BE(0));
  return type.endsWith("-cert-v01@openssh.com") || (offset === key.length && FIELDS[type] === fields)
    ? type
    : undefined;
}
