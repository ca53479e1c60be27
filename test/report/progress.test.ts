// When the progress bar is drawn.

import { expect, onTestFinished, test, vi } from "vitest";
import { createProgress } from "../../src/report/progress.ts";

test.each([true, false])("progress is drawn only on a terminal: %s", (isTTY) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const written = [];
  const progress = createProgress({ isTTY, write: (text) => written.push(text) });
  progress.show("Applying", 1, 2);
  vi.advanceTimersByTime(100);
  progress.clear();
  expect(written).toEqual(isTTY ? ["\r\x1b[K| Applying [############............] 1/2", "\r\x1b[K"] : []);
});
