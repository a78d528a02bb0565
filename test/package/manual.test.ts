import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { compileManifest, compileSkill } from "@rsa/compiler";
import { expect, test } from "vitest";
import { projectWith } from "../support/sum-project.ts";
import { RSA, repository, workspaceWith } from "../support/workspace.ts";

const root = fileURLToPath(new URL("../..", import.meta.url));
const read = (page: string) => readFileSync(join(root, page), "utf8");
const blocksOf = (page: string) => blocksIn(read(page));
const blocksIn = (markdown: string) =>
  [...markdown.matchAll(/^```(\w+)(?: title="(.*)")?\n([\s\S]*?)^```$/gm)].map(([, language, title, text]) => ({
    language,
    title,
    text,
  }));

const PAGES = [
  "README.md",
  ...readdirSync(join(root, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

const isManifest = ({ language, text }) => language === "yaml" && /^initial_state:/m.test(text);

test.each(PAGES.filter((page) => blocksOf(page).some(isManifest)))(
  "each whole manifest of %s is as sound as it says",
  (page) => {
    const blocks = blocksOf(page);
    const files = Object.fromEntries(
      blocks.flatMap(({ title, text }) => (title ? [[title.replace(/^skills\/[^/]+\//, ""), text]] : [])),
    );
    const shown = [...read(page).matchAll(/^\S+ (?:error|warning)\[([\w-]+)\]/gm)].map(([, code]) => code);
    // A manifest that the page says where to save may name the folders beside it, so it is compiled on disk.
    const w = workspaceWith("");
    for (const { title, text } of blocks) if (title) w.write(title, text);
    const compile = ({ title, text }) =>
      title ? compileSkill(join(w.dir, dirname(title))) : compileManifest(text, { files });
    const found = blocks.filter(isManifest).flatMap((block) => compile(block).diagnostics);
    expect(found.map(({ code }) => code)).toEqual(shown);
  },
);

/**
 * Does what a page says: saves its titled blocks, runs its commands, and looks for each line of output.
 * It starts in a repository with the files of `project`, or else in an empty folder.
 */
async function follow(text: string, project?: Record<string, string>) {
  const w = workspaceWith("");
  rmSync(join(w.dir, "skills"), { recursive: true });
  // The workspace is also the home folder, where npm keeps its logs.
  w.write(".gitignore", ".npm");
  w.write(".gitconfig", "[user]\nname = t\nemail = t@example.invalid\n");
  if (project) repository(w, project);
  const commands = `rsa() { node "${RSA}" "$@"; }; rsa-compile() { node "${dirname(RSA)}/rsa-compile.js" "$@"; }`;
  const shell = (line) => w.launch("bash", ["-c", `${commands}\n${line}`]).ended;
  w.env.npm_config_update_notifier = "false";
  for (const block of blocksIn(text)) {
    if (block.title) w.write(block.title, block.text);
    else if (block.language === "sh") expect(await shell(`set -e\n${block.text}`)).toMatchObject({ code: 0 });
    else
      for (const step of block.text.split(/^\$ /m).slice(1)) {
        const [line, ...shown] = step.trimEnd().split("\n");
        const { code, stdout, stderr } = await shell(line);
        for (const output of shown) expect(stdout + stderr, line).toContain(output);
        expect(code, line).toBe(step.includes("\nRefused") ? 1 : 0);
      }
  }
  return { ...w, shell };
}

test("the README's example works as written", async () => {
  await follow(read("README.md").split(/^## A gate.*/m)[1], projectWith("a - b"));
});

test("the tutorial works as written, and ends in a hook that denies an edit", async () => {
  const w = await follow(read("docs/tutorial.md"));
  await w.shell("CLAUDE_CODE_SESSION_ID=s1 rsa invoke bump-dep");
  const [{ command }] = JSON.parse(w.read(".claude/settings.local.json")).hooks.PreToolUse[0].hooks;
  const edit = { hook_event_name: "PreToolUse", session_id: "s1", tool_name: "Edit", tool_input: {} };
  const answer = await w.shell(`echo '${JSON.stringify(edit)}' | ${command}`);
  expect(answer.json().hookSpecificOutput.permissionDecision).toBe("deny");
});

test("the recipes work as written", async () => {
  await follow(`\`\`\`sh\ngit branch -M main\n\`\`\`\n${read("docs/recipes.md")}`, {});
});

test.each(["evidence", "plain-skills", "testing"])("the example of docs/%s.md works as written", async (page) => {
  await follow(read(`docs/${page}.md`), {});
});

test("every link between the manual's pages leads somewhere", () => {
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)].flatMap(([link, file, anchor]) => {
      const target = file === "" ? page : join(dirname(page), file);
      return existsSync(join(root, target)) && (!anchor || anchorsOf(target).includes(anchor))
        ? []
        : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});
