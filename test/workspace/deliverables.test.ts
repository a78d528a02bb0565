import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { RSA, repository, workspaceWith } from "../support/workspace.ts";

const delivering = (output: string, gate = "") =>
  workspaceWith(
    `\n  A: { transitions: { SET: A, GO: { target: DONE, ${gate} } } }\n  DONE: {}`,
    `context_keys: [text, title]\ndeliverable_projections: [{ template: t.hbs, output: "${output}" }]`,
    { "t.hbs": "{{text}}" },
  );
const set = (run, payload) => run.emit({ type: "SET", payload });
const copyNamedIn = (reply) => /\.rsa\/[\w/]*\.replaced\/[\w/]+\.md/.exec(JSON.stringify(reply))?.[0];

describe("a deliverable", () => {
  test.each(["out/a.md", "out/jobs/one/a.md"])("keeps a copy of an edit to %s, and says where", async (file) => {
    const w = delivering("out/a.md");
    const run = await w.start({ job: "one" });
    await run.activate();
    expect(copyNamedIn([await set(run, { text: "1" }), await set(run, { text: "2" })])).toBeUndefined();
    w.write(file, "mine");
    expect(w.read(copyNamedIn(await set(run, { text: "3" })))).toBe("mine");
    w.write(file, "mine again");
    expect(w.read(copyNamedIn(await run.render()))).toBe("mine again");
    expect(w.read(file)).toBe("3");
  });

  test.each(["out/a.md", "out/jobs/one/a.md"])("leaves an edit to %s from before there were records", async (file) => {
    const w = delivering("out/a.md");
    const run = await w.start({ job: "one" });
    await run.activate();
    await set(run, { text: "1" });
    for (const record of [".delivered", "demo/one.rendered"]) rmSync(join(w.dir, ".rsa", record), { recursive: true });
    await new Promise((wake) => setTimeout(wake, 20));
    w.write(file, "mine");
    await run.emit({ type: "UNKNOWN" }).catch(() => {});
    expect(w.read(file)).toBe("mine");
    expect(w.read(copyNamedIn(await set(run, { text: "2" })))).toBe("mine");
  });

  test("takes the copy of an edit with it when its run is purged, and leaves that of a person's own file", async () => {
    const w = delivering("a.md");
    w.write("a.md", "mine");
    const [one, two] = [await w.start({ job: "one" }), await w.start({ job: "two" })];
    await one.activate();
    const own = copyNamedIn(await set(one, { text: "card of one" }));
    await set(two, { text: "card of two" });
    w.write("a.md", "card of one, with a remark");
    await two.activate();
    const edited = copyNamedIn(await two.view());
    expect(w.read(edited)).toBe("card of one, with a remark");
    await w.interpreter().purge("demo", { job: "one" });
    expect([w.has(edited), w.read(own)]).toEqual([false, "mine"]);
  });

  test("is written at the next commit if this machine missed its trigger", async () => {
    const w = delivering("a.md");
    const run = await w.start({ job: "one" });
    await set(run, { text: "1" });
    const marker = w.read(".rsa/demo/one.rendered");
    await set(run, { text: "2" });
    w.write(".rsa/demo/one.rendered", marker);
    w.write("jobs/one/a.md", "1");
    await run.emit({ type: "UNKNOWN" }).catch(() => {});
    expect(w.read("jobs/one/a.md")).toBe("2");
  });

  test.each([
    ["docs/{{title}}.md", "../src/a"],
    ["docs/{{title}}.md", "..\\src\\a"],
    ["docs/{{title}}.md", "link/a"],
    ["docs/x-{{title}}.md", "/../../src/a"],
    ["{{title}}.md", "src/a"],
  ])("of %s stays in its folder with %s", async (output, title) => {
    const w = delivering(output);
    for (const file of ["src/a.md", "docs/b.md"]) w.write(file, "mine");
    symlinkSync("../src", join(w.dir, "docs/link"));
    expect(JSON.stringify(await set(await w.start(), { title, text: "1" }))).toContain("leads out of");
    expect(w.read("src/a.md")).toBe("mine");
  });
});

describe("a templated output", () => {
  async function gated() {
    const w = delivering("docs/{{title}}.md", 'files: { unchanged: "docs/**" }');
    repository(w, { "docs/spec.md": "spec" });
    const run = await w.start();
    await set(run, { title: "report", text: "1" });
    return { w, run, go: async () => JSON.stringify(await run.emit({ type: "GO" })) };
  }

  test.each(["docs/spec.md", "docs/new.md", "docs/jobs/x/report.md", "docs/report.md"])(
    "leaves %s guarded",
    async (file) => {
      const { w, go } = await gated();
      w.write(file, "weakened");
      expect(await go()).toMatch(new RegExp(`must not be.*${file}`));
    },
  );

  test("does not free a guarded file by writing it, even once it is removed", async () => {
    const { w, run, go } = await gated();
    rmSync(join(w.dir, "docs/spec.md"));
    await set(run, { title: "spec" });
    expect(await go()).toMatch(/must not be.*docs\/spec.md/);
  });

  test("is left out of a verification only where it was written", async () => {
    const { w, run, go } = await gated();
    await go();
    expect((await run.view()).state).toBe("DONE");
    await w.rsa("export", "--out", "run.json");
    const verify = () => w.launch(process.execPath, [RSA, "verify", "run.json", "--skill", "skills/demo"]).ended;
    rmSync(join(w.dir, "docs/jobs"), { recursive: true });
    expect((await verify()).code).toBe(0);
    w.write("docs/spec.md", "weakened");
    expect((await verify()).stdout).toContain('"docs/spec.md" (modified)');
  });
});
