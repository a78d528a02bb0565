import { chartOf, commandLine, describeExit } from "@rsa/compiler/machine";
import type { Model, Notice } from "@rsa/schemas";
import type { RunEvent } from "./events.ts";

/** A state's command that did not end as the skill expects. */
export interface FailedCommand {
  state: string;
  /** What ran and how it ended, in a sentence. */
  reason: string;
  /** The part of its output that shows the failure. */
  output?: string;
  /** The path of its whole output, from the workspace. */
  log?: string;
}

/** The last command of a request that failed, and did not then succeed. */
export function failedCommandIn(model: Model, events: RunEvent[]): FailedCommand | undefined {
  const ends = events.filter((event) => event.type === "RUNTIME_ACTION_COMPLETED").map(({ payload }) => payload);
  const failed = ends.findLast(
    ({ state, result }, index) =>
      (result.kind === "command" || result.kind === "tests" || result.kind === "read") &&
      result.outcome === "failure" &&
      !result.needs_person &&
      ends.findLastIndex((end) => end.state === state) === index,
  );
  const task = failed && chartOf(model).state(failed.state).action?.task;
  if (!failed || !task) return undefined;
  const { command, exit_code, error, log } = failed.result as { command?: string[] } & Record<string, string>;
  const expected =
    task.kind !== "command" || task.expectExit === "zero" ? "" : `, and the skill expects ${describeExit(task)}`;
  const ending = error ?? `\`${commandLine(command ?? [])}\` exited with code ${exit_code}${expected}.`;
  return { state: failed.state, reason: `${failed.state} failed: ${ending}`, output: failed.excerpt || undefined, log };
}

export function failedCommandText({ reason, output, log }: FailedCommand): string {
  return [reason, output, log && `The whole log: ${log}`].filter(Boolean).join("\n");
}

/** Tells what the last `tests` action of a request found, if that is no failure for the agent to mend. */
export function testsNotices(events: RunEvent[]): Notice[] {
  const ends = events.filter((event) => event.type === "RUNTIME_ACTION_COMPLETED").map(({ payload }) => payload);
  const last = ends.findLast(({ result }) => result.kind === "tests");
  if (!last || (last.result.outcome === "failure" && !last.result.needs_person)) return [];
  const message = [(last.result.notes as string[]).join(" "), last.excerpt].filter(Boolean).join("\n");
  return message ? [{ code: "tests", message }] : [];
}

/** Tells of a failed command in a request that gives a view, and no reply. */
export function failureNotices(model: Model, events: RunEvent[]): Notice[] {
  const failed = failedCommandIn(model, events);
  return failed ? [{ code: "command-failed", message: failedCommandText(failed) }] : testsNotices(events);
}
