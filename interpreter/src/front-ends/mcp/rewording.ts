export type Reword = (message: string) => string;

/** The fields that hold our own words. A skill's prompt and a run's context stay as they are. */
const MESSAGES = ["notices", "refusalReason", "fallbackReason", "instructions", "error"];

/** A reply whose messages have gone through `reword`. */
export function reworded(value: unknown, reword: Reword, key = ""): unknown {
  if (typeof value === "string") return MESSAGES.includes(key) ? reword(value) : value;
  if (Array.isArray(value)) return value.map((item) => reworded(item, reword, key));
  if (typeof value !== "object" || value === null || "causation_id" in value) return value;
  if (key === "context" && !("run_id" in value && "contracts" in value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, reworded(item, reword, name)]));
}
