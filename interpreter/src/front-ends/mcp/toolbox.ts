import {
  type CallToolResult,
  type InputRequiredResult,
  isInputRequiredResult,
  type McpServer,
  type ServerContext,
  type ToolAnnotations,
} from "@modelcontextprotocol/server";
import { RsaError, type StepNames, wordError } from "@rsa/schemas";
import { z } from "zod";
import type { StartOptions } from "../../api/interpreter.ts";
import type { Run } from "../../api/run.ts";
import { confinement } from "../../performers/confinement.ts";
import type { View } from "../../views/view.ts";
import { isPath, listSkills } from "../../workspace/locate.ts";
import { resolveInside } from "../../workspace/paths.ts";
import { CALLER_ARGUMENT, type HookedCaller } from "../hooks/protocol.ts";
import type { HostName } from "../hosts/hosts.ts";
import { type Intent, Session } from "../sessions/session.ts";
import type { Workspaces } from "../sessions/workspaces.ts";
import { Client } from "./caller.ts";
import { sandboxOf } from "./codex-sandbox.ts";
import { inputSchemaOf } from "./input-schema.ts";
import { cancellationOf, withProgress } from "./long-calls.ts";
import { Repeats } from "./repeats.ts";
import type { SignalReply } from "./replies.ts";

/** Models often send `null` or `""` for an argument that they mean to leave out. */
export function optional<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> {
  return z.preprocess((value) => (value === null || value === "" ? undefined : value), schema.optional()).optional();
}

export const RUN = { skill: z.string(), job_id: optional(z.string()) };

/** For the tools that may run a skill's commands. */
export const ACTING_RUN = { ...RUN, tree: optional(z.string()).describe("Your git worktree, if asked") };

/** The interpreter checks a payload. Zod would rebuild it, and lose a key named `__proto__`. */
export const PAYLOAD = optional(z.unknown().meta({ type: "object" })) as z.ZodType<Record<string, unknown> | undefined>;

type Arguments<Shape extends z.ZodRawShape> = { [Name in keyof Shape]: z.output<Shape[Name]> };

/** What a tool does. One that `acts` may run a skill's commands, which is what a host assumes without a hint. */
const HINTS = {
  reads: { readOnlyHint: true, openWorldHint: false },
  files: { destructiveHint: false, openWorldHint: false },
  acts: undefined,
} satisfies Record<string, ToolAnnotations | undefined>;

/** One call of a tool. */
export interface ToolCall {
  context: ServerContext;
  session: Session;
  open(run: { skill: string; job_id?: string }, intent: Intent, orStart?: StartOptions): Promise<Run>;
  /** A view as it is sent, and a signal's reply without what the caller has. */
  whole(view: View): View;
  news(run: Run, reply: SignalReply): SignalReply;
}

interface Tool<Shape extends z.ZodRawShape> {
  description: string;
  takes: Shape;
  does: keyof typeof HINTS;
  call(args: Arguments<Shape>, call: ToolCall): Promise<object>;
}

export interface ServerOptions {
  /** The run that is meant where a call names none. */
  job?: string;
  host?: HostName;
  sandbox?: boolean;
}

interface Shared extends ServerOptions {
  workspaces: Workspaces;
  startedIn: string;
  calls: Set<Promise<unknown>>;
}

/** The SDK's client hangs up on a message of 10 MiB. */
const MOST_REPLY_BYTES = 9 * 1024 * 1024;

/** JSON, once: `structuredContent` beside it would double what some hosts put before the model. */
function resultOf(value: object): CallToolResult | InputRequiredResult {
  if (isInputRequiredResult(value)) return value;
  const text = JSON.stringify(value);
  if (Buffer.byteLength(JSON.stringify(text)) <= MOST_REPLY_BYTES) return { content: [{ type: "text", text }] };
  throw new RsaError(
    "too-large",
    "The call was carried out, but its reply is too large to send. Ask for less, or use the rsa command with --json.",
  );
}

function errorOf(error: unknown, names: StepNames): CallToolResult {
  if (!(error instanceof RsaError)) console.error(error);

  return { isError: true, content: [{ type: "text", text: wordError(error, names) }] };
}

/** What the tools of one connection share. */
export class Toolbox {
  readonly workspace: string;
  readonly #server: McpServer;
  readonly #client: Client;
  readonly #shared: Shared;
  readonly #repeats = new Repeats();

  constructor(server: McpServer, shared: Shared) {
    this.workspace = shared.workspaces.at().workspace;
    this.#server = server;
    this.#client = new Client(server, shared.startedIn, shared.host);
    this.#shared = shared;
  }

  add<Shape extends z.ZodRawShape>(name: string, tool: Tool<Shape>): void {
    const { calls } = this.#shared;
    const config = {
      description: tool.description,
      inputSchema: inputSchemaOf(tool.takes),
      annotations: HINTS[tool.does],
    };
    this.#server.registerTool(name, config, (args, context) => {
      const result = withProgress(context, this.#call(tool, args as Arguments<Shape>, context));
      calls.add(result);
      return result.finally(() => calls.delete(result));
    });
  }

  async #call<Shape extends z.ZodRawShape>(
    { does, call }: Tool<Shape>,
    args: Arguments<Shape> & { tree?: string; [CALLER_ARGUMENT]?: HookedCaller },
    context: ServerContext,
  ): Promise<CallToolResult | InputRequiredResult> {
    const { workspace } = this;
    const { tree, [CALLER_ARGUMENT]: hooked } = args;
    const asking = does === "acts" && !hooked && this.#client.askForRoots(context, workspace);
    if (asking) return asking;
    const caller = this.#client.callerOf(context, workspace, hooked);
    const cancelled = cancellationOf(context, workspace, caller.host);
    const session = new Session(this.#shared.workspaces, { ...caller, tree, cancelled });
    const open: ToolCall["open"] = ({ skill, job_id }, intent, orStart) =>
      session.open(this.skill(skill), this.job(job_id), intent, orStart);
    const whole: ToolCall["whole"] = (view) => this.#repeats.whole(caller, view);
    const news: ToolCall["news"] = ({ skill }, reply) => this.#repeats.news(caller, skill, reply);

    const sandbox = this.#shared.sandbox ? sandboxOf(context) : undefined;
    try {
      return resultOf(await confinement.run(sandbox, () => call(args, { context, session, open, whole, news })));
    } catch (error) {
      return errorOf(error, session.names);
    }
  }

  /** A skill's name, or a path that stays inside the workspace. Hosts list a plugin's skill as `plugin:name`. */
  skill(given: string): string {
    if (isPath(given)) resolveInside(this.workspace, given);
    const name = /^[\w-]+:([\w-]+)$/.exec(given)?.[1];
    return name === undefined || listSkills(this.workspace).has(given) ? given : name;
  }

  job(given: string | undefined): string | undefined {
    return given ?? this.#shared.job;
  }

  /** Whether the client can put a form before a person. */
  canAsk(context: ServerContext): boolean {
    const { elicitation } = this.#client.capabilities(context);
    return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
  }
}
