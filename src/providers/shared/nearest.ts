import { groupBy } from "../../lib/collections.ts";
import type { Manifest } from "../../model/document.ts";

/** Sites and targets may reuse names. Of several namesakes, the one whose path is closest to a file is meant. */
export function nearestFinder(
  manifests: readonly Manifest[],
): (id: string | undefined, file: string) => Manifest | undefined {
  const byId = groupBy(manifests, ({ id }) => id);
  return (id, file) => {
    const shared = (other: Manifest) => [...`${file}\0`].findIndex((letter, index) => letter !== other.file[index]);
    return byId.get(id ?? "")?.reduce((best, each) => (shared(each) > shared(best) ? each : best));
  };
}
