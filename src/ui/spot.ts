// Remembers where the reader left a screen, so that Back returns the scroll position and the keyboard's focus there.

import type { RefObject } from "preact";
import { useEffect, useRef } from "preact/hooks";

/** It is kept in the browser's history, with the entry of its screen. */
interface Spot {
  scrollY: number;
  /** The link that was followed. A screen may have several links to one place, so `index` counts among those. */
  link: { href: string; index: number } | undefined;
}

function linksTo(href: string): HTMLAnchorElement[] {
  return [...document.querySelectorAll("a")].filter((link) => link.href === href);
}

/** Any click may be about to leave the screen. Enter on a link is a click too. */
function keepSpot({ target }: MouseEvent): void {
  const clicked = target instanceof Element ? target.closest("a") : null;
  const link = clicked ? { href: clicked.href, index: linksTo(clicked.href).indexOf(clicked) } : undefined;
  history.replaceState({ scrollY, link } satisfies Spot, "");
}

/** Whenever `place` changes, this moves the focus and the view: to the spot that was left, or else to the top of `main`. */
export function useSpot(place: string, main: RefObject<HTMLElement | null>): void {
  const shownPlace = useRef(place);

  useEffect(() => {
    addEventListener("click", keepSpot);
    return () => removeEventListener("click", keepSpot);
  }, []);

  useEffect(() => {
    if (shownPlace.current === place) return;
    shownPlace.current = place;
    const spot: Spot | null = history.state;
    // The focus stays here if the link is gone, or is folded away.
    main.current?.focus({ preventScroll: true });
    if (spot?.link) linksTo(spot.link.href)[spot.link.index]?.focus({ preventScroll: true });
    scrollTo(0, spot?.scrollY ?? 0);
  }, [place, main]);
}
