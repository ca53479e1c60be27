// Each hold that waits for a person.

import type { DecisionView } from "../../views/decisions.ts";
import { Hold } from "../parts/approval.tsx";
import { Sign } from "../parts/badge.tsx";
import { FirstFew } from "../parts/lists.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Unit } from "../parts/text.tsx";
import { usePolled } from "../polling.ts";

const MOST_DECISIONS = 50;

export function DecisionsScreen() {
  const polled = usePolled<DecisionView[]>("api/decisions");
  return (
    <>
      <h1>Decisions</h1>
      <Loaded polled={polled} what="the decisions">
        {(decisions) => (
          <>
            {decisions.length === 0 && (
              <Empty>
                Nothing is held, so there is nothing to decide. A target that is unreachable, or whose newest commit has
                errors, may have holds once that is mended.
              </Empty>
            )}
            <FirstFew items={decisions} most={MOST_DECISIONS} noun="decisions">
              {(shown) => shown.map((each) => <Decision key={keyOf(each)} decision={each} />)}
            </FirstFew>
          </>
        )}
      </Loaded>
    </>
  );
}

function keyOf({ unit, approval }: DecisionView): string {
  return [unit.target, unit.id, approval].join();
}

function Decision({ decision }: { decision: DecisionView }) {
  const { unit, isKnown } = decision;
  return (
    <section class="card warn">
      <h2>
        <Sign tone="warn" /> <span class="title">{isKnown ? <Unit unit={unit} /> : unit.label}</span> is held{" "}
        <span class="quiet">on {unit.target}</span>
      </h2>
      <Hold decision={decision} />
    </section>
  );
}
