// The controls for search, filters and grouping. Each keeps its value in the URL.

import type { ComponentChildren } from "preact";
import { type Route, setParams } from "../route.ts";

export function Filters({ children }: { children: ComponentChildren }) {
  return <search class="filters">{children}</search>;
}

export function Search({ params, hint }: Pick<Route, "params"> & { hint: string }) {
  return (
    <label class="wide">
      Search
      <input
        type="search"
        value={params.q ?? ""}
        placeholder={hint}
        onInput={(event) => setParams({ q: event.currentTarget.value })}
      />
    </label>
  );
}

interface ChoiceProps extends Pick<Route, "params"> {
  name: string;
  label: string;
  options: Iterable<string>;
  /** What it means to choose none. */
  none?: string;
}

export function Choice({ params, name, label, options, none = "all" }: ChoiceProps) {
  const chosen = params[name] ?? "";
  // What the URL asks for stays in the list, even if nothing has that value any more.
  const values = [...new Set([...options, chosen])].filter(Boolean);
  return (
    <label>
      {label}
      <select value={chosen} onChange={(event) => setParams({ [name]: event.currentTarget.value })}>
        <option value="">{none}</option>
        {values.map((value) => (
          <option key={value} value={value}>
            {value}
          </option>
        ))}
      </select>
    </label>
  );
}

/** Every word of the search must be somewhere in the texts. */
export function matchesSearch(search: string | undefined, ...texts: readonly (string | undefined)[]): boolean {
  if (!search) return true;
  const text = texts.join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(" ")
    .every((word) => text.includes(word));
}

export function byName(a: string, b: string): number {
  return COLLATOR.compare(a, b);
}

const COLLATOR = new Intl.Collator("en", { numeric: true });
