import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { LIMITS } from "@rsa/schemas";
import packageJson from "../../../package.json" with { type: "json" };
import type { Interpreter } from "../interpreter.ts";
import { addJobTools } from "./job-tools.ts";
import { PATIENCE_SECONDS, verifyTicket } from "./person.ts";
import { addRunTools } from "./run-tools.ts";
import { addSkillTools } from "./skill-tools.ts";
import { Toolbox } from "./toolbox.ts";

/** The SDK hangs up on a longer message. A payload that is merely too large should get an answer. */
const MOST_MESSAGE_BYTES = 32 * LIMITS.payloadBytes;

/** Serves until standard input ends. `job` is the run that is meant where a call names none. */
export function serve(interpreter: Interpreter, job?: string): void {
  // A caller's relative path must mean the same wherever the host started the server.
  process.chdir(interpreter.workspace);
  const calls = new Set<Promise<unknown>>();
  process.stdin.once("close", () => void Promise.allSettled(calls).then(() => interpreter.close()));

  serveStdio(
    () => {
      const server = new McpServer(
        { name: packageJson.name, version: packageJson.version },
        { requestState: { verify: verifyTicket }, inputRequired: { roundTimeoutMs: PATIENCE_SECONDS * 1000 } },
      );
      const tools = new Toolbox(server, interpreter, calls, job);
      addSkillTools(tools);
      addRunTools(tools);
      addJobTools(tools);
      return server;
    },
    {
      transport: new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MOST_MESSAGE_BYTES }),
      onerror: ({ message }) => console.error(`error: ${message}`),
    },
  );
}
