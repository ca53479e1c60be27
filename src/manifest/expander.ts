// The contract of an expander: it turns one document of fleetwright's own into many objects. `renderers/index.ts` lists them.

import type { Document, FileContents } from "../model/document.ts";
import type { Finding, RuleInfo } from "../model/finding.ts";
import type { Traits } from "../model/traits.ts";
import type { RepositoryView } from "./renderer.ts";

export interface Expander {
  /** The `kind` of its documents. Their apiVersion is that of `fleetwright.yaml`. */
  kind: string;
  /** Its file under `schemas/`. */
  schema: string;
  rules: readonly RuleInfo[];
  expand(document: Document, context: ExpandContext): Promise<Expansion>;
}

export interface ExpandContext {
  repository: RepositoryView;
  traits: Traits;
  /** Checks a document against the expander's schema. */
  shape(document: Document): readonly Finding[];
}

export interface Expansion extends FileContents {
  /** The files that are only its input. No target applies them on their own. */
  consumed: readonly string[];
  /** Every file that was read for it. */
  inputs: readonly string[];
}
