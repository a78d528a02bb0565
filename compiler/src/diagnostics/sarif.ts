import type { JsonObject, Place, Remark } from "@rsa/schemas";
import { CATALOGUE } from "./catalogue.ts";

/** A SARIF 2.1.0 log of one run. */
export function toSarif(diagnostics: readonly Remark[], version: string): JsonObject {
  const rules = Object.entries(CATALOGUE).map(([id, { severity, summary, explanation, help }]) => ({
    id,
    shortDescription: { text: summary },
    fullDescription: { text: explanation },
    help: { text: help },
    defaultConfiguration: { level: severity },
  }));
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "rsa-compile", version, rules } },
        columnKind: "utf16CodeUnits",
        results: diagnostics.map(resultOf),
      },
    ],
  };
}

function resultOf(diagnostic: Remark): JsonObject {
  const { code, severity, message, help, excerpt, path = [] } = diagnostic;
  const steps = path.map((step) => ({ location: { ...locationOf(step), message: { text: step.message } } }));
  return {
    ruleId: code,
    ruleIndex: Object.keys(CATALOGUE).indexOf(code),
    level: severity,
    message: { text: `${message} ${help}` },
    locations: [locationOf(diagnostic, excerpt?.length)],
    ...(steps.length > 0 && { codeFlows: [{ threadFlows: [{ locations: steps }] }] }),
  };
}

function locationOf({ file, line, column }: Place, length?: number): JsonObject {
  return {
    physicalLocation: {
      artifactLocation: { uri: file.split("/").map(encodeURIComponent).join("/") },
      region: { startLine: line, startColumn: column, ...(length && { endColumn: column + length }) },
    },
  };
}
