// Shows a change that was made by hand, as a diff from git's value to the live one.

import type { DriftView } from "../../views/drift.ts";
import { Badge } from "./badge.tsx";

export function DriftDiff({ drift: { fields, by, outcome, corrected } }: { drift: DriftView }) {
  return (
    <div class="drift">
      <p>
        <Badge word={outcome} tone={corrected ? "good" : "warn"} />{" "}
        {fields.length === 0 ? "It was deleted. Nothing records by whom." : <bdi>Changed by {by}.</bdi>}
      </p>
      {fields.map(({ path, desired, live }) => (
        <div key={path} class="diff">
          <div class="path">{path}</div>
          <del>{withMark("− git ", desired)}</del>
          <ins>{withMark("+ live", live)}</ins>
        </div>
      ))}
    </div>
  );
}

function withMark(mark: string, lines: readonly string[]): string {
  return (lines.length > 0 ? lines : ["(not set)"]).map((line) => `${mark}  ${line}`).join("\n");
}
