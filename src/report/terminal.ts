import { styleText } from "node:util";

type Style = "bold" | "dim" | "red" | "yellow" | "green" | "cyan";

/** Makes text safe for a terminal, and colours it if colour is on. */
export type Paint = (style: Style | undefined, text: string) => string;

// Control characters, and the marks that reorder text.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** One character for each, so that columns stay where they are. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (found) => (/\s/.test(found) ? " " : "\ufffd"));
}

export function createPaint(colour: boolean): Paint {
  return (style, text) =>
    colour && style ? styleText(style, printable(text), { validateStream: false }) : printable(text);
}
