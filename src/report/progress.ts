import { printable } from "./terminal.ts";

export interface Progress {
  show(activity: string, done?: number, total?: number): void;
  /** Removes the line, until the next `show`. */
  clear(): void;
}

const REDRAW_MS = 100;
const SPINNER = "|/-\\";
const BAR_WIDTH = 24;
const ERASE_LINE = "\r\x1b[K";

/** One line that rewrites itself. It appears only on a terminal, and only once work has taken a moment. */
export function createProgress(stream: { isTTY?: boolean; columns?: number; write(text: string): unknown }): Progress {
  let timer: NodeJS.Timeout | undefined;
  let line = "";
  let frame = 0;

  function draw(): void {
    stream.write(ERASE_LINE + `${SPINNER[frame++ % SPINNER.length]} ${line}`.slice(0, (stream.columns || 80) - 1));
  }

  return {
    show(activity, done = 0, total = 0) {
      const bar =
        total > 0
          ? ` [${"#".repeat(Math.floor((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, ".")}] ${done}/${total}`
          : "";
      line = printable(activity) + bar;
      if (stream.isTTY) timer ??= setInterval(draw, REDRAW_MS).unref();
    },
    clear() {
      if (timer) stream.write(ERASE_LINE);
      clearInterval(timer);
      timer = undefined;
    },
  };
}
