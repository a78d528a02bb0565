// biome-ignore lint/suspicious/noExplicitAny: guards have JavaScript's meaning, whatever a payload holds
export type Loose = /* eslint-disable-line @typescript-eslint/no-explicit-any */ any;

/** Hides a value's type from TypeScript, which rejects a condition whose outcome it can tell. */
export function loose(value: unknown): Loose {
  return value;
}
