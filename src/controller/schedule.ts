import { CronTime } from "cron";

const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** Returns what stops it. The library's own job drops a tick that comes late, as in a busy process, and says so on stderr. */
export function onSchedule(expression: string, tick: () => void): () => void {
  const time = new CronTime(expression);
  const next = () => time.getNextDateFrom(new Date()).toMillis();
  let due = next();
  let timer = setTimeout(wake, 0);

  function wake(): void {
    if (Date.now() >= due) {
      due = next();
      tick();
    }
    timer = setTimeout(wake, Math.min(Math.max(0, due - Date.now()), LONGEST_TIMEOUT_MS));
  }

  return () => clearTimeout(timer);
}
