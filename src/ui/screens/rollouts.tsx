// Each rollout with its waves, and what waits for what.

import type { RolloutsView, RolloutView, WaitView } from "../../views/rollouts.ts";
import { Badge, toneOf } from "../parts/badge.tsx";
import { type Column, FirstFew, Table } from "../parts/lists.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Commit, Time, Unit } from "../parts/text.tsx";
import { usePolled } from "../polling.ts";

const MOST_WAVES = 20;
const MOST_TURNS = 60;
const MOST_WAITS = 30;

export function RolloutsScreen() {
  const polled = usePolled<RolloutsView>("api/rollouts");
  return (
    <>
      <h1>Rollouts</h1>
      <Loaded polled={polled} what="the rollouts">
        {({ rollouts, waits }) => (
          <>
            {rollouts.length === 0 && <Empty>There is no rollout. One starts when a commit replaces machines.</Empty>}
            {rollouts.map((rollout) => (
              <Rollout key={rollout.target + rollout.commit.revision} rollout={rollout} />
            ))}
            {waits.length > 0 && <h2>Other changes that wait</h2>}
            <Waits waits={waits} label="Other changes that wait" />
          </>
        )}
      </Loaded>
    </>
  );
}

function Rollout({ rollout }: { rollout: RolloutView }) {
  const { target, commit, state, message, startedAt, progressedAt, endedAt, done, total, waits } = rollout;
  return (
    <section class={`card ${toneOf(state)}`}>
      <h2>
        <Badge word={state} /> <Commit commit={commit} /> <span class="quiet">on {target}</span>
      </h2>
      <p>{message}</p>
      <label class="progress">
        <progress value={done} max={total} /> {done} of {total} done
      </label>
      <p class="quiet">
        Started <Time at={startedAt} />. {endedAt ? "Ended" : "Last progress"} <Time at={endedAt ?? progressedAt} />.
      </p>
      {waits.length > 0 && <h3>What waits</h3>}
      <Waits waits={waits} label={`What waits on ${target}`} />
      <details open={!endedAt}>
        <summary>Waves</summary>
        <FirstFew items={rollout.waves} most={MOST_WAVES} noun="waves">
          {(waves) => (
            <ol class="waves">
              {waves.map((wave) => (
                <Wave key={wave.number} wave={wave} />
              ))}
            </ol>
          )}
        </FirstFew>
      </details>
    </section>
  );
}

function Wave({ wave: { number, isCanary, turns } }: { wave: RolloutView["waves"][number] }) {
  return (
    <li>
      <h3>
        Wave {number}
        {isCanary && " (canary)"}
      </h3>
      <div>
        <FirstFew items={turns} most={MOST_TURNS} noun="clusters">
          {(shown) => (
            <ul class="chips">
              {shown.map((turn) => (
                <li key={turn.id}>
                  <Unit unit={turn} /> <Badge word={turn.state} />
                  {turn.note && <small>{turn.note}</small>}
                </li>
              ))}
            </ul>
          )}
        </FirstFew>
      </div>
    </li>
  );
}

const WAIT_COLUMNS: readonly Column<WaitView>[] = [
  { heading: "What", cell: ({ subjects }) => subjects },
  { heading: "Target", cell: ({ target }) => target },
  { heading: "Why", cell: ({ reason }) => reason },
  { heading: "Until", cell: ({ until }) => (until ? <Time at={until} isAbsolute /> : "no set time") },
];

function Waits({ waits, label }: { waits: readonly WaitView[]; label: string }) {
  if (waits.length === 0) return null;
  return (
    <FirstFew items={waits} most={MOST_WAITS} noun="waits">
      {(rows) => (
        <Table label={label} columns={WAIT_COLUMNS} rows={rows} keyOf={({ target, reason }) => target + reason} />
      )}
    </FirstFew>
  );
}
