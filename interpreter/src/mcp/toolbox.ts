import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type InputRequiredResult,
  isInputRequiredResult,
  type McpServer,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { messageOf, RsaError } from "@rsa/schemas";
import { z } from "zod";
import type { Interpreter, StartOptions } from "../interpreter.ts";
import type { Run } from "../run.ts";
import { resolveInside } from "../workspace/files.ts";
import { isPath } from "../workspace/locate.ts";

/** Models often send `null` or `""` for an argument that they mean to leave out. */
export function optional<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> {
  return z.preprocess((value) => (value === null || value === "" ? undefined : value), schema.optional()).optional();
}

export const RUN = { skill: z.string(), job_id: optional(z.string()) };

/** The interpreter checks a payload. Zod would rebuild it, and lose a key named `__proto__`. */
export const PAYLOAD = optional(z.unknown().meta({ type: "object" })) as z.ZodType<Record<string, unknown> | undefined>;

type Arguments<Shape extends z.ZodRawShape> = { [Name in keyof Shape]: z.output<Shape[Name]> };

interface Tool<Shape extends z.ZodRawShape> {
  description: string;
  takes: Shape;
  readOnly?: true;
  call(args: Arguments<Shape>, context: ServerContext): Promise<object>;
}

/** The SDK's client hangs up on a message of 10 MiB. */
const MOST_REPLY_BYTES = 9 * 1024 * 1024;

/** The interpreter's messages name commands. */
const TOOL_FOR = new Map([
  ["no-run", "reactive_invoke_skill starts a run, and reactive_list_jobs lists them"],
  ["job-exists", "reactive_state with that job_id goes on with it"],
  ["archived", "reactive_switch_job brings it back"],
]);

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

function errorOf(error: unknown): CallToolResult {
  if (!(error instanceof RsaError)) console.error(error);
  const advice = error instanceof RsaError && TOOL_FOR.get(error.code);
  return {
    isError: true,
    content: [{ type: "text", text: messageOf(error) + (advice ? ` Over MCP, ${advice}.` : "") }],
  };
}

/** What the tools of one connection share. */
export class Toolbox {
  readonly interpreter: Interpreter;
  readonly #server: McpServer;
  readonly #calls: Set<Promise<unknown>>;
  readonly #job: string | undefined;

  constructor(server: McpServer, interpreter: Interpreter, calls: Set<Promise<unknown>>, job?: string) {
    this.interpreter = interpreter;
    this.#server = server;
    this.#calls = calls;
    this.#job = job;
  }

  /** An unknown argument is an error, since `job` for `job_id` would otherwise move the wrong run. */
  add<Shape extends z.ZodRawShape>(name: string, { description, takes, readOnly, call }: Tool<Shape>): void {
    const known = Object.keys(takes).join(", ") || "no arguments";
    const inputSchema: z.ZodObject = z.strictObject(takes, {
      error: (issue) =>
        issue.code === "unrecognized_keys" ? `there is no ${issue.keys.join(", ")}. It takes ${known}.` : undefined,
    });
    const annotations = readOnly && { readOnlyHint: true };
    this.#server.registerTool(name, { description, inputSchema, annotations }, (args, context) => {
      const result = call(args as Arguments<Shape>, context)
        .then(resultOf)
        .catch(errorOf);
      this.#calls.add(result);
      return result.finally(() => this.#calls.delete(result));
    });
  }

  /** A skill's name, or a path that stays inside the workspace. */
  skill(given: string): string {
    if (isPath(given)) resolveInside(this.interpreter.workspace, given);
    return given;
  }

  job(given: string | undefined): string | undefined {
    return given ?? this.#job;
  }

  open({ skill, job_id }: { skill: string; job_id?: string }, orStart?: StartOptions): Promise<Run> {
    return this.interpreter.open(this.skill(skill), { job: this.job(job_id), orStart });
  }

  /** Whether the client can put a form before a person. Newer clients say so with each request, older ones once. */
  canAsk({ mcpReq }: ServerContext): boolean {
    const envelope = mcpReq.envelope as Record<string, ClientCapabilities | undefined> | undefined;
    const { elicitation } =
      envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? this.#server.server.getClientCapabilities() ?? {};
    return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
  }
}
