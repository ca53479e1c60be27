// What a screen shows while its data is on its way, cannot be had, or is empty.

import type { ComponentChildren } from "preact";
import type { Polled } from "../polling.ts";

export function Empty({ children }: { children: ComponentChildren }) {
  return <p class="empty">{children}</p>;
}

interface LoadedProps<Data> {
  polled: Polled<Data>;
  /** Such as "the fleet". */
  what: string;
  children(data: Data): ComponentChildren;
}

/** A lost connection is told of once, at the top of the page. The last data stays in view meanwhile. */
export function Loaded<Data>({ polled: { data, failure }, what, children }: LoadedProps<Data>) {
  const refusal = failure?.kind === "refused" && (
    <p class="card bad" role="alert">
      {failure.message} {data !== undefined && "What follows is the last that was known."}
    </p>
  );
  if (data !== undefined) {
    return (
      <>
        {refusal}
        {children(data)}
      </>
    );
  }
  if (failure) return refusal || <Empty>Cannot load {what} without a connection.</Empty>;
  return (
    <p class="empty loading" role="status">
      Loading {what}…
    </p>
  );
}
