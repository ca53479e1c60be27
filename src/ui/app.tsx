// The frame of every screen: the menu, the notices about the data, and the screen that the URL names.

import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Overview } from "../views/overview.ts";
import { Empty } from "./parts/states.tsx";
import { Time } from "./parts/text.tsx";
import { type Polled, usePolled } from "./polling.ts";
import { hrefOf, type Route, useRoute } from "./route.ts";
import { DecisionsScreen } from "./screens/decisions.tsx";
import { FleetScreen } from "./screens/fleet.tsx";
import { HardwareScreen } from "./screens/hardware.tsx";
import { HistoryScreen } from "./screens/history.tsx";
import { RolloutsScreen } from "./screens/rollouts.tsx";
import { UnitScreen } from "./screens/unit.tsx";
import { useSpot } from "./spot.ts";

interface Screen {
  title: string;
  Content(props: Pick<Route, "params">): VNode;
  /** The number beside its name in the menu, and what that counts. */
  count?: { of: keyof Overview["counts"]; meaning: string };
}

const MENU = new Map<string, Screen>([
  ["", { title: "Fleet", Content: FleetScreen, count: { of: "attention", meaning: "need a person" } }],
  ["rollouts", { title: "Rollouts", Content: RolloutsScreen, count: { of: "rollouts", meaning: "open" } }],
  ["hardware", { title: "Hardware", Content: HardwareScreen }],
  ["decisions", { title: "Decisions", Content: DecisionsScreen, count: { of: "decisions", meaning: "open" } }],
  ["history", { title: "History", Content: HistoryScreen }],
]);

function screenOf({ screen, params }: Route): Screen {
  if (screen === "unit") return { title: params.id?.split("/").at(-1) ?? "", Content: UnitScreen };
  return MENU.get(screen) ?? { title: "Not found", Content: NotFound };
}

export function App() {
  const route = useRoute();
  const overview = usePolled<Overview>("api/overview");
  const main = useRef<HTMLElement>(null);
  const { title, Content } = screenOf(route);
  const place = route.screen === "unit" ? hrefOf("unit", route.params) : route.screen;
  const attention = overview.data?.counts.attention;

  useEffect(() => {
    document.title = `${attention ? `(${attention}) ` : ""}${title} · fleetwright`;
  }, [title, attention]);

  useSpot(place, main);

  return (
    <>
      <header>
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <div class="bar">
          <p class="brand">
            <img src="icon.svg" alt="" width="22" height="22" /> fleetwright <span>{overview.data?.name}</span>
          </p>
          <Menu current={route.screen} counts={overview.data?.counts} />
        </div>
        <Notices overview={overview} />
      </header>
      <main ref={main} tabIndex={-1}>
        <Content key={place} params={route.params} />
      </main>
      <footer>
        This page only reads. Changes go through git. {overview.data && `It follows ${overview.data.origin}.`}
      </footer>
    </>
  );
}

function Menu({ current, counts }: { current: string; counts: Overview["counts"] | undefined }) {
  return (
    <nav aria-label="Screens">
      {[...MENU].map(([screen, { title, count }]) => (
        <a key={screen} href={hrefOf(screen)} aria-current={screen === current ? "page" : undefined}>
          {title}
          {count && counts && counts[count.of] > 0 && (
            <span class="count">
              {counts[count.of]}
              <span class="unseen"> {count.meaning}</span>
            </span>
          )}
        </a>
      ))}
    </nav>
  );
}

function Notices({ overview: { data, failure } }: { overview: Polled<Overview> }) {
  return (
    <>
      {data?.isSimulated && (
        <p class="notice">
          <strong>This fleet is simulated.</strong> Folders stand in for its clusters, and no real machine is involved.
        </p>
      )}
      <div role="alert">
        {failure && (
          <p class="notice bad">
            <strong>The connection is lost</strong> since <Time at={failure.since.toISOString()} isAbsolute />. What you
            see may be out of date. The page keeps trying. If you sign in through a proxy, reload it.
          </p>
        )}
        {data?.warnings.map((warning) => (
          // Its text has an age in it, which must not be read out again and again.
          <p key={warning.slice(0, 30)} class="notice warn">
            <strong>The data is stale.</strong> <span aria-live="off">{warning}</span>
          </p>
        ))}
      </div>
    </>
  );
}

function NotFound() {
  return (
    <>
      <h1>Not found</h1>
      <Empty>
        There is no such screen. <a href={hrefOf("")}>Go to the fleet</a>.
      </Empty>
    </>
  );
}
