// Has V8 collect garbage sooner, for a process that runs for months under a memory limit.

import { getHeapStatistics, setFlagsFromString } from "node:v8";

/** Beside a heap of this size, 32 MB more matter little, and frequent collections cost much. */
const LARGE_HEAP_BYTES = 256 * 2 ** 20;
const CHECK_EVERY_MS = 10_000;

export function keepHeapSmall(): void {
  // By default the heap grows to four times what is in use before it is collected.
  setFlagsFromString("--heap-growing-percent=25");
  // Later versions may lack the flag.
  if (process.version.startsWith("v20.")) limitYoungGeneration();
}

/** The space for new objects would grow to 32 MB during the first pass, and stay so. Only a large fleet gets that. */
function limitYoungGeneration(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
  const timer = setInterval(() => {
    if (getHeapStatistics().used_heap_size < LARGE_HEAP_BYTES) return;
    setFlagsFromString("--semi-space-growth-factor=2");
    clearInterval(timer);
  }, CHECK_EVERY_MS).unref();
}
