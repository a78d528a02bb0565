// The files of this folder serve the evaluator, and are also pasted into generated machines, one declaration at a time.
// So they import only each other, keep to ES2022, and part their top-level declarations with an empty line.

// biome-ignore lint/suspicious/noExplicitAny: guards have JavaScript's meaning, whatever the types of their values
export type Loose = any;

/** Hides a value's type from TypeScript, which rejects a condition whose outcome it can tell. */
export function loose(value: unknown): Loose {
  return value;
}
