import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { type HostProgram, jsonLines, type Place, runProgram } from "./program.ts";

// Codex has no one switch for running alone. `--ignore-user-config` would also drop the user's model and provider.
const FEATURES_OFF = [
  "hooks",
  "plugins",
  "apps",
  "memories",
  "shell_tool",
  "shell_snapshot",
  "unified_exec",
  "code_mode_host",
  "view_image",
  "multi_agent",
  "goals",
  "image_generation",
  "browser_use",
  "computer_use",
  "sleep_tool",
  "tool_suggest",
  "unbounded_connection_retries",
];
const ALONE = [
  ...FEATURES_OFF.map((feature) => `features.${feature}=false`),
  "agents.enabled=false",
  "tools.experimental_request_user_input.enabled=false",
  "skills.include_instructions=false",
  "include_environment_context=false",
  "include_permissions_instructions=false",
  "project_doc_max_bytes=0",
  "notify=[]",
  'developer_instructions=""',
  'web_search="disabled"',
  'approval_policy="never"',
];
const NO_TOOLS = { tool_mode: null, apply_patch_tool_type: null, experimental_supported_tools: [] };

interface Line {
  type?: string;
  message?: string;
  error?: { message?: string };
  item?: { type?: string; text?: string };
  usage?: { input_tokens?: number; output_tokens?: number };
  models?: object[];
}

async function userConfig({ env }: Place): Promise<{ model?: string; mcp_servers?: object }> {
  const file = join(env.CODEX_HOME || join(env.HOME || homedir(), ".codex"), "config.toml");
  if (!existsSync(file)) return {};
  const { parse } = await import("smol-toml");
  return parse(await readFile(file, "utf8"));
}

/**
 * Some tools come with a model's entry in Codex's catalogue, so the judge gets a catalogue without them. Where Codex
 * prints none they are still offered, but with the features above off they can do nothing.
 */
async function withoutModelsTools(place: Place): Promise<string[]> {
  const { stdout } = await runProgram("codex", ["debug", "models"], place);
  const models = jsonLines<Line>(stdout)[0]?.models;
  if (!models?.length) return [];
  const file = join(place.dir, "models.json");
  await writeFile(file, JSON.stringify({ models: models.map((model) => ({ ...model, ...NO_TOOLS })) }));
  return [`model_catalog_json=${JSON.stringify(file)}`];
}

export const codex: HostProgram = {
  title: "Codex",
  login: "codex login",
  async ask({ system, evidence }, place) {
    const instructions = join(place.dir, "instructions.txt");
    await writeFile(instructions, system);
    const { model, mcp_servers: servers = {} } = await userConfig(place);
    const settings = [
      ...ALONE,
      ...(await withoutModelsTools(place)),
      `mcp_servers={${Object.keys(servers).map((name) => `${JSON.stringify(name)}={enabled=false}`)}}`,
      `model_instructions_file=${JSON.stringify(instructions)}`,
    ];
    const flags = ["--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"];
    const args = ["exec", ...flags, ...settings.flatMap((setting) => ["--config", setting]), "-"];
    const { code, stdout, stderr } = await runProgram("codex", args, place, evidence);
    const lines = jsonLines<Line>(stdout);
    const text = lines.findLast(({ item }) => item?.type === "agent_message")?.item?.text;
    if (code !== 0 || text === undefined)
      return { failure: lines.flatMap(({ error, message }) => error?.message ?? message ?? []).at(-1) ?? stderr };
    const usage = lines.findLast(({ type }) => type === "turn.completed")?.usage;
    return { text, model, inputTokens: usage?.input_tokens, outputTokens: usage?.output_tokens };
  },
};
