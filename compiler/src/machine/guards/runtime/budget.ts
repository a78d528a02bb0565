import type { Loose } from "./loose.ts";

export const MAX_STEPS = 50_000_000;

export const MAX_LENGTH = 8 * 1024 * 1024;

/** Prices in steps. Memory is paid for in steps too, so one budget bounds both. */
export const PRICE = { scannedChar: 1 / 16, newChar: 1 / 2, newItem: 3, newObject: 16 };

/** What the running guard has left, whether it has made an array with holes, and what it has already worked out. */
export const meter = { running: false, steps: Number.POSITIVE_INFINITY, holes: false, cache: new Map<string, Loose>() };

/** Runs a guard on a fresh budget, or on that of the guard which is already running. */
export function metered(guard: () => Loose): Loose {
  if (meter.running) return guard();
  meter.running = true;
  meter.steps = MAX_STEPS;
  meter.holes = false;
  try {
    return guard();
  } finally {
    meter.running = false;
    meter.steps = Number.POSITIVE_INFINITY;
    if (meter.cache.size > 0) meter.cache.clear();
  }
}

export function spend(steps: number): void {
  if (steps > 0) meter.steps -= steps;
  if (meter.steps < 0) throw new RangeError("the guard needs more time or memory than a guard may use");
}

/** Pays for a text or a list before it is made. */
export function reserve(length: number, price: number): void {
  spend(length > MAX_LENGTH ? Number.POSITIVE_INFINITY : length * price);
}

/** Pays for a value that was just made. */
export function made(value: Loose): Loose {
  if (typeof value === "string") reserve(value.length, PRICE.newChar);
  else if (Array.isArray(value)) reserve(value.length, PRICE.newItem);
  return value;
}

/** Pays for turning a value into text. A part that occurs twice is paid for twice. */
export function payForText(value: Loose, indent = 0, depth = 0): void {
  spend(PRICE.newItem + indent * depth);
  if (typeof value === "string") spend(value.length * PRICE.newChar);
  else if (typeof value === "number" && !Number.isSafeInteger(value)) spend(PRICE.newObject);
  else if (Array.isArray(value)) for (const item of value) payForText(item, indent, depth + 1);
  else if (value instanceof RegExp) spend(value.source.length);
  else if (typeof value === "object" && value !== null) {
    for (const key of Object.keys(value)) {
      spend(PRICE.newObject + key.length * PRICE.newChar);
      payForText(value[key], indent, depth + 1);
    }
  }
}

/** Pays for a value that JavaScript is about to convert to a number or a text. */
export function operand(value: Loose): Loose {
  if (typeof value === "string") spend(value.length * PRICE.scannedChar);
  else if (Array.isArray(value) || value instanceof RegExp) payForText(value);
  return value;
}

/** Pays for a value whose items are about to be copied. */
export function items(value: Loose): Loose {
  if (typeof value === "string" || Array.isArray(value)) reserve(value.length, PRICE.newItem);
  return value;
}

/** Pays for a value whose fields are about to be copied. */
export function fields(value: Loose): Loose {
  const isList = typeof value === "string" || Array.isArray(value);
  spend((isList ? value.length : Object.keys(value ?? {}).length) * PRICE.newObject * 2);
  return value;
}
