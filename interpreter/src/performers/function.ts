import { redactText } from "@rsa/adapters/redact";
import { type ActionTask, messageOf } from "@rsa/schemas";
import { checkPayload } from "../workspace/payload.ts";
import type { ActionPorts, Attempt } from "./command.ts";

const ERROR_CHARACTERS = 2_000;

/** What the function has done is done, so a value that cannot be stored does not make it a failure. */
function detailsOf(value: unknown): Attempt["details"] {
  try {
    return checkPayload({ value });
  } catch (error) {
    return { value_error: messageOf(error).replace("The payload", "The value") };
  }
}

/** Calls one of the app's functions. Nothing can stop it, so it is told to stop, and not waited for. */
export async function callFunction(
  { name, timeoutMs }: Extract<ActionTask, { kind: "function" }>,
  { context, lost, call }: ActionPorts,
): Promise<Attempt> {
  const timeout = new AbortController();
  const late = new Error(`${name} did not end within ${timeoutMs} ms, and was told to stop.`);
  const timer = setTimeout(() => timeout.abort(late), timeoutMs);
  const signal = AbortSignal.any([lost, timeout.signal]);
  const stopped = new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  try {
    signal.throwIfAborted();
    const value = await Promise.race([stopped, (async () => call(name, structuredClone(context), signal))()]);
    return { passed: true, details: { name, ...detailsOf(value) } };
  } catch (error) {
    return { passed: false, details: { name, error: redactText(messageOf(error)).slice(0, ERROR_CHARACTERS) } };
  } finally {
    clearTimeout(timer);
  }
}
