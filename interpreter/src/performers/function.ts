import { redactText } from "@rsa/adapters/redact";
import { type ActionResult, detailsOfError, heldToReturns, timeoutError } from "@rsa/compiler/machine";
import type { Json } from "@rsa/schemas";
import { type ActionTask, messageOf } from "@rsa/schemas";
import { checkPayload } from "../workspace/payload.ts";
import type { ActionPorts, Attempt } from "./command.ts";

type FunctionTask = Extract<ActionTask, { kind: "function" }>;

const ERROR_CHARACTERS = 2_000;

/** What the function has done is done, so a value that cannot be stored does not make it a failure. */
function detailsOf(value: unknown): Attempt["details"] {
  try {
    return checkPayload({ value });
  } catch (error) {
    return { value_error: messageOf(error).replace("The payload", "The value") };
  }
}

/** Returns the result of a call that returned this value. */
export const resultOfReturn = (task: FunctionTask, value: unknown): ActionResult =>
  heldToReturns(task, { kind: task.kind, outcome: "success", name: task.name, ...detailsOf(value) });

function failureOf(thrown: unknown): Attempt["details"] {
  const details = Object.entries(detailsOfError(thrown));
  const shown = (value: Json): Json =>
    typeof value === "string" ? redactText(value).slice(0, ERROR_CHARACTERS) : value;
  return Object.fromEntries(details.map(([key, value]) => [key, shown(value)]));
}

/**
 * Calls one of the app's functions. Nothing can stop it, so it is only told to stop. After a cancellation it is waited
 * for until its timeout, since it may yet do its work, and the history has to say so.
 */
export async function callFunction(
  { name, timeoutMs }: FunctionTask,
  { context, lost, abandoned, call }: ActionPorts,
): Promise<Attempt> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(timeoutError(name, timeoutMs)), timeoutMs);
  const givenUp = AbortSignal.any([abandoned, timeout.signal]);
  const stopped = new Promise((_, reject) => givenUp.addEventListener("abort", () => reject(givenUp.reason)));
  const signal = AbortSignal.any([lost, timeout.signal]);
  try {
    signal.throwIfAborted();
    const value = await Promise.race([stopped, (async () => call(name, structuredClone(context), signal))()]);
    return { passed: true, details: { name, ...detailsOf(value) } };
  } catch (error) {
    // A function that heeds its signal throws an error of its own for a timeout.
    return { passed: false, details: { name, ...failureOf(timeout.signal.reason ?? error) } };
  } finally {
    clearTimeout(timer);
    stopped.catch(() => {});
  }
}
