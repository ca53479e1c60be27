// The functions and built-in variables that the patches of a ClusterClass may use.

const SPRIG = `
  abbrev abbrevboth add add1 add1f addf adler32sum ago all any append atoi b32dec b32enc b64dec b64enc base bcrypt
  biggest buildCustomCert camelcase cat ceil chunk clean coalesce compact concat contains decryptAES deepCopy
  deepEqual default derivePassword dict dig dir div divf duration durationRound empty encryptAES ext fail first
  float64 floor fromJson genCA genCAWithKey genPrivateKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert
  genSignedCertWithKey get has hasKey hasPrefix hasSuffix hello htpasswd indent initial initials int int64 isAbs
  join kebabcase keys kindIs kindOf last list lower max maxf merge mergeOverwrite min minf mod mul mulf
  must_date_modify mustAppend mustChunk mustCompact mustDateModify mustDeepCopy mustFirst mustFromJson mustHas
  mustInitial mustLast mustMerge mustMergeOverwrite mustPrepend mustPush mustRegexFind mustRegexFindAll
  mustRegexMatch mustRegexReplaceAll mustRegexReplaceAllLiteral mustRegexSplit mustRest mustReverse mustSlice
  mustToDate mustToJson mustToPrettyJson mustToRawJson mustUniq mustWithout nindent nospace omit osBase osClean
  osDir osExt osIsAbs pick pluck plural prepend push quote randInt regexFind regexFindAll regexMatch regexQuoteMeta
  regexReplaceAll regexReplaceAllLiteral regexSplit repeat replace rest reverse round semver semverCompare seq set
  sha1sum sha256sum sha512sum shuffle slice snakecase sortAlpha split splitList splitn squote sub subf substr
  swapcase ternary title toDate toDecimal toJson toPrettyJson toRawJson toString toStrings trim trimall trimAll
  trimPrefix trimSuffix trunc tuple typeIs typeIsLike typeOf uniq unixEpoch unset until untilStep untitle upper
  urlJoin urlParse values without wrap wrapWith`;

/** Sprig's functions, without those that read the clock, the environment or the network, or give random text. */
export const PATCH_FUNCTIONS: ReadonlySet<string> = new Set(SPRIG.trim().split(/\s+/));

const METADATA = ["metadata.labels", "metadata.annotations"];
const OF_WORKERS = [
  ...["class", "name", "replicas", "topologyName", "version"],
  ...["bootstrap.configRef.name", "infrastructureRef.name"],
  ...METADATA,
];
const FIELDS_BY_PART = {
  cluster: [
    ...["name", "namespace", "uid", "topology", "network"],
    ...["classRef.name", "classRef.namespace", "class", "classNamespace", "version"].map((name) => `topology.${name}`),
    ...["serviceDomain", "services", "pods"].map((name) => `network.${name}`),
    ...METADATA,
  ],
  controlPlane: ["name", "replicas", "version", "machineTemplate.infrastructureRef.name", ...METADATA],
  machineDeployment: OF_WORKERS,
  machinePool: OF_WORKERS,
};

/** `valueFrom.variable` must be one of these letter for letter. */
export const BUILT_IN_VARIABLES: readonly string[] = Object.entries(FIELDS_BY_PART).flatMap(([part, fields]) => [
  `builtin.${part}`,
  ...fields.map((field) => `builtin.${part}.${field}`),
]);

/** A Go template may also read a map on the way to a built-in variable, or one of its labels or annotations. */
export function isBuiltInField(field: string): boolean {
  const variable = field.replace(/(\.metadata\.(?:labels|annotations))\..*/, "$1");
  return BUILT_IN_VARIABLES.some((name) => name === variable || name.startsWith(`${variable}.`));
}
