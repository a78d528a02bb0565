import { DELAY_UNITS } from "@rsa/compiler/machine";
import type { Durations } from "./types.ts";

/** Returns a time in its largest unit, such as `1.5h`. */
export function duration(ms: number): string {
  const [unit, size] = Object.entries(DELAY_UNITS).find(([, size]) => ms >= size) ?? ["ms", 1];
  return `${Number((ms / size).toFixed(1))}${unit}`;
}

/** Returns the median and the maximum, or nothing if there were no times. */
export const spread = (times?: Durations): string =>
  times ? `${duration(times.median_ms)} / ${duration(times.max_ms)}` : "";
