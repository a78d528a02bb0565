import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { RSA, workspaceWith } from "../support/workspace.ts";

const WORDS = `# Notes

Write \`{{name}}\`, \\{{this}} and \${{{that}}} as they are.

## Draft

You **must** name a
source.

\`\`\`sh
# Never a heading
\`\`\`

## Send

**Never hurry**.`;
const PLAIN = `---\nname: notes\ndescription: Write notes.\n---\n\n${WORDS}\n`;

const ENFORCED = `name: ours
initial_state: A
original:
  skill: ../../vendor/notes
  rules:
    - { says: You must name a source., gate: A.GO }
    - { says: Never hurry., unenforced: No gate sees haste. }
states:
  A:
    quotes: [Draft]
    description: Then send GO.
    transitions: { GO: { target: DONE, guard: payload.source }, SKIP: DONE }
  DONE:
`;

function project(text = PLAIN) {
  const w = workspaceWith("");
  w.write("vendor/notes/SKILL.md", text);
  const run = (command: string, ...args: string[]) =>
    w.launch(process.execPath, [join(dirname(RSA), `${command}.js`), ...args]).ended;
  return { ...w, run };
}

test.each([
  ["as it is", PLAIN],
  ["with a BOM and CRLF", `\uFEFF${PLAIN.replaceAll("\n", "\r\n")}`],
])("init keeps the words of a plain skill, saved %s, and a run starts from them", async (_, text) => {
  const w = project(text);
  expect((await w.run("rsa", "validate", "vendor/notes")).stderr).toContain("`rsa init ./vendor/notes`");
  expect((await w.run("rsa", "init", "vendor/notes")).code).toBe(0);
  const entry = w.read("vendor/notes/SKILL.md").replaceAll("\r", "");
  expect(entry.replace(/<!-- REACTIVE.*END REACTIVE BOOTLOADER -->\n\n/s, "")).toBe(PLAIN);
  expect((await w.run("rsa-compile", "--strict", "vendor/notes")).code).toBe(0);
  expect([
    (await w.run("rsa", "test", "vendor/notes", "--strict")).code,
    w.has("vendor/notes/skill.machine.ts"),
  ]).toEqual([0, false]);
  const { prompt } = await (await w.interpreter().start(join(w.dir, "vendor/notes"))).view();
  expect(prompt).toBe(`${WORDS}\n\nWhen all of that is done, send FINISHED with a summary.`);
});

test("beside someone else's skill, its updates arrive and a changed rule is noticed", async () => {
  const w = project();
  expect((await w.run("rsa", "init", "ours", "--from", "vendor/notes")).code).toBe(0);
  const rules = () => w.run("rsa", "rules", "ours");
  expect(await rules()).toMatchObject({ code: 1, stdout: expect.stringContaining("Never hurry") });
  w.write("skills/ours/skill.yaml", ENFORCED);
  await w.run("rsa-compile", "skills/ours");
  await w.run("rsa", "install", "ours", "--host", "claude");
  const check = () => w.run("rsa-compile", "--check", "--strict", ".claude/skills/ours");
  expect([(await rules()).code, (await check()).code, w.read("vendor/notes/SKILL.md")]).toEqual([0, 0, PLAIN]);

  w.write("vendor/notes/SKILL.md", PLAIN.replace("name a\nsource", "name two sources"));
  const { code, stdout, stderr } = await check();
  expect([code, (await rules()).code]).toEqual([1, 1]);
  expect(stdout + stderr).toMatch(/changed-rule[\s\S]*unlisted-rule/);
  const { prompt } = await (await w.interpreter().start("ours")).view();
  expect(prompt).toMatch(/^## Draft\n\nYou \*\*must\*\* name two sources.*```\n\nThen send GO.$/s);
});

test.each([
  ["gate: A.GO", "gate: A.SKIP", "has no gate"],
  ["gate: A.GO", "gate: A.GOO", "Did you mean `A.GO`"],
  [", unenforced: No gate sees haste.", "", "does not say what enforces it"],
  ["[Draft]", "[Drafts]", "Did you mean `Draft`"],
])("%s cannot become %j", async (before, after, words) => {
  const w = project();
  w.write("skills/ours/skill.yaml", ENFORCED.replace(before, after));
  await expect(w.interpreter().start("ours")).rejects.toThrow(words);
});

test("init writes a module where xstate is installed", async () => {
  const w = project();
  w.write("node_modules/xstate/package.json", "{}");
  await w.run("rsa", "init", "fresh");
  expect(w.has("skills/fresh/skill.machine.ts")).toBe(true);
});
