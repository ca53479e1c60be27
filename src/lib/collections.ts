// Small helpers that group, cache and sort values.

/** Groups items by key. Groups, and the items within each, keep the order in which they were seen. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Yields each item whose key was seen before, with the first item of that key. Items without a key are skipped. */
export function* repeats<Item>(
  items: Iterable<Item>,
  keyOf: (item: Item) => string | undefined,
): Iterable<[repeat: Item, first: Item]> {
  const seen = new Map<string, Item>();
  for (const item of items) {
    const key = keyOf(item);
    if (key === undefined) continue;
    const first = seen.get(key);
    if (first === undefined) seen.set(key, item);
    else yield [item, first];
  }
}

/** What Map and WeakMap have in common. */
interface Store<Key, Value> {
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** Returns the value that is stored under a key. If there is none yet, it computes the value and stores it. */
export function remember<Key, Value>(store: Store<Key, Value>, key: Key, compute: () => Value): Value {
  const known = store.get(key);
  if (known !== undefined || store.has(key)) return known as Value;
  const value = compute();
  store.set(key, value);
  return value;
}

/**
 * Wraps a function so that it runs once for each argument. The default store is a WeakMap, which keeps a result only
 * as long as its argument lives. Pass a Map if the arguments are strings or numbers.
 */
export function memoized<Key, Value>(
  compute: (key: Key) => Value,
  store: Store<Key, Value> = new WeakMap() as Store<Key, Value>,
): (key: Key) => Value {
  return (key) => store.get(key) ?? remember(store, key, () => compute(key));
}

/** Like `memoized`, for a list: it runs once for all lists that have the very same items in the same order. */
export function memoizedByItems<Item extends object, Value>(
  compute: (items: readonly Item[]) => Value,
): (items: readonly Item[]) => Value {
  interface Node {
    next?: WeakMap<Item, Node>;
    result?: { value: Value };
  }
  const root: Node = {};
  return (items) => {
    let node = root;
    for (const item of items) {
      node.next ??= new WeakMap();
      node = remember(node.next, item, (): Node => ({}));
    }
    node.result ??= { value: compute(items) };
    return node.result.value;
  };
}

/** Like `flatMap`, which is several times slower on long lists. */
export function collect<Item, Result>(items: Iterable<Item>, resultsOf: (item: Item) => readonly Result[]): Result[] {
  const all: Result[] = [];
  for (const item of items) {
    for (const result of resultsOf(item)) all.push(result);
  }
  return all;
}

export const NONE: readonly never[] = [];

/** For a list that is kept for each object of a fleet: a copy without spare room, or the one shared empty list. */
export function compact<Item>(items: readonly Item[]): readonly Item[] {
  return items.length === 0 ? NONE : items.slice();
}

/** Returns a function that computes the value on its first call, and returns the same value afterwards. */
export function lazy<Value>(compute: () => Value): () => Value {
  let result: { value: Value } | undefined;
  return () => {
    result ??= { value: compute() };
    return result.value;
  };
}

/** Unlike an arrow function, the result keeps nothing but the value alive. */
export function always<Value>(value: Value): () => Value {
  return () => value;
}

/** Compares by UTF-16 code unit, so that sorted output is the same in every locale. */
export function compareText(a: string, b: string): number {
  if (a < b) return -1;
  if (a > b) return 1;
  return 0;
}
