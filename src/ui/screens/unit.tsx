// One cluster, server or other unit in full.

import type { ComponentChildren } from "preact";
import { TELLING_STATES } from "../../model/status.ts";
import type { UnitView } from "../../views/unit.ts";
import { Approval, Hold } from "../parts/approval.tsx";
import { Badge, Sign, toneOf } from "../parts/badge.tsx";
import { DriftDiff } from "../parts/drift.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Commit, NextStep, Revision, Source, Time, Unit } from "../parts/text.tsx";
import { Timeline } from "../parts/timeline.tsx";
import { usePolled } from "../polling.ts";
import { hrefOf, queryOf, type Route } from "../route.ts";
import { Addons, Conditions, Machines } from "./cluster-parts.tsx";

export function UnitScreen({ params: { target = "", id = "" } }: Pick<Route, "params">) {
  const polled = usePolled<UnitView>(`api/unit?${queryOf({ target, id })}`);
  const { data } = polled;
  return (
    <>
      <h1>
        <span class="title">{data?.title ?? id.split("/").at(-1)}</span> {data && <Badge word={data.health} />}
      </h1>
      <Loaded polled={polled} what="it">
        {(unit) => <Details unit={unit} />}
      </Loaded>
      <h2>Timeline</h2>
      <Timeline query={{ target, id }} />
    </>
  );
}

function Details({ unit }: { unit: UnitView }) {
  return (
    <>
      <Troubles unit={unit} />
      <Facts unit={unit} />
      {unit.category === "cluster" && (
        <>
          <Machines groups={unit.groups} />
          <Conditions unit={unit} />
          <Addons addons={unit.addons} />
        </>
      )}
      <h2>Drift</h2>
      {unit.drift.length === 0 && <Empty>No recent change by hand is reported.</Empty>}
      {unit.drift.map((drift) => (
        <section key={[drift.object, drift.at, drift.outcome].join()} class="card">
          <h3>
            {drift.object}{" "}
            <span class="quiet">
              <Time at={drift.at} />
            </span>
          </h3>
          <DriftDiff drift={drift} />
        </section>
      ))}
    </>
  );
}

function Card({ word, title, children }: { word: string; title: string; children: ComponentChildren }) {
  return (
    <section class={`card ${toneOf(word)}`}>
      <h2>
        <Sign tone={toneOf(word)} /> <span class="title">{title}</span>
      </h2>
      {children}
    </section>
  );
}

function Troubles({ unit }: { unit: UnitView }) {
  const { target, health, cause, nextStep, suspended, decisions, obstacles, title } = unit;
  return (
    <>
      {TELLING_STATES.includes(target.state) && (
        <Card word={target.state} title={`Its target ${target.name} is ${target.state}`}>
          <p>{target.summary}</p>
        </Card>
      )}
      {(cause || nextStep) && (
        <Card word={health} title={health === "ready" ? "Note" : "Cause"}>
          <p>{cause}</p>
          <NextStep text={nextStep} />
        </Card>
      )}
      {suspended && (
        <Card word="suspended" title="Suspended">
          <p>{suspended}</p>
        </Card>
      )}
      {decisions.map((decision) => (
        <Card key={decision.approval ?? decision.reason} word="held" title="Held">
          <Hold decision={decision} />
        </Card>
      ))}
      {obstacles.map(({ label, reason, until, expedite }) => (
        <Card key={reason} word={label} title={label}>
          <p>{reason}</p>
          {until && (
            <p>
              Until <Time at={until} isAbsolute />.
            </p>
          )}
          {expedite && (
            <details>
              <summary>Skip the wait</summary>
              <p>
                Add this line under <code>spec.approvals</code> in <code>fleetwright.yaml</code>. The change then goes
                at once, whatever the stage, the window and the rollout say.
              </p>
              <Approval line={expedite} subject={title} />
            </details>
          )}
        </Card>
      ))}
    </>
  );
}

function Fact({ name, children }: { name: string; children: ComponentChildren }) {
  return (
    <div>
      <dt class="title">{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

function Facts({ unit }: { unit: UnitView }) {
  const { id, target, health, since, facts, usedBy, turn, change, appliedFrom, source } = unit;
  return (
    <dl class="facts">
      {facts.map(({ name, value }) => (
        <Fact key={name} name={name}>
          {value}
        </Fact>
      ))}
      <Fact name="target">{target.name}</Fact>
      {since && (
        <Fact name={`${health} since`}>
          <Time at={since} isAbsolute />
        </Fact>
      )}
      {usedBy && (
        <Fact name="used by">
          <Unit unit={usedBy} />, for the machine {usedBy.machine}
        </Fact>
      )}
      {turn && (
        <Fact name="latest rollout">
          <Badge word={turn.state} />{" "}
          <a href={hrefOf("rollouts")}>
            wave {turn.wave}
            {turn.canary && " (canary)"}
          </a>
        </Fact>
      )}
      {change && (
        <Fact name="last change">
          <Commit commit={change} />
        </Fact>
      )}
      {appliedFrom && (
        <Fact name="last applied from">
          <Revision commit={appliedFrom} />
        </Fact>
      )}
      {source && (
        <Fact name="defined in">
          <Source source={source} />
        </Fact>
      )}
      <Fact name="full name">
        <code>{id}</code>
      </Fact>
    </dl>
  );
}
