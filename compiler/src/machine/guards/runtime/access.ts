import type { Loose } from "./loose.ts";

/** `object[key]`, for data only: a prototype or a function reads as missing. */
export function field(object: Loose, key: Loose): Loose {
  const name = typeof key === "number" ? key : String(key);
  const value = object[name];
  return typeof value === "function" || (name === "__proto__" && !Object.hasOwn(object, name)) ? undefined : value;
}

/** `key in object`, for data only. */
export function has(key: Loose, object: Loose): Loose {
  return key in object && (Object.hasOwn(object, key) || field(object, key) !== undefined);
}
