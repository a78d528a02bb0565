import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type HostProgram, jsonLines, runProgram } from "./program.ts";

/** `--safe-mode` leaves out hooks, servers, plugins and CLAUDE.md. Unlike `--bare`, it keeps the user's login. */
const ALONE = [
  "--safe-mode",
  "--tools=",
  "--strict-mcp-config",
  "--disable-slash-commands",
  "--no-session-persistence",
];

interface Line {
  type?: string;
  is_error?: boolean;
  api_error_status?: number | null;
  result?: string;
  modelUsage?: Record<string, { inputTokens?: number; outputTokens?: number }>;
}

export const claude: HostProgram = {
  title: "Claude Code",
  login: "claude auth login",
  async ask({ system, evidence }, place) {
    const instructions = join(place.dir, "instructions.txt");
    await writeFile(instructions, system);
    const args = ["--print", "--output-format", "json", ...ALONE, "--system-prompt-file", instructions];
    // By default it retries for minutes, and the cause would be lost in a timeout.
    const env = { ...place.env, CLAUDE_CODE_MAX_RETRIES: "2" };
    const { code, stdout, stderr } = await runProgram("claude", args, { ...place, env }, evidence);
    const end = jsonLines<Line>(stdout).findLast(({ type }) => type === "result");
    if (code !== 0 || end?.is_error || typeof end?.result !== "string")
      return { failure: end ? `status ${end.api_error_status} ${end.result}` : stderr || stdout };
    const [model, usage] = Object.entries(end.modelUsage ?? {}).at(-1) ?? [];
    return { text: end.result, model, inputTokens: usage?.inputTokens, outputTokens: usage?.outputTokens };
  },
};
