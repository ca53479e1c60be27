// Works out the edits that raise the version of some clusters, wherever it is written.

import { groupBy } from "../lib/collections.ts";
import { childrenOf, isObject, type Json, type Path } from "../lib/json.ts";
import { quote } from "../lib/text.ts";
import type { Manifest } from "../model/document.ts";
import { ROTATED_ANNOTATION } from "../model/marks.ts";
import { bareName } from "../model/short-names.ts";
import { replaceText, type TextEdit, type ValueSource } from "../model/text-edit.ts";
import type { Traits } from "../model/traits.ts";
import { type ClusterInGit, type Field, imagesOf } from "./cluster-fields.ts";
import { CannotEdit } from "./edited-files.ts";
import type { Raise, Verdict } from "./upgrade-verdict.ts";
import { type WrittenVersion, withVersion } from "./version-text.ts";

/** `notes` say what is left for a person to look at. It throws CannotEdit. */
export function upgradeEdits(
  verdicts: readonly Verdict[],
  wanted: WrittenVersion,
  traits: Traits,
): { edits: TextEdit[]; notes: string[] } {
  const raises = verdicts.filter((verdict) => "from" in verdict);
  // A canary that has the version already does not keep the set's own variable from being raised.
  const bySet = groupBy(
    verdicts.filter((verdict) => "from" in verdict || verdict.isDone),
    ({ cluster }) => setOf(cluster.manifests[0]),
  );
  const edits = raises.flatMap((raise) => {
    const [root] = raise.cluster.manifests;
    const isWholeSet = bySet.get(setOf(root))?.length === root?.document.row?.size;
    return newTexts(raise, wanted, traits, isWholeSet).flatMap(([source, text]) =>
      editOf(source, text, isWholeSet, raise.cluster),
    );
  });
  return { edits, notes: [...new Set(raises.flatMap((raise) => notesOn(raise, wanted, traits)))] };
}

type NewText = [source: ValueSource, text: string];

function newTexts(
  { cluster, from, to, fields }: Raise,
  wanted: WrittenVersion,
  traits: Traits,
  isWholeSet: boolean,
): NewText[] {
  const rewritten = ({ manifest, path, text }: Field, version: WrittenVersion) =>
    sourcesOf(manifest, path, text).map((source): NewText => [source, withVersion(source.text, from, version)]);
  const images = imagesOf(cluster, traits).filter(({ text }) => withVersion(text, from, wanted) !== text);
  // A template that several rows share has the first row's document. Editing it would change that row's cells.
  const isOwn = ({ manifest: { document } }: Field) =>
    isWholeSet || !document.row || document.row === cluster.manifests[0]?.document.row;
  // A set renames its own templates.
  const toRename = [...new Set(images.map(({ manifest }) => manifest))].filter(
    ({ kind, object }) => traits.of(kind).isImmutableTemplate && !object.metadata.annotations?.[ROTATED_ANNOTATION],
  );
  return [
    ...fields.flatMap((field) => rewritten(field, to)),
    ...images.filter(isOwn).flatMap((field) => rewritten(field, wanted)),
    ...toRename
      .flatMap((template) => namesOf(template, cluster))
      .map((source): NewText => [source, nextName(source.text, from, wanted)]),
  ];
}

function notesOn({ cluster, from, to, pinned }: Raise, wanted: WrittenVersion, traits: Traits): string[] {
  const notes = pinned.map((field) => `${placeOf(field)} stays at ${field.text}, because it trails its cluster.`);
  const images = imagesOf(cluster, traits);
  const [first] = images;
  if (!first || images.some(({ text }) => withVersion(text, from, wanted) !== text)) return notes;
  return [
    ...notes,
    `${placeOf(first)} names an image without ${from.text} in it, so that stays. Check that it fits ${to.text}.`,
  ];
}

function setOf(manifest: Manifest | undefined): string {
  return `${manifest?.file} ${manifest?.document.row?.group}`;
}

function placeOf({ manifest, path }: Field): string {
  const { file, line } = manifest.document.locate(path);
  return `${file}:${line}`;
}

function sourcesOf({ document }: Manifest, path: Path, text: string): readonly ValueSource[] {
  return document.sourcesOf?.(path) ?? [{ text, at: document.locate(path) }];
}

function editOf(source: ValueSource, text: string, isWholeSet: boolean, { id }: ClusterInGit): TextEdit[] {
  if (text === source.text) return [];
  if (!source.isShared || isWholeSet) return [replaceText(source, text)];
  if (source.override) return [source.override(text)];
  const { file, line } = source.at;
  throw new CannotEdit(
    `${file}:${line} has ${quote(source.text)} for every row, so ${bareName(id)} cannot be upgraded alone. Make it a variable, or upgrade all of the set.`,
  );
}

/** Where the template's name ends: in its own manifest, and in each reference to it. */
function namesOf(template: Manifest, { manifests }: ClusterInGit): ValueSource[] {
  const { kind, metadata } = template.object;
  function referencesIn(value: Json, path: Path): Path[] {
    if (isObject(value) && value.kind === kind && value.name === metadata.name) return [[...path, "name"]];
    return childrenOf(value).flatMap(([key, child]) => referencesIn(child, [...path, key]));
  }
  const endOf = (manifest: Manifest, path: Path) => sourcesOf(manifest, path, metadata.name).slice(-1);
  return [
    ...endOf(template, ["metadata", "name"]),
    ...manifests.flatMap((each) => referencesIn(each.object, []).flatMap((path) => endOf(each, path))),
  ];
}

function nextName(name: string, from: WrittenVersion, to: WrittenVersion): string {
  const renamed = withVersion(name, from, to);
  return renamed === name ? `${name}-v${[to.major, to.minor, to.patch].filter(Boolean).join("-")}` : renamed;
}
