// Has V8 collect garbage sooner, for a process that runs for months under a memory limit.

import { setFlagsFromString } from "node:v8";

export function keepHeapSmall(): void {
  // By default the heap grows to four times what is in use before it is collected.
  setFlagsFromString("--heap-growing-percent=25");
  // The space for new objects would grow to 32 MB during the first pass, and stay so. Later versions may lack the flag.
  if (process.version.startsWith("v20.")) setFlagsFromString("--semi-space-growth-factor=1");
}
