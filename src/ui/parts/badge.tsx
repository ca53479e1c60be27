// Shows a health or a state as a word with a sign, so that colour is never the only clue.

export type Tone = "bad" | "warn" | "busy" | "good" | "plain";

const WORDS: Readonly<Record<Exclude<Tone, "plain">, readonly string[]>> = {
  bad: ["failed", "unreachable", "invalid", "halted", "error", "refused", "change failed"],
  warn: [
    "degraded",
    "blocked",
    "held",
    "drift",
    "drifted",
    "open",
    "unseen",
    "pending",
    "out of service",
    "not ready",
    "change held",
    "change blocked",
    "change not applied",
  ],
  busy: ["progressing", "running", "soaking", "deleting", "rollout", "unready"],
  good: ["ready", "synced", "done", "corrected"],
};

const SIGNS: Readonly<Record<Tone, string>> = { bad: "✕", warn: "▲", busy: "◐", good: "✓", plain: "○" };

/** A later release may have words that we do not know. */
export function toneOf(word: string): Tone {
  const tones = ["bad", "warn", "busy", "good"] as const;
  return tones.find((tone) => WORDS[tone].includes(word)) ?? "plain";
}

export function Sign({ tone }: { tone: Tone }) {
  return (
    <span class={`sign ${tone}`} aria-hidden="true">
      {SIGNS[tone]}
    </span>
  );
}

export function Badge({ word, tone = toneOf(word) }: { word: string; tone?: Tone }) {
  return (
    <span class={`badge ${tone}`}>
      <Sign tone={tone} /> {word}
    </span>
  );
}
