const QUANTITY = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+))(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/;

/** The amount that a quantity such as `250m` or `1Gi` stands for. */
export function parseQuantity(text: string): number | undefined {
  const [, amount, binary, decimal, exponent = "0"] = QUANTITY.exec(text.trim()) ?? [];
  if (amount === undefined) return undefined;
  if (binary) return Number(amount) * 1024 ** ("KMGTPE".indexOf(binary) + 1);
  return Number(`${amount}e${decimal ? 3 * ("num kMGTPE".indexOf(decimal) - 3) : exponent}`);
}
