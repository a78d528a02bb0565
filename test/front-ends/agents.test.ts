import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { getStaticTOMLValue, parseTOML } from "toml-eslint-parser";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { bootloaderSection } from "../../interpreter/src/front-ends/hosts/entry-point.ts";
import { connect } from "../support/mcp.ts";
import { packedApp } from "../support/packed.ts";
import { RSA, repository, workspaceWith } from "../support/workspace.ts";

const SKILLS = join(import.meta.dirname, "../../skills");
const STATES = "\n  A: { transitions: { GO: DONE } }\n  DONE:";
const rsa = (w, ...args) => w.launch(process.execPath, [RSA, ...args]).ended;
const frontMatterOf = (text) => parse(text.split("---\n")[1]);
const schemaOf = (file) =>
  fileURLToPath(new URL(/\$schema=(\S+)/.exec(fs.readFileSync(file, "utf8"))[1], pathToFileURL(file)));

describe("bootloader and preflight", () => {
  test("the bootloader says only what this skill needs", async () => {
    const plain = (await workspaceWith(STATES).rsa("bootloader", "--json")).json();
    expect(plain).toMatchObject({ skill: "demo", runtime_version: "0.22.0", bootloader_version: "1" });
    expect(plain.instructions).toMatch(/compaction.*rsa state demo.*rsa emit demo/s);
    expect(plain.instructions).not.toMatch(/RUNTIME_READY|gate|bypass|axi/);

    const states =
      "\n  A: { transitions: { RUNTIME_READY: B } }\n  B: { human_gate: { type: approval, require_person: true }, transitions: { GO: DONE } }\n  DONE:";
    const { stdout } = await workspaceWith(states, "strict_execution: true").rsa("bootloader");
    expect(stdout).toMatch(/RUNTIME_READY.*compatible: true.*human gate.*rsa approve demo.*bypass/s);
  });

  test.each([
    [
      "runtime_requirements: { min_runtime_version: 0.9, required_capabilities: [state.runtime_actions] }",
      0,
      "has all",
    ],
    ["runtime_requirements: { min_runtime_version: 0.22.0 }", 0, "has all"],
    ["runtime_requirements: { min_runtime_version: 0.100.0 }", 1, "needs runtime 0.100.0"],
    ["runtime_requirements: { min_runtime_version: newest }", 1, "is not a version"],
    [
      "runtime_requirements: { required_capabilities: [evidence.local_registry, time.travel] }",
      1,
      "lacks time.travel.",
    ],
  ])("preflight of %s exits %i", async (top, code, said) => {
    expect(await workspaceWith(STATES, top).rsa("preflight")).toMatchObject({
      code,
      stdout: expect.stringContaining(said),
    });
  });
});

describe("init", () => {
  test.each(["my-skill", "123", "null"])("%s passes the strict check and runs", async (name) => {
    const w = workspaceWith(STATES);
    expect((await rsa(w, "init", name)).code).toBe(0);
    const check = [join(dirname(RSA), "rsa-compile.js"), "--check", "--strict", `skills/${name}`];
    expect((await w.launch(process.execPath, check).ended).code).toBe(0);
    expect(frontMatterOf(w.read(`skills/${name}/SKILL.md`)).name).toBe(name);
    for (const file of ["skill.yaml", "skill.test.yaml"])
      expect(fs.existsSync(schemaOf(join(w.dir, "skills", name, file)))).toBe(true);
    expect((await rsa(w, "test", name)).code).toBe(0);
    repository(w, { "rsa.config.json": '{"commands": {"test": ["test", "-e", "mended"]}}' });
    const run = await w.interpreter().start(name);
    const claim = async () => (await run.emit({ type: "WORK_DONE", payload: { summary: "It works" } })).view.state;
    expect(await claim()).toBe("WORK");
    w.write("mended", "");
    expect(await claim()).toBe("DONE");
    expect((await rsa(w, "bootloader", name)).stdout).not.toContain("contextUpdates");
  });

  test.each(["demo", "My Skill", "a--b", "x".repeat(65)])("refuses %s, and writes nothing", async (name) => {
    const w = workspaceWith(STATES);
    expect((await rsa(w, "init", name)).code).toBe(2);
    expect(fs.readdirSync(join(w.dir, "skills"), { recursive: true })).toHaveLength(2);
  });

  test("every bundled skill has what init makes, and the current bootloader", async () => {
    const { files } = (await rsa(workspaceWith(STATES), "init", "fresh", "--json")).json();
    const wanted = [...new Set(files.map((file) => file.split("/")[0]))];
    expect(wanted).toHaveLength(6);
    for (const name of fs.readdirSync(SKILLS).filter((entry) => fs.statSync(join(SKILLS, entry)).isDirectory())) {
      if (/^internal: true/m.test(fs.readFileSync(join(SKILLS, name, "skill.yaml"), "utf8"))) continue;
      expect(fs.readdirSync(join(SKILLS, name))).toEqual(expect.arrayContaining(wanted));
      expect(fs.existsSync(schemaOf(join(SKILLS, name, "skill.yaml")))).toBe(true);
      const text = fs.readFileSync(join(SKILLS, name, "SKILL.md"), "utf8");
      expect(text).toContain(bootloaderSection(name));
      expect(frontMatterOf(text)).toEqual({ name, description: expect.stringMatching(/^.{1,1024}$/) });
    }
  });
});

