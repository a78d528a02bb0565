import { redactOutput } from "../command-output.ts";
import type { TestResult } from "./results.ts";

/** A test's result as it is kept beside the action's log, for a person to read. No verdict rests on it. */
export type ShownResult = Pick<TestResult, "file" | "name" | "status"> & { message?: string };

export function shownResults(tests: TestResult[]): string {
  const shown = tests.map(
    ({ file, name, status, failure }): ShownResult => ({
      file,
      name,
      status,
      message: failure && redactOutput(failure.message),
    }),
  );
  return JSON.stringify(shown);
}
