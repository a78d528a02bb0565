/** In milliseconds, the longest first. */
export const DELAY_UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

export const MEND_DELAY = "Write a whole number and one of `ms`, `s`, `m`, `h` and `d`, such as `90m`.";

/** Undefined if the text is no delay. */
export function millisecondsIn(delay: string): number | undefined {
  const [, count, unit] = /^(\d+) ?(ms|s|m|h|d)$/.exec(delay) ?? [];
  return count === undefined ? undefined : Number(count) * DELAY_UNITS[unit as keyof typeof DELAY_UNITS];
}

export function delayOf(ms: number): string {
  const [unit, size] = Object.entries(DELAY_UNITS).find(([, size]) => ms % size === 0) ?? ["ms", 1];
  return `${ms / size}${unit}`;
}
