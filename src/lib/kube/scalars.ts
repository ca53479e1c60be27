// kubectl's reading of unquoted YAML scalars, which matches no published YAML schema.

type Scalar = null | boolean | number | bigint | string;

function spellings(value: Scalar, words: string[]): [string, Scalar][] {
  const cased = words.flatMap((word) => [word, word.toUpperCase(), word.replace(/[a-z]/, (c) => c.toUpperCase())]);
  return cased.map((word) => [word, value]);
}

const WORDS = new Map<string, Scalar>([
  ...spellings(true, ["y", "yes", "on", "true"]),
  ...spellings(false, ["n", "no", "off", "false"]),
  ...spellings(null, ["", "~", "null"]),
  ...spellings(Number.POSITIVE_INFINITY, [".inf", "+.inf", "-.inf"]),
  ...spellings(Number.NaN, [".nan"]),
  [".NaN", Number.NaN],
]);

const NUMERIC = /^[-+.\d][-+.\w]*$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i;
const DECIMAL = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
const LAST_DIGIT = "9".charCodeAt(0);
const LONGEST_WORD = 5;
const LONGEST_INTEGER = 67;

/** Infinity and NaN are returned as such; kubectl refuses them, and so must the caller. */
export function readPlainScalar(text: string): Scalar {
  const word = text.length <= LONGEST_WORD ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  if (text.charCodeAt(0) > LAST_DIGIT || !NUMERIC.test(text)) return text;
  const digits = text.replaceAll("_", "");
  const number = readInteger(digits) ?? (DECIMAL.test(digits) ? Number(digits) : Number.NaN);
  return typeof number === "bigint" || Number.isFinite(number) ? number : text;
}

function readInteger(digits: string): number | bigint | undefined {
  const [, sign, magnitude] = (digits.length <= LONGEST_INTEGER && INTEGER.exec(digits)) || [];
  if (magnitude === undefined) return undefined;
  const exact = BigInt(magnitude.replace(/^0(?=\d)/, "0o")) * (sign === "-" ? -1n : 1n);
  const rounded = Number(exact);
  return Number.isSafeInteger(rounded) || BigInt.asIntN(64, exact) !== exact ? rounded : exact;
}
