// Reads unquoted YAML scalars as kubectl does, which matches no published YAML schema.

type Scalar = null | boolean | number | bigint | string;

/** Pairs the value with each word in lower case, in upper case, and with a capital first letter. */
function spellings(value: Scalar, words: string[]): [string, Scalar][] {
  const capitalize = (word: string) => word.replace(/[a-z]/, (letter) => letter.toUpperCase());
  const variants = words.flatMap((word) => [word, word.toUpperCase(), capitalize(word)]);
  return variants.map((word) => [word, value]);
}

const WORDS = new Map<string, Scalar>([
  ...spellings(true, ["y", "yes", "on", "true"]),
  ...spellings(false, ["n", "no", "off", "false"]),
  ...spellings(null, ["", "~", "null"]),
  ...spellings(Number.POSITIVE_INFINITY, [".inf", "+.inf", "-.inf"]),
  ...spellings(Number.NaN, [".nan"]),
  [".NaN", Number.NaN],
]);

/** Every number matches this, and most other text does not. */
const MAYBE_NUMBER = /^[-+.\d][-+.\w]*$/;
/** Captures the sign and the magnitude of a hexadecimal, octal, binary or decimal integer. */
const INTEGER = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i;
/** Matches a decimal number with an optional fraction and exponent. */
const DECIMAL = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
/** Matches the zero that makes an integer such as 0644 octal. */
const OCTAL_ZERO = /^0(?=\d)/;
/** A number starts with a digit, a sign or a dot, and none of those comes after "9" in ASCII. */
const LAST_DIGIT = "9".charCodeAt(0);
const LONGEST_WORD = 5;
/** The longest 64-bit integer has a sign, "0b" and 64 binary digits. */
const LONGEST_INTEGER = 67;

/** Returns the value of an unquoted scalar. That may be Infinity or NaN, which the caller must refuse like kubectl. */
export function readPlainScalar(text: string): Scalar {
  const word = text.length <= LONGEST_WORD ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  if (text.charCodeAt(0) > LAST_DIGIT || !MAYBE_NUMBER.test(text)) return text;
  const digits = text.replaceAll("_", "");
  const integer = readInteger(digits);
  if (integer !== undefined) return integer;
  if (!DECIMAL.test(digits)) return text;
  const number = Number(digits);
  return Number.isFinite(number) ? number : text;
}

function readInteger(digits: string): number | bigint | undefined {
  if (digits.length > LONGEST_INTEGER) return undefined;
  const [, sign, magnitude] = INTEGER.exec(digits) ?? [];
  if (magnitude === undefined) return undefined;
  const unsigned = BigInt(magnitude.replace(OCTAL_ZERO, "0o"));
  const exact = sign === "-" ? -unsigned : unsigned;
  const rounded = Number(exact);
  if (Number.isSafeInteger(rounded)) return rounded;
  // kubectl keeps an integer exact only if it fits in 64 bits.
  const fitsInt64 = BigInt.asIntN(64, exact) === exact;
  return fitsInt64 ? exact : rounded;
}
