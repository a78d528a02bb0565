import { DELAY_UNITS } from "@rsa/compiler/machine";

/** In its largest unit, such as `1.5h`. */
export function duration(ms: number): string {
  const [unit, size] = Object.entries(DELAY_UNITS).find(([, size]) => ms >= size) ?? ["ms", 1];
  return `${Number((ms / size).toFixed(1))}${unit}`;
}
