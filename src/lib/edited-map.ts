// Maps that share what they have in common. An edit, and a comparison with the map before it, cost what was edited.

/** An undefined value removes its key. */
export type Edits<Key, Value> = ReadonlyMap<Key, Value | undefined>;

export interface Layers<Key, Value> {
  base: ReadonlyMap<Key, Value>;
  edits: Edits<Key, Value>;
}

/** Each edit copies those before it, so they are merged into a new base once there are this many. */
const MOST_EDITS = 2000;

class EditedMap<Key, Value> implements ReadonlyMap<Key, Value> {
  readonly base: ReadonlyMap<Key, Value>;
  readonly edits: Edits<Key, Value>;
  readonly size: number;

  constructor({ base, edits }: Layers<Key, Value>) {
    this.base = base;
    this.edits = edits;
    this.size = base.size;
    for (const [key, value] of edits) this.size += Number(value !== undefined) - Number(base.has(key));
  }

  get(key: Key): Value | undefined {
    return this.edits.has(key) ? this.edits.get(key) : this.base.get(key);
  }

  has(key: Key): boolean {
    return this.get(key) !== undefined;
  }

  *entries(): MapIterator<[Key, Value]> {
    for (const [key, original] of this.base) {
      const value = this.edits.has(key) ? this.edits.get(key) : original;
      if (value !== undefined) yield [key, value];
    }
    for (const [key, value] of this.edits) {
      if (value !== undefined && !this.base.has(key)) yield [key, value];
    }
  }

  *keys(): MapIterator<Key> {
    for (const [key] of this.entries()) yield key;
  }

  *values(): MapIterator<Value> {
    for (const [, value] of this.entries()) yield value;
  }

  forEach(visit: (value: Value, key: Key, map: ReadonlyMap<Key, Value>) => void): void {
    for (const [key, value] of this.entries()) visit(value, key, this);
  }

  [Symbol.iterator](): MapIterator<[Key, Value]> {
    return this.entries();
  }
}

export function layersOf<Key, Value>(map: ReadonlyMap<Key, Value>): Layers<Key, Value> {
  return map instanceof EditedMap ? map : { base: map, edits: new Map() };
}

/** Neither map may be changed afterwards. Without edits, the result is the very same map. New keys come last. */
export function edited<Key, Value>(map: ReadonlyMap<Key, Value>, edits: Edits<Key, Value>): ReadonlyMap<Key, Value> {
  if (edits.size === 0) return map;
  const { base, edits: earlier } = layersOf(map);
  const result = new EditedMap({ base, edits: new Map([...earlier, ...edits]) });
  return result.edits.size > Math.min(MOST_EDITS, base.size) ? new Map(result) : result;
}

/** The keys that were added or removed, or whose value is another object. */
export function changedKeys<Key, Value>(before: ReadonlyMap<Key, Value>, after: ReadonlyMap<Key, Value>): Key[] {
  if (before === after) return [];
  const [old, now] = [layersOf(before), layersOf(after)];
  const [oldKeys, newKeys] = old.base === now.base ? [old.edits, now.edits] : [before, after];
  return [...new Set([...newKeys.keys(), ...oldKeys.keys()])].filter((key) => before.get(key) !== after.get(key));
}

export interface ListChange<Item> {
  /** The new list, with the earlier object for each item that is the same. */
  items: readonly Item[];
  /** An item that has changed or moved is in both. */
  removed: readonly Item[];
  added: readonly Item[];
}

export interface ListComparison<Item> {
  keyOf(item: Item): string;
  isSame(before: Item, after: Item): boolean;
  /** Whether the earlier list has an item with this key. */
  hadKey(key: string): boolean;
}

/** Walks two lists side by side. It looks a key up only where they differ, which is what makes it cheap. */
export function changeOfList<Item>(
  before: readonly Item[],
  after: readonly Item[],
  { keyOf, isSame, hadKey }: ListComparison<Item>,
): ListChange<Item> {
  const removed = new Map<string, Item>();
  const added: Item[] = [];
  let next = 0;

  function keptOrAdded(item: Item): Item {
    for (let old = before[next]; old !== undefined; old = before[next]) {
      if (old === item || isSame(old, item)) return before[next++] ?? item;
      if (!hadKey(keyOf(item)) || removed.has(keyOf(item))) break;
      removed.set(keyOf(old), old);
      next++;
    }
    added.push(item);
    return item;
  }

  const items = after.map(keptOrAdded);
  return { items, removed: [...removed.values(), ...before.slice(next)], added };
}
