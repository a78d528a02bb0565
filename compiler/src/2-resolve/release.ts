import { isJsonObject } from "@rsa/schemas";
import { Document } from "../1-parse/document.ts";
import { explain } from "../1-parse/explain.ts";
import { errorsOf } from "../1-parse/validate.ts";
import { validateRelease } from "../1-parse/validators.generated.js";
import { CATALOGUE } from "../diagnostics/catalogue.ts";
import { Report } from "../diagnostics/report.ts";
import { SourceText } from "../diagnostics/source-text.ts";
import { quote } from "../machine/model/wording.ts";
import type { Scope } from "./scope.ts";

const RELEASE_FILE = "skill-release.json";
const REPEATED = { skillId: "name", version: "version", reactiveSchemaVersion: "schema_version" } as const;
const code = "release-mismatch";

/** No run reads the release file, so whatever is wrong with it is a warning. */
export function checkRelease({ files, manifest, document }: Scope): void {
  if (!files.list(".").includes(RELEASE_FILE)) return;
  const source = files.read(RELEASE_FILE);
  if (!(source instanceof SourceText)) {
    document.complain({ ...source, code, at: "" });
    return;
  }

  // JSON is YAML, and read as such its values have positions.
  const found = new Report();
  const release = new Document(source, found);
  const { data } = release;
  if (data !== undefined) for (const error of errorsOf(validateRelease, data)) release.complain(explain(error, data));
  for (const [key, manifestKey] of Object.entries(REPEATED)) {
    const [value, expected] = [isJsonObject(data) ? data[key] : undefined, manifest[manifestKey]];
    if (typeof value !== "string" || expected === undefined || value === expected) continue;
    const message = `${quote(key)} is ${quote(value)}, but the manifest's ${quote(manifestKey)} is ${quote(expected)}.`;
    release.complain({ code, message, at: `/${key}` });
  }
  for (const diagnostic of found.remarks.diagnostics) {
    const help =
      diagnostic.code === code ? diagnostic.help : "Make it valid JSON that meets skill-release.schema.json.";
    document.report.add({ ...diagnostic, code, severity: CATALOGUE[code].severity, help });
  }
}