describe("install", () => {
  const fromJson = (text) => JSON.parse(text).mcpServers.rsa;

  test.each([
    ["claude", ".claude/skills", ".mcp.json", fromJson],
    ["cursor", ".agents/skills", ".cursor/mcp.json", fromJson],
    ["codex", ".agents/skills", ".codex/config.toml", (text) => getStaticTOMLValue(parseTOML(text)).mcp_servers.rsa],
  ])("for %s writes a launcher that starts the server, once", async (host, home, file, launcherIn) => {
    const w = workspaceWith(STATES);
    const install = async () => (await w.rsa("install", "--host", host, "--json")).json();
    expect((await install()).changed).toEqual([`${home}/demo`, `${home}/demo/SKILL.md`, file]);
    expect(fs.realpathSync(join(w.dir, home, "demo"))).toBe(join(w.dir, "skills/demo"));
    const written = w.read(file);
    expect(await install()).toMatchObject({ changed: [], notes: [] });
    expect(w.read(file)).toBe(written);
    expect((await (await connect(w, { launcher: launcherIn(written) })).call("state")).state).toBe("A");
  });

  test("copies a bundled skill, and keeps the user's edits to the copy", async () => {
    const w = workspaceWith(STATES);
    const install = async (skill) => (await rsa(w, "install", skill, "--host", "claude", "--json")).json();
    await install("ship-change");
    expect(fs.lstatSync(join(w.dir, ".claude/skills/ship-change")).isDirectory()).toBe(true);
    w.write(".claude/skills/ship-change/states/plan.md", "My plan");
    const kept = { changed: [], notes: [expect.stringMatching(/is kept.* in states\/plan\.md\./)] };
    for (const skill of ["ship-change", join(SKILLS, "ship-change")]) expect(await install(skill)).toMatchObject(kept);
    expect(w.read(".claude/skills/ship-change/states/plan.md")).toBe("My plan");
  });

  test.each([
    ["claude", ".mcp.json", '{\n"mcpServers": {', "is not valid JSON"],
    ["claude", ".mcp.json", Buffer.from("\uFEFF{}", "utf16le"), "UTF-8"],
    ["codex", ".codex/config.toml", "a = 1\nb = ", "is not valid TOML"],
  ])("for %s leaves a broken %s alone, and installs nothing", async (host, file, content, said) => {
    const w = workspaceWith(STATES);
    w.write(file, content);
    expect(await w.rsa("install", "--host", host)).toMatchObject({ code: 2, stderr: expect.stringContaining(said) });
    expect(fs.readFileSync(join(w.dir, file))).toEqual(Buffer.from(content));
    expect([w.has(".claude"), w.has(".agents")]).toEqual([false, false]);
  });

  test("from the packed package, the schema comment is relative and the launcher is that package's", async () => {
    const app = await packedApp();
    const w = workspaceWith(STATES);
    const installed = join(app.dir, "node_modules/rsa-statecharts");
    const run = (...args) =>
      w.launch(process.execPath, [join(installed, "dist/bin/rsa.js"), ...args, "--workspace", app.dir]).ended;
    await run("init", "fresh");
    const manifest = join(app.dir, "skills/fresh/skill.yaml");
    expect(fs.readFileSync(manifest, "utf8")).toContain("$schema=../../node_modules/");
    expect(fs.existsSync(schemaOf(manifest))).toBe(true);
    await run("install", "fresh", "--host", "claude");
    const launcher = fromJson(fs.readFileSync(resolve(app.dir, ".mcp.json"), "utf8"));
    expect(launcher.args[0]).toBe(fs.realpathSync(join(installed, "dist/bin/rsa.js")));
    execFileSync("git", ["init", "-q"], { cwd: app.dir });
    expect((await (await connect(w, { launcher })).call("state", { skill: "fresh" })).state).toBe("WORK");
  });
});

describe.runIf(process.env.RSA_PUBLISHED_SKILLS)("skills in RSA_PUBLISHED_SKILLS", () => {
  test("each boots over MCP, and takes every witness that rests on nothing opaque", async () => {
    const { compileSkill } = await import("@rsa/compiler");
    const w = workspaceWith(STATES);
    const { call, emit } = await connect(w);
    const folder = process.env.RSA_PUBLISHED_SKILLS;
    let driven = 0;
    for (const skill of fs.readdirSync(folder).filter((name) => fs.existsSync(join(folder, name, "skill.yaml")))) {
      fs.cpSync(join(folder, skill), join(w.dir, "skills", skill), { recursive: true });
      expect(await call("bootloader", { skill_name: skill })).toMatchObject({ skill });
      const { witnesses } = compileSkill(join(w.dir, "skills", skill));
      for (const { input, steps } of witnesses.filter(({ steps }) => steps.every(({ assumes }) => !assumes))) {
        await call("invoke_skill", { skill, payload: input });
        for (const { signal, payload } of steps)
          expect(await emit(signal, payload, { skill }), `${skill} ${signal}`).toMatchObject({
            receipt: { transitioned: true },
          });
        driven++;
      }
    }
    expect(driven).toBeGreaterThan(0);
  });
});
