// Checks the keys and the size of a ConfigMap or Secret.

import { objectAt } from "../../../lib/json.ts";
import { quote } from "../../../lib/text.ts";
import { safeKey } from "../../../model/document.ts";
import type { Rule } from "../../../model/provider.ts";
import { checkDataKey } from "../checks/values.ts";

const MAX_DATA_BYTES = 1_048_576;

export const dataRules: Rule[] = [
  {
    id: "kubernetes/data-key",
    severity: "error",
    reason: "The keys of a ConfigMap or Secret become file names.",
    fix: "Rename the key.",
    kinds: ["ConfigMap", "Secret"],
    *object({ document }) {
      for (const field of ["data", "binaryData", "stringData"]) {
        for (const key of Object.keys(objectAt(document.value, field))) {
          const isInBoth = field === "binaryData" && Object.hasOwn(objectAt(document.value, "data"), key);
          const fault = checkDataKey(key) ?? (isInBoth ? "is in data too" : undefined);
          if (!fault) continue;
          yield {
            at: document.locate([field, key], "key"),
            message: `key ${quote(safeKey(document, key))} of ${field} ${fault}`,
          };
        }
      }
    },
  },
  {
    id: "kubernetes/data-size",
    severity: "error",
    reason: "The API server refuses a ConfigMap or Secret over 1 MiB.",
    fix: "Split it, or keep the data in a volume or an image.",
    kinds: ["ConfigMap", "Secret"],
    *object({ kind, object, document }) {
      const size = (field: string, encoding: BufferEncoding) =>
        Object.values(objectAt(object, field)).reduce(
          (sum: number, value) => sum + Buffer.byteLength(String(value), encoding),
          0,
        );
      const bytes = size("data", kind === "Secret" ? "base64" : "utf8") + size("binaryData", "base64");
      if (bytes <= MAX_DATA_BYTES) return;
      yield {
        at: document.locate(["data"]),
        message: `the data takes ${bytes} bytes, and the limit is ${MAX_DATA_BYTES}`,
      };
    },
  },
];
