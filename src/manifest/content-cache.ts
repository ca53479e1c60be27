/** A pass looks at the newest commit, and at the one applied before. */
const VERSIONS_KEPT = 2;

/** Remembers, for each key, what was made of its latest versions. */
export function createContentCache<Value>(isLasting: (value: Value) => boolean = () => true) {
  const kept = new Map<string, { id: string; value: Value }[]>();
  return async (key: string, id: string, compute: () => Promise<Value>): Promise<Value> => {
    const versions = kept.get(key) ?? [];
    const version = versions.find((known) => known.id === id && isLasting(known.value)) ?? {
      id,
      value: await compute(),
    };
    if (versions[0] !== version)
      kept.set(key, [version, ...versions.filter((known) => known.id !== id)].slice(0, VERSIONS_KEPT));
    return version.value;
  };
}
