import { readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { isJsonObject } from "@rsa/schemas";
import { yamlComments } from "../1-parse/comments.ts";
import { Document } from "../1-parse/document.ts";
import { fencedStart } from "../1-parse/front-matter.ts";
import { Report } from "../diagnostics/report.ts";
import { SourceText } from "../diagnostics/source-text.ts";
import { quote } from "../machine/model/wording.ts";
import { ENTRY_FILE, isSkillName, LONGEST_DESCRIPTION, NAME_RULE } from "../node/entry-file.ts";
import type { ReadSkill } from "./rule.ts";

const code = "invalid-skill-md";

/** Notes a SKILL.md that a host cannot use, because hosts skip such a file silently. */
export function skillMd({ document, files, dir }: ReadSkill): void {
  if (!files.list(".").includes(ENTRY_FILE)) return;
  const { report } = document;
  const source = files.read(ENTRY_FILE);
  if (!(source instanceof SourceText)) {
    document.complain({ ...source, code, at: "" });
    return;
  }
  const fenced = fencedStart(source.text);
  if (!fenced) {
    report.add(source.diagnose({ code, message: `${ENTRY_FILE} does not start with front matter.` }));
    return;
  }
  const yaml = new SourceText(source.file, `---\n${fenced.inner}`);
  report.ignores.add(yaml, yamlComments(yaml.text));
  if (dir !== undefined && readFileSync(join(dir, ENTRY_FILE), "utf8").startsWith("\uFEFF")) {
    const message = `${ENTRY_FILE} starts with a byte order mark, behind which a host may not see its front matter.`;
    report.add(source.diagnose({ code, message, help: "Save it as UTF-8 without a BOM." }));
  }

  const found = new Report();
  const front = new Document(yaml, found);
  const [fault] = found.remarks.diagnostics.filter(({ severity }) => severity === "error");
  if (fault)
    report.add({ ...fault, code, severity: "note", message: `The front matter is not valid YAML. ${fault.message}` });
  else
    for (const one of faultsOf(front.data, dir && basename(resolve(dir)))) report.add(front.locate({ code, ...one }));
}

function* faultsOf(data: unknown, folder?: string): Iterable<{ at: string; message: string; help?: string }> {
  const { name, description } = isJsonObject(data) ? data : { name: undefined, description: undefined };
  if (typeof name !== "string") {
    yield { at: "/name", message: "The front matter has no `name` that is text." };
  } else if (!isSkillName(name)) {
    yield { at: "/name", message: `${quote(name)} cannot name a skill.`, help: NAME_RULE };
  } else if (folder !== undefined && name !== folder) {
    yield { at: "/name", message: `The folder is named ${quote(folder)}.`, help: "Give the two the same name." };
  }
  if (typeof description !== "string" || description.trim() === "") {
    yield { at: "/description", message: "The front matter has no `description` that is text." };
  } else if ([...description].length > LONGEST_DESCRIPTION) {
    const message = `The description has more than ${LONGEST_DESCRIPTION} characters.`;
    yield { at: "/description", message, help: "Shorten it." };
  }
}
