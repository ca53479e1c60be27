// Warns of amounts that the API server accepts, and that are surely in the wrong unit.

import { formatPath, valueAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import type { Rule } from "../../../model/provider.ts";
import { quantityOf } from "../checks/values.ts";
import { QUANTITY_FIELDS } from "../quantities.ts";

const IN_BYTES = /(?:^|\.)(?:memory|storage|ephemeral-storage|sizeLimit)$/;
const IN_CORES = /(?:^|\.)cpu$/;
const MEBIBYTE = 2 ** 20;
/** No container has this many, so it is a count of millicores or of bytes. */
const MOST_CORES = 499;

function slipIn(name: string, written: string, isQuota: boolean): { message: string; fix: string } | undefined {
  const [amount, digits] = [quantityOf(written), Number.parseFloat(written)];
  if (IN_CORES.test(name) && amount > MOST_CORES && (!isQuota || /[MG]/.test(written))) {
    return {
      message: `is ${written}, which means ${amount} cores`,
      fix: `For thousandths of a core, write ${digits}m.`,
    };
  }
  const isTiny = amount > 0 && amount < MEBIBYTE;
  const hasDoubtfulUnit = /^\d+$/.test(written) || written.endsWith("m");
  if (!IN_BYTES.test(name) || !isTiny || !hasDoubtfulUnit) return undefined;
  return { message: `is ${written}, which means ${amount} bytes`, fix: `For mebibytes, write ${digits}Mi.` };
}

export const unitRules: Rule[] = [
  {
    id: "kubernetes/unit",
    severity: "warning",
    reason: "In a quantity, m means thousandths and M millions. The API server accepts a slip, and no pod can start.",
    fix: "Write memory as 128Mi, and CPU as 250m.",
    kinds: Object.keys(QUANTITY_FIELDS),
    *object({ kind, object, document }) {
      for (const path of findFields(object, QUANTITY_FIELDS[kind] ?? [])) {
        const slip = slipIn(String(path.at(-1)), String(valueAt(object, ...path)), kind === "ResourceQuota");
        if (slip) yield { at: document.locate(path), message: `${formatPath(path)} ${slip.message}`, fix: slip.fix };
      }
    },
  },
];
