import { join } from "node:path";
import { expect, test } from "vitest";
import { repository, workspaceWith } from "../support/workspace.ts";

const PLAIN = "---\nname: notes\ndescription: Write notes.\n---\n\nAlways give a summary. Never guess.\n";
const SUMMARY = "{ says: Always give a summary., gate: WORK.FINISHED }";

test("a draft reaches a person only when it is sound, tested and lists each rule", async () => {
  const w = workspaceWith("");
  repository(w, { "vendor/notes/SKILL.md": PLAIN });
  const input = { skill: "vendor/notes", into: "skills/ours" };
  const run = await w.interpreter().start(join(import.meta.dirname, "../../skills/enforce-skill"), { input });
  const first = w.read("skills/ours/skill.yaml");
  async function draft(rules: string, signal = "") {
    w.write("skills/ours/skill.yaml", first.replace("[]", `[${rules}]`).replace("      FINISHED:", `${signal}$&`));
    return JSON.stringify(await run.emit({ type: "DRAFTED" }));
  }
  const whole = `${SUMMARY}, { says: Never guess., unenforced: No gate sees a guess. }`;

  w.write("vendor/notes/SKILL.md", PLAIN.replace(" Never guess.", ""));
  expect(await draft(SUMMARY)).toContain("keeps its words");
  w.write("vendor/notes/SKILL.md", PLAIN);
  expect(await draft(SUMMARY)).toContain("unlisted-rule");
  expect(await draft(whole, "      SKIP: DONE\n")).toContain("untested: SKIP");
  await draft(whole);
  expect((await run.question()).text).toMatch(/Always give a summary.*WORK.FINISHED.*No gate sees a guess/s);
  expect((await run.respond({ choice: "approve" })).transitioned).toBe(false);
  expect((await run.respond({ choice: "approve" }, { fromPerson: true })).view.state).toBe("DONE");
});
