// Shows the progress of a long command on one terminal line that is redrawn in place.

import { printable } from "./terminal.ts";

export interface Progress {
  /** Sets the text of the line. If `total` is given, the line also has a bar. */
  show(activity: string, done?: number, total?: number): void;
  /** Removes the line until the next call of `show`. */
  clear(): void;
}

const REDRAW_MS = 100;
const SPINNER_FRAMES = ["|", "/", "-", "\\"];
const BAR_WIDTH = 24;
const DEFAULT_COLUMNS = 80;
const ERASE_LINE = "\r\x1b[K";

/** The line appears only if the stream is a terminal, and only after the work has taken a moment. */
export function createProgress(stream: { isTTY?: boolean; columns?: number; write(text: string): unknown }): Progress {
  let timer: NodeJS.Timeout | undefined;
  let line = "";
  let frame = 0;

  function draw(): void {
    const spinner = SPINNER_FRAMES[frame % SPINNER_FRAMES.length];
    frame++;
    // A line that fills the last column could wrap, and then it could not be erased.
    const width = (stream.columns || DEFAULT_COLUMNS) - 1;
    stream.write(ERASE_LINE + `${spinner} ${line}`.slice(0, width));
  }

  return {
    show(activity, done = 0, total = 0) {
      line = printable(activity);
      if (total > 0) line += ` ${progressBar(done, total)}`;
      if (stream.isTTY && !timer) timer = setInterval(draw, REDRAW_MS).unref();
    },
    clear() {
      if (!timer) return;
      stream.write(ERASE_LINE);
      clearInterval(timer);
      timer = undefined;
    },
  };
}

function progressBar(done: number, total: number): string {
  const filled = "#".repeat(Math.floor((BAR_WIDTH * done) / total));
  return `[${filled.padEnd(BAR_WIDTH, ".")}] ${done}/${total}`;
}
