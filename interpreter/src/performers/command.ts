import { once } from "node:events";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import { redact } from "@rsa/adapters/redact";
import type { Settings } from "@rsa/adapters/settings";
import { spawnerFor } from "@rsa/adapters/spawner";
import type { Proposal } from "@rsa/compiler/machine";
import { type CommandTask, evaluate, isExpectedExit, splitCommand } from "@rsa/compiler/machine";
import { withProgress } from "@rsa/compiler/node";
import { type Expression, type JsonObject, messageOf, type ProjectList } from "@rsa/schemas";
import type { RunFiles } from "../history/events.ts";
import type { IsAgreed } from "../store/agreements.ts";
import type { LogKind } from "../workspace/logs.ts";
import type { RunFolders } from "../workspace/rsa-folder.ts";
import type { SkillFileAt } from "./command-data.ts";
import { checkWhole, folderOfCommand, programWords, StandardOutput, skillFileDigests } from "./command-data.ts";
import { CommandOutput, redactOutput } from "./command-output.ts";
import { confinement } from "./confinement.ts";
import { failureExcerpt } from "./failure-excerpt.ts";
import type { ProcessGroup } from "./process-group.ts";
import { spawnGroup } from "./process-group.ts";

const RESULT_CHARACTERS = 4_000;
/** A process that the command left behind may hold its output open. */
const DRAIN_MS = 500;
const NO_ROOM = ["EMFILE", "ENFILE", "EAGAIN", "ENOMEM"];
const RETRY_MS = 200;
const PATIENCE_MS = 10_000;

/** All that an action knows of its run. */
export interface ActionPorts {
  context: JsonObject;
  folder: string;
  /** Aborts when the action is to stop: it is cancelled, or `abandoned` has aborted. */
  lost: AbortSignal;
  /** Aborts when its result cannot be stored, since another process has taken it over or its caller has given up. */
  abandoned: AbortSignal;
  commandOf(list: ProjectList): string[] | undefined;
  skillFile: SkillFileAt;
  variables: NodeJS.ProcessEnv;
  /** Calls one of the app's functions. */
  call(name: string, context: JsonObject, signal: AbortSignal): unknown;
  /** Gives the log's path, if it could be written. */
  keepLog(text: string, kind?: LogKind): string | undefined;
  /** Set in a run that has baselines. */
  tests?: TestsPorts;
}

/** What the action `kind: tests` knows of its run. */
export interface TestsPorts {
  folders: RunFolders;
  files: RunFiles;
  /** Tells this run from others. */
  token: string;
  isAgreed: IsAgreed;
  /** An app's own settings, which take the place of the base's. */
  settings?: Settings;
  /** Set if the finished change in `tree` is judged again, outside any run. Without `needsTests`, the project may have none. */
  verifies?: { tree: string; needsTests: boolean };
}

export interface Attempt {
  passed: boolean;
  details: JsonObject;
  excerpt?: string;
  proposal?: Proposal;
  reliesOn?: string[];
  /** Those of a `tests` result's notes that tell of what was accepted or agreed to. */
  agreedNotes?: string[];
}

/** The machine had no room to start a command. That says nothing of the work, so it is no failure of the action. */
export class OutOfResources extends Error {}

/** How a program ended. `code` is null if it did not exit by itself. */
type Ending = { code: number | null; error?: string };

/** Commands that this process has running. Each frees descriptors and memory when it ends. */
let running = 0;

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
    throw refusal(`gives ${JSON.stringify(shownAs(from, option).slice(0, 80))}, which could be read as an option`);
  return words;
}

/** Returns a value as it is recorded: hidden if it has a secret's shape, or comes from a key such as `password`. */
const shownAs = ({ source }: Expression, word: string): string =>
  redactOutput(Object.values(redact({ [source]: word }) as JsonObject)[0] as string);

export async function executeCommand(task: CommandTask, ports: ActionPorts): Promise<Attempt> {
  const { command: named } = task;
  const program =
    typeof named === "object" && "use" in named
      ? (ports.commandOf(named) as string[])
      : programWords(named, ports.skillFile);
  const written = [...program, ...task.args].map((word) =>
    typeof word === "string"
      ? word
      : "from" in word
        ? { ...word, values: argumentsFrom(word.from, ports.context) }
        : ports.skillFile(word.skillFile),
  );
  const digests = skillFileDigests(task, ports.skillFile);
  const stdout = new StandardOutput();
  const began = performance.now();
  const cwd = folderOfCommand(task, ports.context, ports.folder);
  const {
    code,
    error,
    output: text,
  } = await runCommand(written, {
    cwd,
    env: ports.variables,
    timeoutMs: task.timeoutMs,
    lost: ports.lost,
    onStdout: task.stdout && stdout.add,
  });
  const duration_ms = Math.round(performance.now() - began);
  const log = ports.keepLog(text);
  const passed = code !== null && isExpectedExit(task, code);
  const command = redact(
    written.flatMap((word) =>
      typeof word === "string" ? redactOutput(word) : word.values.map((one) => shownAs(word.from, one)),
    ),
  );
  const output = text.slice(-RESULT_CHARACTERS);
  const details = {
    command,
    ...digests,
    exit_code: code,
    duration_ms,
    output,
    ...(log && { log }),
    ...(error && { error: redactOutput(error) }),
  };
  const excerpt = passed ? undefined : failureExcerpt(text);
  try {
    if (task.wholeOutput) checkWhole(text);
    const data = { ...(task.wholeOutput && { output: text }), ...(passed && (await stdout.details(task))) };
    return { passed, details: { ...details, ...data }, excerpt };
  } catch (fault) {
    return { passed: false, details: { error: redactOutput(messageOf(fault)), ...details }, excerpt };
  }
}

