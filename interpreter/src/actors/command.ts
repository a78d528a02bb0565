import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { redactText } from "@rsa/adapters/redact";
import { type CommandTask, isExpectedExit } from "@rsa/compiler/actors/runtime-action";
import { type JsonObject, messageOf } from "@rsa/schemas";
import { spawnGroup } from "./process-group.ts";

/** Far more is redacted than is kept, so that the cut does not hide the start of a secret. */
const REDACTED_CHARACTERS = 65_536;
const KEPT_CHARACTERS = 4_000;
/** A process that the command left behind may hold its output open. */
const DRAIN_MS = 500;

export async function executeCommand(
  task: CommandTask,
  cwd: string,
  lost: AbortSignal,
): Promise<{ passed: boolean; details: JsonObject }> {
  const { command, args, timeoutMs } = task;
  if (typeof command !== "string" || !args.every((arg) => typeof arg === "string"))
    throw new Error("This interpreter runs only a plain `command` with literal `args`.");
  const group = spawnGroup(command, args, { cwd, stdio: ["ignore", "pipe", "pipe"] });
  const { child } = group;
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      output = (output + text).slice(-REDACTED_CHARACTERS);
    });
  }
  let error: string | undefined;
  const timer = setTimeout(() => {
    error = `${command} did not end within ${timeoutMs} ms, and was stopped.`;
    group.kill();
  }, timeoutMs);
  lost.addEventListener("abort", group.kill);
  const closed = new Promise((resolve) => child.on("close", resolve));

  let code: number | null = null;
  try {
    const [exitCode, signal] = (await once(child, "exit")) as [number | null, string | null];
    clearTimeout(timer);
    code = error === undefined ? exitCode : null;
    if (signal !== null) error ??= `${command} was ended by ${signal}.`;
    await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
  } catch (cause) {
    error = `${command} could not start in ${cwd} (${messageOf(cause)}). It runs without a shell, so arguments belong in args.`;
  } finally {
    clearTimeout(timer);
    lost.removeEventListener("abort", group.kill);
    group.release();
    child.stdout?.destroy();
    child.stderr?.destroy();
  }
  const key = process.env.TYPESAFE_API_KEY?.trim();
  const tail = redactText(key ? output.replaceAll(key, "[REDACTED]") : output).slice(-KEPT_CHARACTERS);
  return {
    passed: code !== null && isExpectedExit(task, code),
    details: { exit_code: code, output: tail, ...(error === undefined ? {} : { error }) },
  };
}
