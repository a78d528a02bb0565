import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { compileManifest } from "@rsa/compiler";
import { expect, test } from "vitest";
import { RSA, workspaceWith } from "./support/workspace.ts";

const root = fileURLToPath(new URL("..", import.meta.url));
const read = (page: string) => readFileSync(join(root, page), "utf8");
const blocksOf = (page: string) =>
  [...read(page).matchAll(/^```(\w+)(?: title="(.*)")?\n([\s\S]*?)^```$/gm)].map(([, language, title, text]) => ({
    language,
    title,
    text,
  }));

test.each(["README.md", "docs/manifest.md", "docs/variables.md", "docs/supervision.md"])(
  "the first manifest of %s is sound",
  (page) => {
    const { text } = blocksOf(page).find(({ language }) => language === "yaml");
    expect(compileManifest(text).diagnostics).toEqual([]);
  },
);

test("each recipe is sound", () => {
  const blocks = blocksOf("docs/recipes.md");
  const files = Object.fromEntries(blocks.flatMap(({ title, text }) => (title ? [[title, text]] : [])));
  expect(blocks.map(({ text }) => compileManifest(text, { files }).diagnostics)).toEqual([[], [], [], [], []]);
});

test("the guide to writing a skill works as written", async () => {
  const w = workspaceWith("");
  const commands = `rsa() { node "${RSA}" "$@"; }; rsa-compile() { node "${dirname(RSA)}/rsa-compile.js" "$@"; }; rm -rf skills/demo`;
  const shell = (line) => w.launch("bash", ["-c", `${commands}\n${line}`]).ended;
  w.write("package.json", JSON.stringify({ scripts: { test: "true" } }));
  for (const { language, title = "skill.yaml", text } of blocksOf("docs/writing-skills.md")) {
    if (language === "sh") expect((await shell(`set -e\n${text}`)).code).toBe(0);
    else if (language !== "console") w.write(`skills/bump-dep/${title}`, text);
    else
      for (const [, line, shown] of text.matchAll(/^\$ (.*)\n(.*)/gm))
        expect((await shell(line)).stdout).toContain(shown);
  }
});

test("the example of a test passes", async () => {
  const w = workspaceWith("");
  for (const { title, text } of blocksOf("docs/testing.md")) if (title) w.write(`skills/demo/${title}`, text);
  const { stdout } = await w.rsa("test");
  expect(read("docs/testing.md")).toContain(stdout.replaceAll("demo", "review"));
});

test("every link between the manual's pages leads somewhere", () => {
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [
    "README.md",
    ...readdirSync(join(root, "docs"))
      .filter((name) => name.endsWith(".md"))
      .map((name) => `docs/${name}`),
  ].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)].flatMap(([link, file, anchor]) => {
      const target = file === "" ? page : join(dirname(page), file);
      return existsSync(join(root, target)) && (!anchor || anchorsOf(target).includes(anchor))
        ? []
        : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});
