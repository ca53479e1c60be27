// What a rendering needs from outside the repository. Only `vendor` downloads it.

export type Remote = RemoteChart | RemoteResource;

export interface RemoteChart {
  type: "chart";
  /** An HTTP repository, or an `oci://` registry path. */
  repository: string;
  name: string;
  /** As it is written. It may be a range, or empty. */
  version: string;
}

export interface RemoteResource {
  type: "resource";
  /** As a kustomization has it. */
  url: string;
}
