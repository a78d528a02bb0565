export type ToolKind = "read" | "search" | "write" | "shell" | "web" | "ask";

export type HostName = "claude" | "codex" | "gemini" | "copilot" | "opencode" | "cursor";

interface AgentHost {
  title: string;
  /** Where it looks for a project's skills. */
  skills: string;
  /** The project's file of MCP servers. */
  settings: string;
  /** What it calls itself as an MCP client. */
  client: RegExp;
  /** The variable that names the session in its shell. */
  sessionVariable?: string;
  /** What its model calls the tools of each kind. */
  tools: Partial<Record<ToolKind, string[]>>;
  /** Matches its name for a server's tool, and captures the tool's own. */
  mcpTool?: RegExp;
}

/** What is known of each coding agent. */
export const HOSTS: Record<HostName, AgentHost> = {
  claude: {
    title: "Claude Code",
    skills: ".claude/skills",
    settings: ".mcp.json",
    client: /^claude-code/,
    sessionVariable: "CLAUDE_CODE_SESSION_ID",
    tools: {
      read: ["Read"],
      search: ["Bash"],
      write: ["Edit", "Write"],
      shell: ["Bash"],
      web: ["WebFetch", "WebSearch"],
      ask: ["AskUserQuestion"],
    },
    mcpTool: /^mcp__.+?__(.+)/,
  },
  codex: {
    title: "Codex",
    skills: ".agents/skills",
    settings: ".codex/config.toml",
    client: /^codex/,
    sessionVariable: "CODEX_SESSION_ID",
    tools: {
      read: ["exec_command"],
      search: ["exec_command"],
      write: ["apply_patch"],
      shell: ["exec_command"],
      web: ["web_search"],
      ask: ["request_user_input"],
    },
    mcpTool: /^mcp__.+?__(.+)/,
  },
  gemini: {
    title: "Gemini CLI",
    skills: ".agents/skills",
    settings: ".gemini/settings.json",
    client: /^gemini-cli/,
    tools: {
      read: ["read_file"],
      search: ["grep_search", "glob", "list_directory"],
      write: ["replace", "write_file"],
      shell: ["run_shell_command"],
      web: ["web_fetch", "google_web_search"],
      ask: ["ask_user"],
    },
    mcpTool: /^mcp_.+?_(.+)/,
  },
  copilot: {
    title: "Copilot CLI",
    skills: ".agents/skills",
    settings: ".github/mcp.json",
    client: /^copilot-cli/,
    sessionVariable: "COPILOT_AGENT_SESSION_ID",
    tools: {
      read: ["view"],
      search: ["grep", "glob"],
      write: ["edit", "create"],
      shell: ["bash"],
      web: ["web_fetch"],
      ask: ["ask_user"],
    },
    mcpTool: /^.+?-(.+)/,
  },
  opencode: {
    title: "OpenCode",
    skills: ".agents/skills",
    settings: "opencode.json",
    client: /^opencode/,
    // Our plugin sets it.
    sessionVariable: "RSA_OPENCODE_SESSION_ID",
    tools: {
      read: ["read"],
      search: ["grep", "glob"],
      write: ["edit", "write"],
      shell: ["bash"],
      web: ["webfetch"],
      ask: ["question"],
    },
    mcpTool: /^(?!plan_).+?_(.+)/,
  },
  cursor: {
    title: "Cursor",
    skills: ".agents/skills",
    settings: ".cursor/mcp.json",
    client: /^cursor/,
    tools: {},
    mcpTool: /^MCP:(.+)/,
  },
};

export const HOST_NAMES = Object.keys(HOSTS) as HostName[];

export const SKILL_FOLDERS = [...new Set(HOST_NAMES.map((host) => HOSTS[host].skills))];
