// Builds a source that is a kustomization, with the edits that Argo CD makes by `kustomize edit`.

import { type Json, type JsonObject, listAt, objectAt, type Path, stringAt } from "../../lib/json.ts";
import type { Left, Reading } from "../../manifest/follower.ts";
import type { RepositoryView } from "../../manifest/renderer.ts";
import type { Editor } from "../kustomize/edited-build.ts";
import { kustomizationIn } from "../kustomize/inputs.ts";
import { type Toolkit, wholeRepository } from "../kustomize/toolkit.ts";
import type { FolderSource } from "./directory.ts";

/** Captures the old name, the new name, the tag and the digest of `old=new:tag@digest`. */
const IMAGE = /^(?:([^=]+)=)?(.+?)(?::([^:/@]+))?(?:@(.+))?$/;

export async function buildKustomization(
  { source, entry, folder }: FolderSource,
  toolkit: Toolkit,
  repository: RepositoryView,
): Promise<Reading | Left> {
  const options = objectAt(source.value, "kustomize");
  const path = [...source.path, "kustomize"];
  if (!kustomizationIn(folder, repository.snapshot)) {
    return { because: `it has kustomize options, and ${folder} has no kustomization`, at: entry.locate(path, "key") };
  }
  if (JSON.stringify(options).includes("ARGOCD_")) {
    return { because: "it uses variables of Argo CD's build environment", at: entry.locate(path, "key") };
  }
  const isPresent = (component: Json) => repository.select(`${folder}/${component}`).length > 0;
  const components = listAt(options, "components").filter(
    (each) => options.ignoreMissingComponents !== true || isPresent(each),
  );
  return toolkit.build(
    {
      source: wholeRepository(repository),
      folder,
      entry,
      edit: (editor) => edit(editor, { ...options, components }, path),
      at: () => entry.locate([...source.path, "path"]),
    },
    repository,
  );
}

function edit(editor: Editor, options: JsonObject, at: Path): void {
  for (const field of ["namePrefix", "nameSuffix", "namespace"]) {
    const text = stringAt(options, field);
    if (text) editor.set([field], text, [...at, field]);
  }
  const setEach = (field: string, convert: (item: Json) => JsonObject) => {
    for (const [index, item] of listAt(options, field).entries())
      editor.setByName(field, convert(item), [...at, field, index]);
  };
  setEach("images", (image) => imageOf(String(image), listAt(editor.current(), "images")));
  setEach("replicas", (replica) => ({ ...objectAt(replica), count: Number(objectAt(replica).count) }));

  const pairs = objectAt(options, "commonLabels");
  if (Object.keys(pairs).length > 0) {
    const reach = {
      includeSelectors: options.labelWithoutSelector !== true,
      includeTemplates: options.labelIncludeTemplates === true,
    };
    editor.append("labels", { pairs, ...reach }, [...at, "commonLabels"]);
  }
  for (const [key, text] of Object.entries(objectAt(options, "commonAnnotations"))) {
    editor.set(["commonAnnotations", key], text, [...at, "commonAnnotations", key]);
  }
  for (const field of ["patches", "components"]) {
    for (const [index, item] of listAt(options, field).entries()) editor.append(field, item, [...at, field, index]);
  }
}

/** A star keeps what the kustomization has for that part. */
function imageOf(text: string, existing: readonly Json[]): JsonObject {
  const [, oldName, name = "", newTag, digest] = IMAGE.exec(text) ?? [];
  const before = objectAt(existing.find((each) => stringAt(each, "name") === (oldName ?? name)));
  const parts = Object.entries({ newName: oldName && name, newTag, digest }).flatMap(([key, part]) => {
    const value = part === "*" ? before[key] : part;
    return value ? [[key, value]] : [];
  });
  return { name: oldName ?? name, ...Object.fromEntries(parts) };
}
