import { watch } from "chokidar";

/** chokidar drops a file's changes for 50 ms after each one. Waiting a little longer loses none. */
const SETTLE_MS = 60;

export interface FileWatch {
  onChange(): void;
  onError(error: unknown): void;
  ignores?(path: string): boolean;
}

/** Resolves once the folder is being watched, with the function that stops it. */
export async function watchFolder(
  folder: string,
  { onChange, onError, ignores }: FileWatch,
): Promise<() => Promise<void>> {
  let timer: NodeJS.Timeout | undefined;
  const watcher = watch(folder, { ignoreInitial: true, followSymlinks: false, ignored: ignores ?? [] });
  watcher.on("error", onError).on("all", () => {
    clearTimeout(timer);
    timer = setTimeout(onChange, SETTLE_MS);
  });
  await new Promise<void>((resolve) => watcher.once("ready", resolve));
  return () => {
    clearTimeout(timer);
    return watcher.close();
  };
}
