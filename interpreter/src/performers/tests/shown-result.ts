// The page of `rsa view` shares this type, so this file imports nothing of Node.

/** A test's result as it is kept beside the action's log, for a person to read. No verdict rests on it. */
export interface ShownResult {
  file: string;
  name: string;
  status: "passed" | "failed" | "skipped";
  message?: string;
}
