import type { Pointer } from "@rsa/schemas";

export function childOf(parent: Pointer, key: string | number): Pointer {
  return `${parent}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

export function keysOf(pointer: Pointer): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

export function follow(root: unknown, keys: string[]): unknown {
  return keys.reduce((value, key) => (isCollection(value) && Object.hasOwn(value, key) ? value[key] : undefined), root);
}

/** A map or a list. */
export function isCollection(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
