import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { LIMITS } from "@rsa/schemas";
import packageJson from "../../../../package.json" with { type: "json" };
import { unsetPlaceholders } from "../hosts/setup/variables.ts";
import { Workspaces } from "../sessions/workspaces.ts";
import { stdout } from "../wording/stdout.ts";
import { SANDBOX_CAPABILITY } from "./codex-sandbox.ts";
import { addEvidenceTools } from "./evidence-tools.ts";
import { markRoundedIntegers } from "./exact-numbers.ts";
import { addJobTools } from "./job-tools.ts";
import { PATIENCE_SECONDS, verifyTicket } from "./person.ts";
import { addRunTools } from "./run-tools.ts";
import { addSkillTools } from "./skill-tools.ts";
import { type ServerOptions, Toolbox } from "./toolbox.ts";

/** The SDK hangs up on a longer message. A payload that is merely too large should get an answer. */
const MOST_MESSAGE_BYTES = 32 * LIMITS.payloadBytes;

/** Codex shows only the first line, and at most 250 characters of it. */
const INSTRUCTIONS = [
  "Runs reactive skills one state at a time: call reactive_bootloader with the skill's name first, and to go on with a run, also after compaction, call reactive_state.",
  "Do only what the view's prompt says, then send one of its open signals with reactive_emit_signal. Repeat until done.",
  "Without job_id a call means this session's run. If you work in another git worktree than the view's, pass it as tree.",
  "A signal may run the project's tests, and take minutes. If a call times out, its work goes on: call reactive_state with resume, and do not send the signal again.",
].join("\n");

/** Serves until standard input ends. */
export function serve(workspace: string | undefined, options: ServerOptions): void {
  const workspaces = new Workspaces(workspace);
  const startedIn = process.cwd();
  // A caller's relative path must mean the same wherever the host started the server.
  process.chdir(workspaces.at().workspace);
  unsetPlaceholders(workspaces.at().workspace);
  const calls = new Set<Promise<unknown>>();
  process.stdin.once("close", () => void Promise.allSettled(calls).then(() => workspaces.close()));

  serveStdio(
    () => {
      const server = new McpServer(
        { name: packageJson.name, version: packageJson.version },
        {
          instructions: INSTRUCTIONS,
          capabilities: options.sandbox ? { experimental: { [SANDBOX_CAPABILITY]: {} } } : {},
          requestState: { verify: verifyTicket },
          inputRequired: { roundTimeoutMs: PATIENCE_SECONDS * 1000 },
        },
      );
      const tools = new Toolbox(server, { ...options, workspaces, startedIn, calls });
      addSkillTools(tools);
      addRunTools(tools);
      addJobTools(tools);
      addEvidenceTools(tools);
      return server;
    },
    {
      transport: new StdioServerTransport(markRoundedIntegers(process.stdin, MOST_MESSAGE_BYTES), stdout(), {
        maxBufferSize: MOST_MESSAGE_BYTES,
      }),
      onerror: ({ message }) => console.error(`error: ${message}`),
    },
  );
}
