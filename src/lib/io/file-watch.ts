// Watches a folder, and reports a burst of changes as one.

import { watch } from "chokidar";

/** After each change to a file, chokidar drops further ones for 50 ms. We wait a little longer, so none is lost. */
const DEBOUNCE_MS = 60;

export interface FileWatch {
  onChange(): void;
  onError(error: unknown): void;
  ignores?(path: string): boolean;
}

/** Resolves once the folder is being watched. The result is a function that stops the watch. */
export async function watchFolder(
  folder: string,
  { onChange, onError, ignores }: FileWatch,
): Promise<() => Promise<void>> {
  let timer: NodeJS.Timeout | undefined;
  const watcher = watch(folder, { ignoreInitial: true, followSymlinks: false, ignored: ignores ?? [] });
  watcher.on("error", onError);
  watcher.on("all", () => {
    clearTimeout(timer);
    timer = setTimeout(onChange, DEBOUNCE_MS);
  });
  await new Promise<void>((resolve) => watcher.once("ready", resolve));
  return () => {
    clearTimeout(timer);
    return watcher.close();
  };
}
