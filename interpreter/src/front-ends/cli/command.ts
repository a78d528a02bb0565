import { statSync } from "node:fs";
import { enableProgress } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import { type Command, InvalidArgumentError, Option } from "commander";
import { type Interpreter, interpreterOn } from "../../api/interpreter.ts";
import type { Run } from "../../api/run.ts";
import type { Store } from "../../store/store.ts";
import { checkRunId } from "../../workspace/run-names.ts";
import { shellCaller } from "../sessions/caller.ts";
import { type Intent, Session } from "../sessions/session.ts";
import { Workspaces } from "../sessions/workspaces.ts";
import { printText, stdout } from "../wording/stdout.ts";
import { COMMAND_NAMES } from "../wording/step-names.ts";
import { printable } from "../wording/text.ts";

export interface CommonOptions {
  json?: boolean;
  workspace?: string;
  job?: string;
  tree?: string;
}

export interface Invocation<Options> {
  interpreter: Interpreter;
  session: Session;
  /** Of the workspace that the command is run in. */
  store: Store;
  /** The first operand. */
  skill: string;
  options: CommonOptions & Options;
  /** The skill's run that `--job` names, else the session's own, else the active one. */
  open(intent?: Intent): Promise<Run>;
  /** Tells the user if the workspace may not be the one that they mean. For a command that sets something up in it. */
  sayDoubt(): void;
}

export interface Result {
  /** What `--json` prints. */
  data: unknown;
  text: () => string;
  /** The answer is no: exit code 1. */
  no?: boolean;
}

/** Output that may not fit in memory, as it is to be printed. */
export type Streamed = { pieces: AsyncIterable<string> };

/** Adds a subcommand with the flags that all of them take. */
export function addCommand(program: Command, usage: string, description: string): Command {
  return program
    .command(usage)
    .description(description)
    .option("--json", "print the result as JSON")
    .option(
      "--workspace <dir>",
      "the project's folder (default: WORKSPACE_DIR, or the nearest folder upward with .rsa or .git)",
    );
}

/** Adds a subcommand that acts on one run. */
export function addRunCommand(program: Command, usage: string, description: string): Command {
  // An empty variable is an unset one, but an empty --job is a script's mistake and must not mean the active run.
  const job = new Option("--job <id>", "the run's name (default: this session's run, or the active one)").default(
    process.env.REACTIVE_JOB_ID || undefined,
    "REACTIVE_JOB_ID",
  );
  return addCommand(program, usage, description).addOption(job.argParser(checkRunId));
}

export function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number.");
}

export const TREE_FLAG = [
  "--tree <dir>",
  "the git worktree that the run acts in (default: the one you are in)",
] as const;

export function workspaceOf({ workspace: flag }: CommonOptions): string | undefined {
  const workspace = flag ?? (process.env.WORKSPACE_DIR || undefined);
  if (workspace !== undefined && !statSync(workspace, { throwIfNoEntry: false })?.isDirectory()) {
    throw new RsaError(
      "no-workspace",
      `${flag === undefined ? "WORKSPACE_DIR" : "--workspace"} ${workspace} is not a folder.`,
    );
  }
  return workspace;
}

/** Prints at the reader's pace, and stops when the reader has left. */
async function print({ pieces }: Streamed): Promise<void> {
  for await (const piece of pieces) if (await new Promise((done) => stdout().write(piece, done))) return;
}

/** An action that does a command's work, prints its result and sets the exit code. */
export function perform<Options = object>(
  work: (invocation: Invocation<Options>, ...laterOperands: string[]) => Promise<Result | Streamed>,
): (this: Command) => Promise<void> {
  return async function () {
    const [skill, ...laterOperands] = this.processedArgs;
    const options = this.opts<CommonOptions & Options>();
    enableProgress();
    const named = workspaceOf(options);
    const workspaces = new Workspaces(named, named !== undefined);
    const sayDoubt = (): void => {
      if (workspaces.doubt !== undefined) console.error(`note: ${printable(workspaces.doubt)}`);
    };
    const store = workspaces.at();
    const interpreter = interpreterOn(store, { names: COMMAND_NAMES });
    const session = new Session(workspaces, {
      ...shellCaller(),
      tree: options.tree,
      isPinned: options.workspace !== undefined,
    });
    const open = (intent: Intent = "read"): Promise<Run> => session.open(skill, options.job, intent);
    try {
      const result = await work({ interpreter, session, store, skill, options, open, sayDoubt }, ...laterOperands);
      if ("pieces" in result) return await print(result);
      printText(`${options.json ? JSON.stringify(result.data) : printable(result.text())}\n`);
      if (result.no) process.exitCode = 1;
    } catch (error) {
      if (error instanceof RsaError && (error.code === "no-skill" || error.code === "no-run")) sayDoubt();
      throw error;
    } finally {
      await workspaces.close();
    }
  };
}

/** Rows as aligned columns. */
export function table(rows: string[][]): string {
  const widths = rows.reduce<number[]>(
    (most, row) => row.map((cell, index) => Math.max(cell.length, most[index] ?? 0)),
    [],
  );
  const pad = (cell: string, index: number): string => cell.padEnd(widths[index] ?? 0);
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** Commander only counts such words. This names them, and the usual causes. */
export function refuseExtraWords(command: Command): void {
  const { args, registeredArguments: operands } = command;
  const extra = operands.at(-1)?.variadic ? [] : args.slice(operands.length);
  if (extra.length === 0) return;
  const { host } = command.opts();
  const mend = Array.isArray(host)
    ? "Name one skill at a time, and join several hosts with commas: --host claude,codex."
    : "Put quotes around a value that has spaces, and its flag before it.";
  const usage = `Usage: rsa ${command.name()} ${command.usage()}`;
  throw new RsaError("usage", `Too many arguments: ${JSON.stringify(extra.join(" "))} is left over. ${mend}\n${usage}`);
}
