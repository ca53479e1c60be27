// What the small checks of Cluster API's rules return, before a rule turns it into a problem with a place.

import type { Path } from "../../../lib/json.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Shaped } from "../shape.ts";

export type Fault = [path: Path, message: string, more?: Pick<Problem, "fix" | "severity">];

/** The paths of the faults start at `root`, which is within the converted `spec`. */
export function* problemsAt({ at }: Shaped<unknown>, root: Path, faults: Iterable<Fault>): Iterable<Problem> {
  for (const [path, message, more] of faults) yield { at: at(...root, ...path), message, ...more };
}
