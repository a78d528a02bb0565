import type { Remark } from "@rsa/schemas";

const escapeData = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent);
const escapeProperty = (text: string): string => text.replace(/[%\r\n:,]/g, encodeURIComponent);

/** Returns a workflow command, which GitHub Actions shows as an annotation. */
export function workflowCommand(level: string, properties: Record<string, string | number>, text: string): string {
  const listed = Object.entries(properties).map(([name, value]) => `${name}=${escapeProperty(String(value))}`);
  return `::${level} ${listed.join(",")}::${escapeData(text)}`;
}

export function formatGithub({ severity, file, line, column, code, message, help, path = [] }: Remark): string {
  const text = [message, ...path.map((step, index) => `${index + 1}. ${step.message}`), help].join("\n");
  return workflowCommand(severity === "note" ? "notice" : severity, { file, line, col: column, title: code }, text);
}
