import type { Remark } from "@rsa/schemas";

const escapeData = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent);
const escapeProperty = (text: string): string => text.replace(/[%\r\n:,]/g, encodeURIComponent);

/** A workflow command, which GitHub Actions shows as an annotation on the line. */
export function formatGithub({ severity, file, line, column, code, message, help, path = [] }: Remark): string {
  const text = [message, ...path.map((step, index) => `${index + 1}. ${step.message}`), help].join("\n");
  return `::${severity === "note" ? "notice" : severity} file=${escapeProperty(file)},line=${line},col=${column},title=${code}::${escapeData(text)}`;
}
