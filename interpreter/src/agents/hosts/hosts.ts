/** Where each agent looks for a project's skills, and for its MCP servers. */
export const HOSTS = {
  claude: { title: "Claude Code", skills: ".claude/skills", settings: ".mcp.json" },
  codex: { title: "Codex", skills: ".agents/skills", settings: ".codex/config.toml" },
  cursor: { title: "Cursor", skills: ".agents/skills", settings: ".cursor/mcp.json" },
} as const;

export type HostName = keyof typeof HOSTS;
