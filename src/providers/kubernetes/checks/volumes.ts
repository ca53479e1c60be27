// What the API server demands of a pod's volumes, and of claims, persistent volumes and storage classes.

import { type Json, listAt, objectAt } from "../../../lib/json.ts";
import { checkDnsSubdomain, checkLabelKey, longerThan } from "../../../lib/kube/names.ts";
import {
  all,
  atLeastOne,
  atMostOne,
  between,
  type Check,
  each,
  exactlyOne,
  fields,
  has,
  isSet,
  keys,
  oneOf,
  refuse,
  required,
  strictText,
  text,
  unique,
  unless,
  when,
} from "./check.ts";
import { FIELD_REFERENCE, RESOURCE_REFERENCE } from "./environment.ts";
import { NODE_SELECTOR } from "./scheduling.ts";
import {
  AMOUNT,
  DNS_NAME,
  FILE_IN_VOLUME,
  LABELS,
  NEEDS_NAME,
  POSITIVE_AMOUNT,
  SELECTOR,
  WITHOUT_BACKSTEPS,
} from "./values.ts";

const KEYS_AS_FILES = each(fields({ path: FILE_IN_VOLUME }, required("key path")));
const POD_FACTS_AS_FILES = each(
  fields(
    {
      path: FILE_IN_VOLUME,
      fieldRef: FIELD_REFERENCE.inVolume,
      resourceFieldRef: all(RESOURCE_REFERENCE, required("containerName", "in a volume")),
    },
    required("path"),
    exactlyOne("fieldRef resourceFieldRef"),
  ),
);

const PROJECTION = fields(
  {
    secret: fields({ items: KEYS_AS_FILES }, NEEDS_NAME),
    configMap: fields({ items: KEYS_AS_FILES }, NEEDS_NAME),
    downwardAPI: fields({ items: POD_FACTS_AS_FILES }),
    serviceAccountToken: fields({ expirationSeconds: between(600, 2 ** 32), path: FILE_IN_VOLUME }, required("path")),
  },
  atMostOne("secret configMap downwardAPI serviceAccountToken clusterTrustBundle"),
);

const distinctPaths: Check = (sources, path, report) => {
  const files = listAt(sources).flatMap((source) =>
    ["secret", "configMap", "downwardAPI"].flatMap((type) => listAt(source, type, "items")),
  );
  const paths = files.map((file) => objectAt(file).path).filter(isSet);
  if (new Set(paths).size < paths.length) report(path, "writes two files to one path");
};

const ACCESS_MODES = all(
  each(oneOf("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")),
  when(
    (modes) => listAt(modes).includes("ReadWriteOncePod") && new Set(listAt(modes)).size > 1,
    refuse("", "may not have ReadWriteOncePod beside another mode"),
  ),
);
const VOLUME_MODE = oneOf("Filesystem", "Block");
const DATA_SOURCE = fields({ apiGroup: DNS_NAME }, required("name kind"));

export const CLAIM_SPEC = fields(
  {
    accessModes: ACCESS_MODES,
    selector: SELECTOR,
    resources: fields({ requests: fields({ storage: POSITIVE_AMOUNT }) }),
    storageClassName: DNS_NAME,
    volumeAttributesClassName: DNS_NAME,
    volumeMode: VOLUME_MODE,
    dataSourceRef: DATA_SOURCE,
  },
  required("accessModes resources.requests.storage"),
);

const DRIVER = text((name) => longerThan(63, name) ?? checkDnsSubdomain(name.toLowerCase()));
const HOST_PATH = fields({ path: WITHOUT_BACKSTEPS }, required("path"));
const NFS = fields(
  { path: text((path) => (path.startsWith("/") ? undefined : "must be absolute")) },
  required("server path"),
);

/** Allows one source: one field that is not among `others`. */
function oneSource(others: readonly string[], { isRequired = false } = {}): Check {
  return (volume, path, report) => {
    const [first, second] = Object.keys(objectAt(volume)).filter((key) => !others.includes(key) && has(key)(volume));
    if (second) report([...path, second], `may not be set beside ${first}: a volume has one source`);
    if (!first && isRequired) report(path, "needs a source, such as csi, nfs or local");
  };
}

export const VOLUME = fields(
  {
    emptyDir: fields({ sizeLimit: AMOUNT }),
    hostPath: HOST_PATH,
    nfs: NFS,
    secret: fields({ items: KEYS_AS_FILES }, required("secretName")),
    configMap: fields({ items: KEYS_AS_FILES }, NEEDS_NAME),
    persistentVolumeClaim: required("claimName"),
    downwardAPI: fields({ items: POD_FACTS_AS_FILES }),
    projected: fields({ sources: all(each(PROJECTION), distinctPaths) }),
    csi: fields({ driver: DRIVER, nodePublishSecretRef: fields({ name: DNS_NAME }, NEEDS_NAME) }, required("driver")),
    ephemeral: fields(
      { volumeClaimTemplate: fields({ metadata: fields({ labels: LABELS }), spec: CLAIM_SPEC }) },
      required("volumeClaimTemplate"),
    ),
  },
  oneSource(["name"]),
);

const NOT_A_SOURCE = [
  "accessModes",
  "capacity",
  "claimRef",
  "mountOptions",
  "nodeAffinity",
  "persistentVolumeReclaimPolicy",
  "storageClassName",
  "volumeAttributesClassName",
  "volumeMode",
];

export function sourceOf(spec: Json | undefined): string[] {
  return Object.keys(objectAt(spec)).filter((key) => !NOT_A_SOURCE.includes(key));
}

export const PERSISTENT_VOLUME_SPEC = fields(
  {
    accessModes: ACCESS_MODES,
    capacity: all(
      each(POSITIVE_AMOUNT),
      keys((name) => (name === "storage" ? undefined : "is not storage")),
    ),
    storageClassName: DNS_NAME,
    volumeMode: VOLUME_MODE,
    hostPath: HOST_PATH,
    local: HOST_PATH,
    nfs: NFS,
    csi: fields({ driver: DRIVER }, required("driver volumeHandle")),
    nodeAffinity: fields({ required: NODE_SELECTOR }, required("required")),
  },
  required("accessModes capacity.storage"),
  when(has("local"), required("nodeAffinity", "for a local volume")),
  oneSource(NOT_A_SOURCE, { isRequired: true }),
);

export const STORAGE_CLASS = fields({
  provisioner: strictText((name) => checkLabelKey(name.toLowerCase())),
  reclaimPolicy: unless((policy) => policy === "", oneOf("Delete", "Retain")),
  volumeBindingMode: oneOf("Immediate", "WaitForFirstConsumer"),
  allowedTopologies: each(
    fields(
      {
        matchLabelExpressions: all(
          each(fields({ key: strictText(checkLabelKey), values: unique() }, required("values"))),
          unique("key"),
        ),
      },
      atLeastOne("matchLabelExpressions"),
    ),
  ),
});
