// Making and printing diagnostics.

export { formatGithub, workflowCommand } from "../diagnostics/github.ts";
export { formatPretty } from "../diagnostics/pretty.ts";
export { failing } from "../diagnostics/report.ts";
export { displayPath, SourceText } from "../diagnostics/source-text.ts";
