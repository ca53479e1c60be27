// The place in the page, with its search, filters and grouping. It is kept in the URL's fragment.

import { useEffect, useState } from "preact/hooks";
import type { UnitLink } from "../views/links.ts";

export interface Route {
  /** Empty for the front page. */
  screen: string;
  params: Readonly<Record<string, string>>;
}

/** A fragment needs nothing of the server, so the page works under any path of a proxy. */
export function hrefOf(screen: string, params: Route["params"] = {}): string {
  const query = queryOf(params);
  return `#/${screen}${query && `?${query}`}`;
}

export function queryOf(params: Route["params"]): string {
  return String(new URLSearchParams(Object.entries(params).filter(([, value]) => value !== "")));
}

export function hrefOfUnit({ target, id }: Pick<UnitLink, "target" | "id">): string {
  return hrefOf("unit", { target, id });
}

function currentRoute(): Route {
  const [screen = "", query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/s);
  return { screen, params: Object.fromEntries(new URLSearchParams(query)) };
}

/** It makes no entry in the browser's history, or Back would undo a search letter by letter. */
export function setParams(changes: Route["params"]): void {
  const { screen, params } = currentRoute();
  history.replaceState(null, "", hrefOf(screen, { ...params, ...changes }));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = () => setRoute(currentRoute());
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}