interface RunOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  /** Stops the command. */
  lost: AbortSignal;
  onStdout?(chunk: Buffer): void;
}

/** Runs a command's programs in turn until one fails. A word with `values` stands for those, and is never an operator. */
export async function runCommand(
  written: (string | { values: string[] })[],
  options: RunOptions,
): Promise<Ending & { output: string }> {
  const invocations = splitCommand(written);
  if ("fault" in invocations) throw new Error(`The command was not run. ${invocations.fault}`);
  const output = new CommandOutput();
  const time = { leftMs: options.timeoutMs };
  let ending: Ending = { code: 0 };
  for (const { env, words } of invocations) {
    const argv = words.flatMap((word) => (typeof word === "string" ? word : word.values));
    const withEnv = { ...options, env: { ...env, ...options.env } };
    if (ending.code !== 0) break;
    // Arguments from the context are left out, since they may be secrets.
    const label = `Running ${redactOutput(words.filter((word) => typeof word === "string").join(" "))}`;
    ending = await withProgress(label, () => whenThereIsRoom(() => run(argv, withEnv, output, time), options.lost));
  }
  return { ...ending, output: output.text() };
}

/** Tries again while the machine has no room, and gives up a while after our other commands have all ended. */
async function whenThereIsRoom(start: () => Promise<Ending>, lost: AbortSignal): Promise<Ending> {
  for (let waitedMs = 0; !lost.aborted; waitedMs = running > 0 ? 0 : waitedMs + RETRY_MS) {
    try {
      return await start();
    } catch (error) {
      if (!(error instanceof OutOfResources) || waitedMs >= PATIENCE_MS) throw error;
      await sleep(RETRY_MS);
    }
  }
  return { code: null, error: "The command was stopped." };
}

/** Runs one program, and takes the time that it used off `time`. */
async function run(
  [command = "", ...args]: string[],
  { cwd, env, timeoutMs, lost, onStdout }: RunOptions,
  output: CommandOutput,
  time: { leftMs: number },
): Promise<Ending> {
  const [program, ...words] = confinement.getStore()?.([command, ...args], cwd) ?? [command, ...args];
  let group: ProcessGroup;
  try {
    const start = await spawnerFor(program, words, cwd, { ...process.env, ...env });
    group = spawnGroup(program, words, { cwd, env, stdio: ["ignore", "pipe", "pipe"] }, start);
    if (group.child.pid === undefined) await once(group.child, "spawn");
  } catch (cause) {
    const failed = `${command} could not start in ${cwd} (${messageOf(cause)}).`;
    if (NO_ROOM.includes((cause as NodeJS.ErrnoException).code ?? ""))
      throw new OutOfResources(`${failed} The machine is out of file descriptors, processes or memory.`);
    return { code: null, error: `${failed} It runs without a shell, so arguments belong in args.` };
  }

  const { child } = group;
  const began = performance.now();
  for (const stream of [child.stdout, child.stderr]) {
    const decoder = new StringDecoder();
    stream?.on("data", (chunk: Buffer) => output.add(decoder.write(chunk)));
  }
  if (onStdout) child.stdout?.on("data", onStdout);
  let error: string | undefined;
  const timer = setTimeout(
    () => {
      error = `${command} did not end within ${timeoutMs} ms, and was stopped.`;
      group.kill();
    },
    Math.max(1, time.leftMs),
  );
  if (lost.aborted) group.kill();
  lost.addEventListener("abort", group.kill);
  const closed = new Promise((resolve) => child.on("close", resolve));
  running++;
  try {
    const [code, signal] = (await once(child, "exit")) as [number | null, string | null];
    clearTimeout(timer);
    time.leftMs -= performance.now() - began;
    if (signal !== null) error ??= `${command} was ended by ${signal}.`;
    await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
    return { code: error === undefined ? code : null, error };
  } finally {
    running--;
    clearTimeout(timer);
    lost.removeEventListener("abort", group.kill);
    await group.release();
    child.stdout?.destroy();
    child.stderr?.destroy();
  }
}
