import { HOSTS, type HostName, type ToolKind } from "./hosts.ts";

/** What skills and hosts call their tools, in lower case. */
const NAMES: Record<ToolKind, string> = {
  read: "view_file view_code_item view_file_outline view_image view read read_file read_many_files",
  search: "grep_search find_by_name list_dir list_directory codebase_search search_file_content grep glob ls",
  write:
    "write_to_file replace_file_content multi_replace_file_content write write_file create create_file edit edit_file " +
    "multiedit notebookedit replace apply_patch patch str_replace_editor delete_file delete",
  shell: "run_command run_shell_command run_terminal_cmd exec_command bash shell powershell",
  web: "search_web read_url_content web_search web_fetch websearch webfetch google_web_search",
  ask: "ask_question ask_user askuserquestion request_user_input notify_user question",
};

const KINDS = new Map(
  Object.entries(NAMES).flatMap(([kind, names]) => names.split(" ").map((name) => [name, kind as ToolKind])),
);

/** `Edit(src/**)` is of the kind of `Edit`. */
const kindOf = (name: string): ToolKind | undefined => KINDS.get(name.replace(/\(.*/, "").toLowerCase());

/** A state's tools under the names that this host's model knows. */
export function toolsOn(host: HostName, tools: string[]): string[] {
  const names: Partial<Record<ToolKind, string[]>> = HOSTS[host].tools;
  const translate = (tool: string): string[] => {
    const kind = kindOf(tool);
    return (kind && names[kind]) ?? [tool];
  };
  return [...new Set(tools.flatMap(translate))];
}

/** Whether a tool of the host, or of another server, writes files. */
export const isWriteTool = (host: HostName, used: string): boolean =>
  (kindOf(used) ?? kindOf(HOSTS[host].mcpTool?.exec(used)?.[1] ?? "")) === "write";

/** A hook is not told whether another server's tool only reads, so its name has to say. */
const READS = /(?<![a-z])(get|list|read|search|find|view|show|describe)(?![a-z])/;

/** Parts the words of a name such as `DescribeInstances`. */
const wordsOf = (name: string): string =>
  name.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, "_").toLowerCase();

/**
 * Whether a state with these tools lets the host use `used`. Only writing, the web and other servers' tools can be
 * denied: hosts read through the shell, and a subagent is held to the same state.
 */
export function allows(host: HostName, tools: string[], used: string): boolean {
  const isListed = (kind: ToolKind | undefined): boolean => kind !== undefined && tools.map(kindOf).includes(kind);
  const names = (tool: string): boolean =>
    tool.endsWith("*") ? used.startsWith(tool.slice(0, -1)) : tool === used || used.startsWith(`${tool}__`);
  if (tools.some(names)) return true;
  const kind = kindOf(used);
  if (kind) return (kind !== "write" && kind !== "web") || isListed(kind);
  const bare = HOSTS[host].mcpTool?.exec(used)?.[1];
  if (bare === undefined) return true;
  return bare.includes("reactive_") || READS.test(wordsOf(bare)) || tools.includes(bare) || isListed(kindOf(bare));
}
