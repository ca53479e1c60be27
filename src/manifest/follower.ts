// The contract of a follower: it reads another tool's entry points as that tool does. `renderers/index.ts` lists them.

import { type JsonObject, stringAt } from "../lib/json.ts";
import { formatId, type KubeObject, kindOf } from "../lib/kube/object.ts";
import type { Document, FileContents } from "../model/document.ts";
import type { Placement, Policy } from "../model/entry-point.ts";
import type { Location, RuleInfo } from "../model/finding.ts";
import type { Fleet } from "../model/fleet.ts";
import type { RepositoryView } from "./renderer.ts";

export interface Follower {
  /** As people call it, such as "Flux". */
  tool: string;
  /** The `Kind.group` of each kind of entry point. */
  kinds: readonly string[];
  /** The rules that its findings use, beside those of manifest/follow-rules.ts. */
  rules: readonly RuleInfo[];
  /** One installation of the tool may have several roots. Otherwise each root is a cluster. */
  hasSeveralRoots: boolean;
  /** The paths from which following may start. It runs no program. */
  findRoots(repository: RepositoryView): Promise<Root[]>;
  /** Reads a path that a target's `follow` names. Undefined if none of this tool's entry points is there. */
  start(path: string, repository: RepositoryView, at: () => Location): Promise<Start | undefined>;
  follow(entry: Document, context: FollowContext): Promise<Followed | Left>;
}

export interface Root {
  path: string;
  /** The files with entry points that it reads. */
  files: readonly string[];
  /** The tool's own set-up is there, so it is surely a cluster's root. */
  isBootstrapped: boolean;
  /** Its path is inside one that another entry point names, so it is probably reached from there. */
  isLikelyReached: boolean;
  /** As they are written, its entry points name a path that exists here, or they cannot be read. */
  mayLeadHere: boolean;
}

/** The `file` of each document is the file that people edit. */
export interface Reading extends FileContents {
  /** Every file of the repository that was read for it. */
  inputs: readonly string[];
}

export interface Start extends Reading {
  /** The entry point that applies this very path. It is among the documents. */
  self?: Document | undefined;
  /** Documents that entry points may refer to, and that the target does not hold. */
  beside?: readonly Document[];
}

export interface Followed extends Reading {
  policy: Policy;
  /** The folders of the repository, or the charts, that it reads. */
  sources: readonly string[];
  /** Names the cluster that its objects go to, if that is not the one that it is on. */
  cluster?: string | undefined;
  placementOf?(document: Document): Placement;
}

/** An entry point that is applied as a plain object, for its own controller. */
export interface Left extends Pick<FileContents, "remotes"> {
  /** Completes "It is left to Flux, because". */
  because: string;
  /** Set if it reads this repository, so that a warning should point at what cannot be followed. */
  at?: Location;
  fix?: string;
}

/** What is known about the cluster that an entry point is on. */
export interface FollowContext {
  /** Its `excluded` has only what the settings exclude. */
  repository: RepositoryView;
  fleet: Pick<Fleet, "repository" | "branch" | "rules">;
  /** The `self` of the path that following started from. */
  root: Document | undefined;
  namespaceOf(document: Document): string;
  /** The object with this id that git has for the cluster. */
  find(id: string): Document | undefined;
  ofKind(kind: string): readonly Document[];
  /** For an object that git does not have. Undefined if the cluster has not been asked. */
  findLive(id: string): KubeObject | "absent" | undefined;
  /** Names for the sources that have turned out to be this repository. A follower may add to them. */
  ownSources: Set<string>;
}

/** For a document of a namespaced kind. */
export function idOfDocument({ value }: Pick<Document, "value">, namespace: string): string {
  return formatId({ kind: kindOf(value), namespace, name: nameOf(value) });
}

/** The namespace that a document names, or else that of its entry point, or else `fallback`. */
export function namespaceOr({ value, origin }: Document, fallback: string): string {
  return stringAt(value, "metadata", "namespace") || origin?.namespace || fallback;
}

export function nameOf(value: JsonObject): string {
  return stringAt(value, "metadata", "name") ?? "";
}

/** Puts several readings together. */
export function joinReadings(readings: readonly Partial<Reading>[]): Reading {
  return {
    documents: readings.flatMap(({ documents = [] }) => documents),
    findings: readings.flatMap(({ findings = [] }) => findings),
    inputs: readings.flatMap(({ inputs = [] }) => inputs),
    remotes: readings.flatMap(({ remotes = [] }) => remotes),
    partial: readings.some(({ partial }) => partial),
    isProvisional: readings.some(({ isProvisional }) => isProvisional),
  };
}
