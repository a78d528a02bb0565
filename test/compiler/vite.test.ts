import { existsSync, readdirSync, rmSync } from "node:fs";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { launchBrowser } from "../support/browser.ts";
import { EXAMPLE, packedApp, VITE } from "../support/packed.ts";
import { eventually, serve } from "../support/serve.ts";

/** A module holds its definition in pieces of one line each. */
const unwrapped = (source) => source.replace(/["'],\s+["']/g, "");
const MANIFEST = "skills/release-note/skill.yaml";
const MODULE = "skills/release-note/skill.machine.ts";
const LOOPBACK = ["--host", "127.0.0.1", "--port", "0"];
const OTHER = "name: other\ninitial_state: A\nstates:\n  A:\n    transitions:\n      GO: B\n  B:\n";

const browser = await launchBrowser();
afterAll(() => browser?.close());

/** The example, before anything is generated. */
async function example(options?: object) {
  const app = (await packedApp(["vite"])).copy(EXAMPLE);
  rmSync(app.path(MODULE));
  const edit = (file, from, to) => app.write(file, app.read(file).replace(from, to));
  if (options) edit("vite.config.ts", "skills()", `skills(${JSON.stringify(options)})`);
  return Object.assign(app, {
    edit,
    spoil: () => edit(MANIFEST, "target: REVIEW", "target: REVEIW"),
    mend: () => edit(MANIFEST, "target: REVEIW", "target: REVIEW"),
    build: (env?) => app.run(process.execPath, [VITE, "build"], env),
    bundle: () =>
      readdirSync(app.path("dist/assets"))
        .map((file) => app.read(`dist/assets/${file}`))
        .join("\n"),
  });
}

async function visit(url: string) {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  await page.goto(url);
  return page;
}

async function submit(page, text: string) {
  await page.getByLabel("What has changed?").fill(text, { timeout: 2000 });
  await page.getByRole("button", { name: "Submit" }).click({ timeout: 2000 });
}

/** Repeats, since the dev server may reload the page meanwhile. */
const expectAccepted = (page, text: string) =>
  eventually(async () => {
    await submit(page, text);
    await page.getByLabel("Reviewer").waitFor({ timeout: 2000 });
  });

const overlayOf = (page) => page.locator("vite-error-overlay .message-body");

describe("vite build", () => {
  test("writes what rsa-compile writes, and bundles no Node module or key, and prompts only with `skill`", async () => {
    const app = await example();
    app.edit("vite.config.ts", "plugins:", 'build: { sourcemap: "hidden" }, plugins:');
    const env = { TYPESAFE_API_KEY: "key-that-must-stay-home", TYPESAFE_BASE_URL: "http://127.0.0.1:9" };
    app.write(".env", "TYPESAFE_API_KEY=key-that-must-stay-home\n");
    expect(await app.build(env)).toMatchObject({ status: 0, stderr: "" });
    expect(app.read(MODULE)).toContain("export const machine");
    await app.output(app.bin("rsa-compile"), ["--check"]);

    const sources = [];
    for (const map of readdirSync(app.path("dist/assets")).filter((file) => file.endsWith(".map"))) {
      sources.push(...JSON.parse(app.read(`dist/assets/${map}`)).sources);
      rmSync(app.path("dist/assets", map));
    }
    const packages = sources.flatMap((source) => /.*node_modules\/([^/]+)/.exec(source)?.[1] ?? []);
    expect(new Set(packages)).toEqual(new Set(["xstate", "rsa-statecharts", "acorn", "cockatiel"]));
    expect(app.bundle()).toContain("Does the note tell a user");
    expect(app.bundle()).not.toMatch(/must-stay-home|TYPESAFE_|["'`]node:|browser-external|process\.env/);
    expect(app.bundle()).toContain("Write a release note of one");

    app.write("src/browser.ts", `import { machine } from "../${MODULE}"; globalThis.machine = machine;`);
    app.edit("vite.config.ts", '"hidden"', "false");
    expect((await app.build(env)).status).toBe(0);
    expect(app.bundle()).toContain("Does the note tell a user");
    expect(app.bundle()).not.toContain("Write a release note of one");
  });

  test("fails with the diagnostics of every skill, imported or not", async () => {
    const app = await example();
    app.spoil();
    app.write("skills/other/skill.yaml", OTHER.replace("GO: B", "GO: C"));
    const { status, stderr } = await app.build();
    expect(status).toBe(1);
    expect(stderr).toMatch(
      /release-note\/skill.yaml:14:17 error\[unknown-target\].*\n.*target: REVEIW\n.*\^{6}\n.*help/,
    );
    expect(stderr).toContain("other/skill.yaml:6:11 error[unknown-target]");
    expect(existsSync(app.path("dist"))).toBe(false);
  });

  test("prints a warning, and fails on it with `strict`", async () => {
    for (const strict of [false, true]) {
      const app = await example({ strict });
      app.write(MANIFEST, `${app.read(MANIFEST)}flavour: plain\n`);
      expect(await app.build()).toMatchObject({ status: +strict, stderr: expect.stringContaining("[unknown-key]") });
    }
  });

  test.each(["../odd place/skill.machine", "../odd place/skill.machine.js", "@odd/skill.machine.ts"])(
    "compiles a skill outside `paths` that is imported as %s",
    async (specifier) => {
      const app = await example();
      app.edit("vite.config.ts", "plugins:", `resolve: { alias: { "@odd": "${app.path("odd place")}" } }, plugins:`);
      app.write("odd place/skill.yaml", OTHER.replace("GO", "FAR_AWAY"));
      app.write("src/browser.ts", `import { machine } from "${specifier}";\nconsole.log(machine);`);
      expect(await app.build()).toMatchObject({ status: 0 });
      expect(app.bundle()).toContain("FAR_AWAY");

      app.edit("odd place/skill.yaml", ": B", ": C");
      expect(await app.build()).toMatchObject({ status: 1, stderr: expect.stringContaining("[unknown-target]") });
    },
  );

  test("names an entry of `paths` that does not exist", async () => {
    const { status, stderr } = await (await example({ paths: ["skils"] })).build();
    expect([status, stderr]).toEqual([1, expect.stringMatching(/skils does not exist. Check the `paths` option/)]);
  });

  test("--watch builds again after an edit, a fault and its mend", async () => {
    const app = await example();
    const vite = await serve(app, [VITE, "build", "--watch"], { ready: /built in/ });
    app.spoil();
    await eventually(() => expect(vite.output()).toContain("[unknown-target]"));
    app.edit(MANIFEST, /REVEIW(.*)Does the note/s, "REVIEW$1Does the text");
    await eventually(() => expect(app.bundle()).toContain("Does the text"));
  });
});

test("the dev server follows prompts, new skills and their removal", async () => {
  const app = await example();
  const vite = await serve(app, [VITE, ...LOOPBACK]);
  await (await fetch(`${vite.url}/${MODULE}`)).text();
  app.write("skills/release-note/states/draft.md", "An edited prompt.");
  await eventually(() => expect(unwrapped(app.read(MODULE))).toContain("An edited prompt."));
  app.write("skills/release-note/states/review.md", "A new prompt.");
  await eventually(async () =>
    expect(unwrapped(await (await fetch(`${vite.url}/${MODULE}`)).text())).toContain("A new prompt."),
  );

  app.write("skills/more/other/skill.yaml", OTHER);
  await eventually(() => expect(app.read("skills/more/other/skill.machine.ts")).toContain('"GO"'));
  rmSync(app.path("skills/more"), { recursive: true });
  app.write("skills/release-note/states/review.md", "The last prompt.");
  await eventually(() => expect(unwrapped(app.read(MODULE))).toContain("The last prompt."));
  expect(existsSync(app.path("skills/more"))).toBe(false);
});

test("the dev server follows skills outside its root, in a folder made later or by their import", async () => {
  const app = await example();
  app.write("web/vite.config.ts", app.read("vite.config.ts"));
  app.write("web/main.ts", `export { machine } from "../${MODULE}";`);
  const vite = await serve(app, [VITE, "web", ...LOOPBACK]);
  expect((await fetch(`${vite.url}/main.ts`)).status).toBe(200);
  app.write("web/skills/other/skill.yaml", OTHER);
  await eventually(() => expect(app.read("web/skills/other/skill.machine.ts")).toContain('"GO"'));
  app.edit(MANIFEST, "SENT_BACK", "RETURNED");
  await eventually(() => expect(app.read(MODULE)).toContain("RETURNED"));
});

describe.skipIf(!browser)("in Chromium", () => {
  test("the built example judges, refuses and publishes", async () => {
    const app = await example();
    await app.build();
    const page = await visit((await serve(app, [VITE, "preview", ...LOOPBACK])).url);
    const expectStatus = (text) =>
      eventually(async () => expect(await page.getByRole("status").innerText()).toContain(text));

    await submit(page, "Fixes.");
    await expectStatus("script answered no");
    await expectAccepted(page, "You can now export a report as CSV.");
    await page.getByRole("button", { name: "Approve" }).click();
    await expectStatus("Name the reviewer (");
    await page.getByLabel("Reviewer").fill("docs team");
    await page.getByRole("button", { name: "Approve" }).click();
    await expectStatus("Published. Reviewed by docs team.");
  });

  test("an edit reaches the page, and a fault covers it until it is mended", async () => {
    const app = await example();
    const vite = await serve(app, [VITE, ...LOOPBACK]);
    const page = await visit(vite.url);
    await expectAccepted(page, "You can now export a report as CSV.");
    app.edit(MANIFEST, ">= 5", ">= 1");
    await expectAccepted(page, "Fixes.");

    app.spoil();
    expect(await overlayOf(page).innerText()).toMatch(/skill.yaml:14:17 error\[unknown-target\].*REVEIW.*help/s);
    expect(vite.output()).toContain("error[unknown-target]");
    await page.reload();
    await overlayOf(page).waitFor();
    expect((await fetch(`${vite.url}/${MODULE}`)).status).toBe(500);

    app.mend();
    await overlayOf(page).waitFor({ state: "detached" });
    await expectAccepted(page, "Fixes.");
  });

  test("a skill that is broken from the start shows its diagnostics, and then recovers", async () => {
    const app = await example();
    app.spoil();
    const vite = await serve(app, [VITE, ...LOOPBACK]);
    const page = await visit(vite.url);
    expect(await overlayOf(page).innerText()).toContain("error[unknown-target]");
    app.mend();
    await expectAccepted(page, "You can now export a report as CSV.");
    expect(vite.output()).not.toMatch(/Failed to|\n +at /);
  });

  test("the fault of a skill that nothing imports shows too, until the skill is removed", async () => {
    const app = await example();
    app.write("skills/other/skill.yaml", "name: [");
    const page = await visit((await serve(app, [VITE, ...LOOPBACK])).url);
    expect(await overlayOf(page).innerText()).toContain("error[yaml-syntax]");
    rmSync(app.path("skills/other"), { recursive: true });
    await overlayOf(page).waitFor({ state: "detached" });
  });
});
