import "../support/package-files.ts";
import { spawnSync } from "node:child_process";
import { lstatSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { staysTextInBatchFile } from "@rsa/adapters/spawner";
import { afterEach, describe, expect, test, vi } from "vitest";
import { fromCursor, toCursor } from "../../interpreter/src/front-ends/hooks/cursor.ts";
import { diagnose } from "../../interpreter/src/front-ends/hosts/doctor.ts";
import { installSkill } from "../../interpreter/src/front-ends/hosts/install.ts";
import { writePlugin } from "../../interpreter/src/front-ends/hosts/plugin.ts";
import { markCopy } from "../../interpreter/src/front-ends/hosts/setup/copy-marks.ts";
import { lastingNode } from "../../interpreter/src/front-ends/hosts/setup/launcher.ts";
import { uninstall } from "../../interpreter/src/front-ends/hosts/uninstall.ts";
import { HOME_VARIABLES } from "../../interpreter/src/workspace/host-homes.ts";
import { repository, workspaceWith } from "../support/workspace.ts";

afterEach(() => vi.unstubAllEnvs());

function project() {
  const w = workspaceWith("\n  A: { tools: [view_file], transitions: { GO: DONE } }\n  DONE:", "", {
    "SKILL.md": "<!-- REACTIVE BOOTLOADER -->",
  });
  vi.stubEnv("HOME", join(w.dir, "home"));
  for (const name of [...HOME_VARIABLES, "CODEX_SANDBOX_NETWORK_DISABLED"]) vi.stubEnv(name, "");
  const install = (host, options = {}, skill = "demo") =>
    installSkill(w.dir, skill, { host: host.split(" "), ...options });
  const doctor = async () => (await diagnose(w.dir)).map(({ status, message }) => `${status} ${message}`).join("\n");
  const edit = (file, from, to) => w.write(file, w.read(file).replace(from, to));
  const link = (path, target) => {
    mkdirSync(dirname(join(w.dir, path)), { recursive: true });
    symlinkSync(target, join(w.dir, path));
  };
  const isThere = (path) => lstatSync(join(w.dir, path), { throwIfNoEntry: false }) !== undefined;
  return { ...w, install, doctor, edit, link, isThere };
}

describe("a copy of a bundled skill", () => {
  const COPIES = [".claude/skills/triage-issue", ".agents/skills/triage-issue"];
  async function installedAs(version) {
    const w = project();
    await w.install("claude codex", {}, "triage-issue");
    const present = w.read(`${COPIES[0]}/skill.yaml`);
    for (const copy of COPIES) {
      w.edit(`${copy}/skill.yaml`, /^version:.*/m, `version: ${version}`);
      markCopy(join(w.dir, copy), true);
    }
    return { ...w, present, manifests: () => COPIES.map((copy) => w.read(`${copy}/skill.yaml`)) };
  }

  test.each(["triage-issue", undefined])(
    "is upgraded for every host by install %s, whatever its line ends",
    async (skill) => {
      const w = await installedAs("0.0.1");
      w.edit(`${COPIES[0]}/SKILL.md`, /\n/g, "\r\n");
      expect((await installSkill(w.dir, skill, { host: ["claude"] })).changed).toEqual(COPIES);
      expect(w.manifests()).toEqual([w.present, w.present]);
    },
  );

  test("is kept if it is newer", async () => {
    const w = await installedAs("10.0.0");
    expect(await w.install("claude", {}, "triage-issue")).toMatchObject({
      changed: [],
      notes: COPIES.map(() => expect.stringContaining("newer")),
    });
  });

  test("is kept if it is edited, and a further host gets the edits", async () => {
    const w = project();
    await w.install("claude", {}, "triage-issue");
    w.write(`${COPIES[0]}/notes.md`, "Mine");
    w.edit(`${COPIES[0]}/skill.yaml`, /$/, "# Mine\n");
    const { notes } = await w.install("codex", {}, "triage-issue");
    expect(notes.join()).toContain("in notes.md (only in the copy), skill.yaml.");
    await uninstall(w.dir, undefined);
    expect(COPIES.map((copy) => w.read(`${copy}/notes.md`))).toEqual(["Mine", "Mine"]);
  });
});

test("install names what is in its way, and then has changed nothing", async () => {
  const w = project();
  w.write(".codex", "");
  await expect(w.install("claude codex")).rejects.toThrow(/^\.codex is in the way/);
  w.link(".agents", "gone");
  await expect(w.install("claude gemini")).rejects.toThrow(/^\.agents is a link to nothing/);
  expect([".mcp.json", ".claude"].filter(w.isThere)).toEqual([]);
});

test("uninstall takes back its own links and approvals, and no others", async () => {
  const w = project();
  const approval = '{"permissions": {"allow": ["mcp__rsa"]}}';
  repository(w, {});
  w.write(".claude/settings.local.json", approval);
  w.link(".claude/skills/demo", "../../skills/demo");
  await w.install("claude codex", { allow: true });
  rmSync(join(w.dir, "skills/demo"), { recursive: true });
  await uninstall(w.dir, undefined);
  expect([".claude/skills/demo", ".agents/skills/demo"].map(w.isThere)).toEqual([true, false]);
  expect(w.read(".claude/settings.local.json")).toBe(approval);
  expect(w.has(".git/info/exclude") ? w.read(".git/info/exclude") : "").not.toContain("rsa install");
});

describe("doctor", () => {
  test.each([
    ["claude", "home/.claude/settings.json", '{"disableAllHooks": true}', "disableAllHooks"],
    ["gemini", "home/.gemini/settings.json", '{"hooksConfig": {"enabled": false}}', "hooksConfig.enabled"],
    ["codex", "home/.codex/config.toml", "[features]\nhooks = false", "features.hooks"],
  ])("does not call the hooks of %s ok if %s switches them off", async (host, file, text, key) => {
    const w = project();
    w.write(file, text);
    await w.install(host, { enforce: true });
    const said = await w.doctor();
    expect(said).toContain(`switches rsa off with "${key}"`);
    expect(said).not.toContain("ok The hooks");
  });

  test("finds a narrowed hook, which install mends", async () => {
    const w = project();
    await w.install("claude", { enforce: true });
    const whole = JSON.parse(w.read(".claude/settings.local.json"));
    w.edit(".claude/settings.local.json", "Edit|Write|", "Edit|");
    expect(await w.doctor()).toContain("problem The hooks are missing or narrowed for PreToolUse.");
    await w.install("claude");
    expect(JSON.parse(w.read(".claude/settings.local.json"))).toEqual(whole);
  });

  test("names the variables that the project reads and the host drops, until they are passed on", async () => {
    const w = project();
    repository(w, { "app.py": 'os.environ["APP_MODE"]\n' });
    for (const name of ["APP_MODE", "UNREAD_MODE", "VIRTUAL_ENV"]) vi.stubEnv(name, "hidden-value");
    await w.install("codex");
    const lost = async () => /will not get (.*), so/.exec(await w.doctor())?.[1].split(", ") ?? [];
    expect((await lost()).filter((name) => /MODE|VIRTUAL/.test(name))).toEqual(["APP_MODE", "VIRTUAL_ENV"]);
    await expect(w.install("codex", { env: ["APP_MODE=1"] })).rejects.toThrow("without values");
    await w.install("codex", { env: ["APP_MODE"] });
    expect(await lost()).not.toContain("APP_MODE");
    expect(w.read(".codex/config.toml")).toMatch(/^env_vars = .*"APP_MODE"/m);
    expect(w.read(".codex/config.toml")).not.toContain("hidden-value");
  });
});

test("settings name the path to Homebrew's Node that outlasts an upgrade", () => {
  const w = project();
  w.write("Cellar/node@22/22.1.0/bin/node", "");
  const node = join(w.dir, "Cellar/node@22/22.1.0/bin/node");
  expect(lastingNode(node)).toBe(node);
  w.link("opt/node@22", "../Cellar/node@22/22.1.0");
  expect(lastingNode(node)).toBe(join(w.dir, "opt/node@22/bin/node"));
});

test("a plugin holds a copy of the skill and no path of this machine", async () => {
  const w = project();
  const folder = join(w.dir, "plugins/team");
  const { changed } = await writePlugin(w.dir, "demo", folder, {});
  expect(lstatSync(join(folder, "skills/demo")).isDirectory()).toBe(true);
  for (const file of changed.filter((path) => path.endsWith(".json")))
    expect(w.read(file.slice(w.dir.length))).not.toContain(w.dir);
  expect((await writePlugin(w.dir, "demo", folder, {})).changed).toEqual([]);
  await expect(writePlugin(w.dir, "demo", w.dir, {})).rejects.toThrow("a folder of its own");
});

test("Cursor's hook always names a permission, and denies what `require` does", async () => {
  const w = project();
  await w.install("cursor", { require: ["src/**"] });
  const [{ command }] = JSON.parse(w.read(".cursor/hooks.json")).hooks.preToolUse;
  const answer = (input) => JSON.parse(spawnSync(command, { shell: true, input, encoding: "utf8" }).stdout);
  const writing = (file_path) =>
    `\uFEFF${JSON.stringify({ hook_event_name: "preToolUse", conversation_id: "c", workspace_roots: [w.dir], tool_name: "Write", tool_input: { file_path } })}`;
  expect([writing("src/a.js"), writing("a.md"), "{"].map((input) => answer(input).permission)).toEqual([
    "deny",
    "allow",
    "allow",
  ]);
  const isPassedOver = (status, loop_count) =>
    fromCursor({ hook_event_name: "stop", status, loop_count }).stop_hook_active;
  expect([isPassedOver("completed", 0), isPassedOver("completed", 1), isPassedOver("aborted", 0)]).toEqual([
    false,
    true,
    true,
  ]);
  expect(toCursor("Stop", { reason: "Go on." })).toEqual({ followup_message: "Go on." });
});

test("a batch file gets no argument that cmd.exe would read as a command", () => {
  const given = [["a & b", '"quoted"'], ['"& calc'], ['"', "|x"], ["a\nb"]];
  expect(given.map(staysTextInBatchFile)).toEqual([true, false, false, false]);
});
