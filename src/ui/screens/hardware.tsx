// The servers by pool and rack.

import { groupBy } from "../../lib/collections.ts";
import type { PoolView, ServerView, Use } from "../../views/hardware.ts";
import { Badge, type Tone } from "../parts/badge.tsx";
import { byName, Choice, Filters, matchesSearch, Search } from "../parts/filters.tsx";
import { FirstFew } from "../parts/lists.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { usePolled } from "../polling.ts";
import { hrefOf, hrefOfUnit, type Route } from "../route.ts";

const TONES: Readonly<Record<Use, Tone>> = { used: "plain", spare: "good", "out of service": "warn", unknown: "plain" };
const USES = Object.keys(TONES) as Use[];
const MOST_POOLS = 5;
const MOST_RACKS = 4;
const MOST_SERVERS = 48;
const MOST_GROUPS = 8;

export function HardwareScreen({ params }: Pick<Route, "params">) {
  const polled = usePolled<PoolView[]>("api/hardware");
  return (
    <>
      <h1>Hardware</h1>
      <Loaded polled={polled} what="the servers">
        {(pools) =>
          pools.length === 0 ? (
            <Empty>
              No target has servers. They are listed in <code>hardware.csv</code>.
            </Empty>
          ) : (
            <Pools pools={pools} params={params} />
          )
        }
      </Loaded>
    </>
  );
}

function serversOf({ racks }: PoolView): ServerView[] {
  return racks.flatMap(({ servers }) => servers);
}

function narrowed(pool: PoolView, { q, use }: Route["params"]): PoolView {
  const racks = pool.racks.map(({ name, servers }) => ({
    name,
    servers: servers.filter(
      (server) =>
        (!use || server.use === use) &&
        matchesSearch(q, server.name, server.user, name, pool.name, server.trouble?.message),
    ),
  }));
  return { ...pool, racks: racks.filter(({ servers }) => servers.length > 0) };
}

function Pools({ pools, params }: { pools: readonly PoolView[] } & Pick<Route, "params">) {
  const chosen = pools
    .filter(({ target }) => !params.target || target === params.target)
    .map((pool) => narrowed(pool, params))
    .filter(({ racks }) => racks.length > 0);
  const byTrouble = groupBy(chosen, (pool) => serversOf(pool).some(({ trouble }) => trouble));
  return (
    <>
      <Filters>
        <Search params={params} hint="Server, rack or cluster" />
        <Choice params={params} name="use" label="Use" options={USES} />
        <Choice
          params={params}
          name="target"
          label="Target"
          options={[...new Set(pools.map(({ target }) => target))].sort(byName)}
        />
      </Filters>
      <div role="status">
        <Tally servers={chosen.flatMap(serversOf)} />
      </div>
      {chosen.length === 0 && (
        <Empty>
          No server matches. <a href={hrefOf("hardware")}>Show them all</a>.
        </Empty>
      )}
      <FirstFew
        items={[...(byTrouble.get(true) ?? []), ...(byTrouble.get(false) ?? [])]}
        most={MOST_POOLS}
        noun="pools"
      >
        {(shown) => shown.map((pool) => <Pool key={pool.target + pool.name} pool={pool} />)}
      </FirstFew>
    </>
  );
}

function Tally({ servers }: { servers: readonly ServerView[] }) {
  const byUse = groupBy(servers, ({ use }) => use);
  return (
    <p class="tally">
      <span>{servers.length.toLocaleString("en")} in all:</span>
      {USES.filter((use) => byUse.has(use)).map((use) => (
        <span key={use}>
          {byUse.get(use)?.length.toLocaleString("en")} <Badge word={use} tone={TONES[use]} />
        </span>
      ))}
    </p>
  );
}

function Pool({ pool }: { pool: PoolView }) {
  const { target, name, racks, withoutSpare } = pool;
  const isFine = ({ servers }: PoolView["racks"][number]) => !servers.some(({ trouble }) => trouble);
  const troubleFirst = racks.toSorted((a, b) => Number(isFine(a)) - Number(isFine(b)));
  const more = withoutSpare.length - MOST_GROUPS;
  return (
    <section class="card">
      <h2>
        {name ? `Pool ${name}` : "In no pool"} <span class="quiet">on {target}</span>
      </h2>
      <Tally servers={serversOf(pool)} />
      {withoutSpare.length > 0 && (
        <p>
          <Badge word="no spare" tone="warn" /> for {withoutSpare.slice(0, MOST_GROUPS).join(", ")}
          {more > 0 && ` and ${more} more`}. A rolling upgrade needs one.
        </p>
      )}
      <FirstFew items={troubleFirst} most={MOST_RACKS} noun="racks">
        {(shown) => shown.map((rack) => <Rack key={rack.name} rack={rack} target={target} />)}
      </FirstFew>
    </section>
  );
}

function Rack({ rack: { name, servers }, target }: { rack: PoolView["racks"][number]; target: string }) {
  const troubleFirst = servers.toSorted((a, b) => Number(!a.trouble) - Number(!b.trouble));
  return (
    <>
      <h3>{name ? `Rack ${name}` : "No rack is recorded"}</h3>
      <FirstFew items={troubleFirst} most={MOST_SERVERS} noun="servers">
        {(shown) => (
          <ul class="chips servers">
            {shown.map(({ id, name, use, user, trouble }) => (
              <li key={id} class={trouble ? "warn" : TONES[use]}>
                <a href={hrefOfUnit({ target, id })}>{name}</a>
                <small>{use === "used" ? `used by ${user}` : <Badge word={use} tone={TONES[use]} />}</small>
                {trouble && (
                  <small>
                    {trouble.health !== "ready" && <Badge word={trouble.health} />} {trouble.message}
                  </small>
                )}
              </li>
            ))}
          </ul>
        )}
      </FirstFew>
    </>
  );
}
