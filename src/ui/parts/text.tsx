// Small pieces of running text: times, links, and advice with commands in it.

import { useEffect, useState } from "preact/hooks";
import { ageOf, readableTime } from "../../report/times.ts";
import type { CommitLink, SourceLink, UnitLink } from "../../views/links.ts";
import { hrefOfUnit } from "../route.ts";

const AGE_TICK_MS = 10_000;
const SHORT_REVISION = 7;

/** Shows how long ago a time was, or with `isAbsolute` the time itself. A time that is still to come needs that. */
export function Time({ at, isAbsolute = false }: { at: string; isAbsolute?: boolean }) {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), AGE_TICK_MS);
    return () => clearInterval(timer);
  }, []);
  const age = isAbsolute ? "" : ageOf(at, new Date());
  return (
    <time dateTime={at} title={readableTime(at)}>
      {age ? `${age} ago` : readableTime(at)}
    </time>
  );
}

export function Unit({ unit }: { unit: UnitLink }) {
  return <a href={hrefOfUnit(unit)}>{unit.label}</a>;
}

export function Revision({ commit: { revision, url } }: { commit: CommitLink }) {
  const short = <code>{revision.slice(0, SHORT_REVISION)}</code>;
  return url ? <a href={url}>{short}</a> : short;
}

export function Commit({ commit }: { commit: CommitLink }) {
  return (
    <span>
      <Revision commit={commit} /> <bdi>{commit.subject}</bdi>
      {commit.author && (
        <span class="quiet">
          {" "}
          by <bdi>{commit.author}</bdi>
        </span>
      )}
    </span>
  );
}

export function Source({ source: { file, line, url } }: { source: SourceLink }) {
  const place = <code>{`${file}:${line}`}</code>;
  return url ? <a href={url}>{place}</a> : place;
}

/** A long path in the text wraps after one of its slashes, and not in the middle of a word. */
export function WrapAtSlashes({ text }: { text: string }) {
  return <>{text.split(/(?<=\w\/)/).flatMap((part, index) => (index === 0 ? [part] : [<wbr key={index} />, part]))}</>;
}

/** What is in backticks is shown as code. */
function Advice({ text }: { text: string }) {
  return <>{text.split("`").map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}</>;
}

export function NextStep({ text }: { text: string }) {
  if (!text) return null;
  return (
    <p>
      <strong>Next step:</strong> <Advice text={text} />
    </p>
  );
}
