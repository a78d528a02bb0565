// Small helpers that every workspace uses, also in a browser.

/** Returns what `work` returns, or undefined if it throws. */
export function orNothing<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Returns the value under a key, which `make` gives the first time. */
export function getOrMake<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  make: () => NoInfer<Value>,
): Value {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

/** Returns a function that works its result out once for each object. */
export function memoized<Key extends object, Value>(work: (key: Key) => Value): (key: Key) => Value {
  const results = new WeakMap<Key, Value>();
  return (key) => results.get(key) ?? getOrMake(results, key, () => work(key));
}
