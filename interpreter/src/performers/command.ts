import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type CommandTask, evaluate, isExpectedExit } from "@rsa/compiler/machine";
import { type Expression, type JsonObject, messageOf, type ProjectList } from "@rsa/schemas";
import { resolveInside } from "../workspace/paths.ts";
import { CommandOutput } from "./command-output.ts";
import { confinement } from "./confinement.ts";
import { failureExcerpt } from "./failure-excerpt.ts";
import { spawnGroup } from "./process-group.ts";

const RESULT_CHARACTERS = 4_000;
/** A process that the command left behind may hold its output open. */
const DRAIN_MS = 500;

/** All that an action knows of its run. */
export interface ActionPorts {
  context: JsonObject;
  folder: string;
  /** Aborts when another process has taken the action over, or its caller has cancelled. */
  lost: AbortSignal;
  commandOf(list: ProjectList): string[] | undefined;
  variables: NodeJS.ProcessEnv;
  /** Calls one of the app's functions. */
  call(name: string, context: JsonObject, signal: AbortSignal): unknown;
  /** Gives the log's path, if it could be written. */
  keepLog(text: string): string | undefined;
}

export interface Attempt {
  passed: boolean;
  details: JsonObject;
  excerpt?: string;
}

/** A caller may have chosen the value, so it must not become an option. */
function argumentsFrom(from: Expression, context: JsonObject): string[] {
  const refusal = (why: string): Error =>
    new Error(`The command was not run, since its argument ${from.source} ${why}.`);
  const result = evaluate(from, { context });
  if ("error" in result) throw refusal(`has no value: ${result.error.replace(/\.$/, "")}`);
  const words = Number.isFinite(result.value) ? [String(result.value)] : [result.value].flat();
  if (!words.every((word) => typeof word === "string")) throw refusal("is not a string, a number or a list of strings");
  const option = words.find((word) => word.startsWith("-"));
  if (option !== undefined)
    throw refusal(`gives ${JSON.stringify(option.slice(0, 80))}, which could be read as an option`);
  return words;
}

export async function executeCommand(task: CommandTask, ports: ActionPorts): Promise<Attempt> {
  const command = [
    ...(typeof task.command === "string" ? [task.command] : (ports.commandOf(task.command) as string[])),
    ...task.args.flatMap((arg) => (typeof arg === "string" ? arg : argumentsFrom(arg.from, ports.context))),
  ];
  const began = performance.now();
  const { code, error, output } = await run(command, task, ports);
  const duration_ms = Math.round(performance.now() - began);
  const text = output.text();
  const log = ports.keepLog(text);
  const passed = code !== null && isExpectedExit(task, code);
  const details = { command, exit_code: code, duration_ms, output: text.slice(-RESULT_CHARACTERS) };
  return {
    passed,
    details: { ...details, ...(log && { log }), ...(error && { error }) },
    excerpt: passed ? undefined : failureExcerpt(text),
  };
}

async function run(
  [command = "", ...args]: string[],
  { cwd: subfolder = ".", timeoutMs }: CommandTask,
  { folder, variables, lost }: ActionPorts,
): Promise<{ code: number | null; error?: string; output: CommandOutput }> {
  const cwd = resolveInside(folder, subfolder);
  const env = { ...process.env, ...variables };
  const [program, ...words] = confinement.getStore()?.([command, ...args], cwd) ?? [command, ...args];
  const group = spawnGroup(program, words, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  const { child } = group;
  const output = new CommandOutput();
  for (const stream of [child.stdout, child.stderr])
    stream?.setEncoding("utf8").on("data", (text: string) => output.add(text));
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
  return { code, error, output };
}
