import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { workspaceWith } from "./support/workspace.ts";

const ROOT = join(import.meta.dirname, "..");

/** A skill with this prompt, and a copy of the package whose cache is the test's own. */
function project(prompt: string, top = "", files = {}) {
  const w = workspaceWith("\n  A: { transitions: { GO: A } }", top, { "states/a.md": prompt, ...files });
  for (const part of ["bin", "commands"])
    fs.cpSync(join(ROOT, "dist", part), join(w.dir, "package/dist", part), { recursive: true });
  fs.mkdirSync(join(w.dir, "package/node_modules"));
  fs.symlinkSync(join(ROOT, "node_modules/better-sqlite3"), join(w.dir, "package/node_modules/better-sqlite3"));
  const cache = join(w.dir, "package/node_modules/.cache/rsa-statecharts/templates");
  const commands = join(w.dir, "package/dist/commands");
  const rsa = async (verb, ...args) =>
    (await w.launch(process.execPath, ["package/dist/bin/rsa.js", verb, "demo", ...args, "--json"]).ended).json();
  const chunkWith = (text) =>
    fs.readdirSync(commands).find((name) => fs.readFileSync(join(commands, name), "utf8").includes(text));
  return {
    ...w,
    rsa,
    cache,
    entry: () => join(cache, fs.readdirSync(cache)[0]),
    start: async (name) => (await rsa("invoke", "--payload", JSON.stringify({ name }))).prompt,
    removeCompiler: () => fs.rmSync(join(commands, chunkWith("function compileTemplate("))),
  };
}

test("a template is compiled once, and its text stays text", async () => {
  const text = `"'\`\\ \${1} */ \u2028 é😀 });process.exit(9);//`;
  const w = project(`${text} {{name}}`);
  expect(await w.start("Ada")).toBe(`${text} Ada`);
  expect(fs.readFileSync(w.entry(), "utf8")).not.toContain("Ada");
  w.removeCompiler();
  expect(await w.start("Bo")).toBe(`${text} Bo`);
});

test("so is a deliverable, for each kind of file, with what it reads", async () => {
  const outputs = ["out.md", "out.html"];
  const top = `deliverable_projections: ${JSON.stringify(outputs.map((output) => ({ template: "t.hbs", output })))}`;
  const w = project("Go on.", top, { "t.hbs": "{{name}} {{transitions.length}}" });
  await w.start("<");
  await w.rsa("emit", "GO");
  w.removeCompiler();
  await w.rsa("emit", "GO");
  expect(outputs.map(w.read)).toEqual(["< 2", "&lt; 2"]);
});

test("an entry that is damaged, or is another template's, is made again", async () => {
  const w = project("Hello {{name}}");
  await w.start("Ada");
  const whole = fs.readFileSync(w.entry(), "utf8");
  const damages = [
    whole.replace('\\"Hello', '\\"Jello'),
    whole.replaceAll("Hello", "Jello"),
    whole.slice(0, whole.indexOf("\n")),
  ];
  for (const damaged of damages) {
    expect(damaged).not.toBe(whole);
    fs.writeFileSync(w.entry(), damaged);
    expect([(await w.rsa("state")).prompt, fs.readFileSync(w.entry(), "utf8")]).toEqual(["Hello Ada", whole]);
  }
});

test("a template works where no cache can be written", async () => {
  const w = project("Hello {{name}}");
  w.write("package/node_modules/.cache", "");
  expect(await w.start("Ada")).toBe("Hello Ada");
});
