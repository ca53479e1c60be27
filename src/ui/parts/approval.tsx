// A hold with its consequence, and the line that approves it.

import { useRef, useState } from "preact/hooks";
import type { DecisionView } from "../../views/decisions.ts";

export function Hold({ decision: { reason, approval, consequence, unit } }: { decision: DecisionView }) {
  return (
    <>
      <p>{reason}</p>
      {approval ? (
        <>
          <p>
            <strong>If you approve:</strong> {consequence}
          </p>
          <p>
            To approve, add this line to the list <code>spec.approvals</code> in <code>fleetwright.yaml</code>, and
            push. Indent it below the key <code>approvals:</code>, which you add under <code>spec:</code> if it is not
            there. <code>fleetwright approve</code> can make this edit for you. Until then, the hold stays.
          </p>
          <Approval line={approval} subject={unit.label} />
        </>
      ) : (
        <p class="quiet">No approval can release this. Do what the reason says.</p>
      )}
    </>
  );
}

export function Approval({ line, subject }: { line: string; subject: string }) {
  const code = useRef<HTMLElement>(null);
  const [outcome, setOutcome] = useState("");

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(line);
      setOutcome("Copied.");
    } catch {
      // A browser gives the clipboard only to localhost and to HTTPS.
      if (code.current) getSelection()?.selectAllChildren(code.current);
      setOutcome("The line is selected. Copy it with your keyboard.");
    }
  }

  return (
    <div class="approval">
      <code ref={code}>{line}</code>
      <button type="button" onClick={copy}>
        Copy the approval<span class="unseen"> for {subject}</span>
      </button>
      <span role="status">{outcome}</span>
    </div>
  );
}
