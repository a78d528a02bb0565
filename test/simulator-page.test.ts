import { readdirSync } from "node:fs";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { launchBrowser } from "./support/browser.ts";
import { noul, sensors, startJev } from "./support/jev-server.ts";
import { startView } from "./support/simulator.ts";
import { workspaceWith } from "./support/workspace.ts";

const browser = await launchBrowser();
afterAll(() => browser?.close());

const NESTED = `
  A:
    initial_substate: WORK
    tools: [view_file]
    transitions: { TESTED: { target: REPAIR, guard: payload.exit_code > 0 } }
    substates:
      WORK:
        description: Make the tests pass.
        transitions: { TESTED: { target: REVIEW, guard: payload.exit_code === 0 } }
  REVIEW:
    transitions:
      REVIEWED:
        target: DONE
        judgment: { type: predicate, criterion: Is the change sound, fallback_target: REPAIR }
  REPAIR: { transitions: { REPAIRED: A } }
  DONE:`;

const soon = (read) => expect.poll(read, { timeout: 30_000 });

/** Opens the page. The test fails if the page throws, breaks its policy or asks any other server. */
async function open(w, ...args) {
  const { url, stop } = await startView(w, ...args);
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  const region = (name) => page.getByRole("region", { name });
  return {
    page,
    stop,
    click: (name) => page.getByRole("button", { name }).click(),
    isIn: (state) => soon(() => page.getByLabel("Active state", { exact: true }).textContent()).toBe(state),
    shows: (name, text) => soon(() => region(name).textContent()).toContain(text),
    alerts: (text) => soon(() => page.getByRole("alert").allTextContents()).toEqual([expect.stringContaining(text)]),
    marked: (mark) => page.locator(`.picture .${mark}:has(text)`).allTextContents(),
  };
}

describe.skipIf(!browser)("simulating", () => {
  test("shows each guard, where a signal bubbled, and the arrow it took, and steps back", async () => {
    const { page, click, isIn, shows, marked, alerts } = await open(workspaceWith(NESTED), "demo");
    await isIn("A.WORK");
    await shows("What the agent sees", "view_file");
    await shows("What the agent sees", "Make the tests pass.");
    expect(await marked("is-active")).toEqual(["A", "WORK"]);
    const payload = page.getByLabel("Payload of TESTED");
    expect(JSON.parse(await payload.inputValue())).toEqual({ exit_code: 0 });

    await payload.fill("{exit_code: 1}");
    await click("Send TESTED");
    await alerts("not valid JSON");
    await payload.fill('{"exit_code": 1}');
    await click("Send TESTED");
    await isIn("REPAIR");
    expect(await page.locator(".findings strong").allTextContents()).toEqual([
      "TESTED sent to A.WORK",
      "Guard failed in A.WORK",
      "Guard passed in A",
      "Bubbled from A.WORK up to A",
      "A.WORK → REPAIR",
    ]);
    await shows("What happened", "payload.exit_code is 1");
    expect(await marked("is-last")).toEqual(["TESTED[exit_code > 0]"]);

    await click("Step back");
    await isIn("A.WORK");
    expect(await payload.inputValue()).toBe('{"exit_code": 1}');
    expect(await marked("is-last")).toEqual([]);
  });

  test("takes outcomes from the person, and stores, asks and runs nothing", async () => {
    const w = workspaceWith(
      `
  A:
    transitions:
      GO:
        target: BUILD
        guardFunction: guards/check.cjs
        judgment: { type: predicate, criterion: Is it sound, fallback_target: REPAIR }
  BUILD:
    runtime_action: { kind: command, command: touch, args: [ran], timeout_ms: 999, on_success: OK, on_failure: BAD }
    transitions: { OK: DONE, BAD: REPAIR }
  REPAIR: { transitions: { GO: A } }
  DONE:`,
      "deliverable_projections: [{ template: note.hbs, output: note.md }]",
      { "guards/check.cjs": "require('fs').writeFileSync(__dirname + '/../../../loaded', '')", "note.hbs": "note" },
    );
    const jev = await startJev(noul(1));
    Object.assign(w.env, jev.env);
    const { click, isIn, shows } = await open(w, "demo");
    await click("Send GO");
    await click("Passes");
    await click("Outage");
    await isIn("REPAIR");
    await shows("What happened", "Fell back to REPAIR");
    await click("Step back");
    await click("Yes");
    await click("Succeeds");
    await isIn("DONE");
    await click("Watch");
    await click("Simulate");
    await isIn("DONE");
    expect(readdirSync(w.dir).sort()).toEqual([".git", "skills"]);
    expect(jev.requests).toEqual([]);
  });

  test("follows edits, with their diagnostics, and keeps the steps taken", async () => {
    const w = workspaceWith(NESTED);
    const manifest = w.read("skills/demo/skill.yaml");
    const { page, click, isIn, shows } = await open(w, "demo");
    await click("Send TESTED");
    await isIn("REVIEW");
    w.write("skills/demo/states/review.md", "Read the diff.");
    await shows("What the agent sees", "Read the diff.");

    w.write("skills/demo/skill.yaml", manifest.replace("target: REVIEW", "target: REVEIW"));
    await soon(() => page.getByLabel("Diagnostics").textContent()).toMatch(/unknown-target.*skill\.yaml:12:/);
    await isIn("REVIEW");
    w.write("skills/demo/skill.yaml", manifest.replaceAll("REVIEW", "AUDIT"));
    await isIn("AUDIT");
    expect(await page.getByLabel("Diagnostics").isVisible()).toBe(false);
  });

  test("opens on a skill that cannot be built, and says when the server is gone", async () => {
    const w = workspaceWith("\n  A: [");
    const { page, isIn, stop, alerts } = await open(w, "demo");
    await soon(() => page.getByLabel("Diagnostics").textContent()).toContain("yaml-syntax");
    w.write("skills/demo/skill.yaml", `name: demo\ninitial_state: A\nstates:${NESTED}`);
    await isIn("A.WORK");
    await stop();
    await alerts("The simulator has stopped");
  });

  test("keeps the text of skills and payloads as text", async () => {
    const markup = "<img src=x onerror=alert(1)>";
    const w = workspaceWith(
      `\n  A: { transitions: { "${markup}": "${markup}" } }\n  "${markup}": { tools: ["${markup}"] }`,
      "context_keys: [note]",
      { "states/a.md": markup },
    );
    const { page, click, isIn, shows, marked } = await open(w, "demo");
    await shows("What the agent sees", markup);
    await page.getByText("Payload", { exact: true }).click();
    await page.getByLabel(`Payload of ${markup}`).fill(JSON.stringify({ note: `</dd>${markup}` }));
    await click("Send");
    await isIn(markup);
    await shows("What the agent sees", `</dd>${markup}`);
    expect((await marked("is-leaf"))[0]).toContain("<img");
    expect(await page.locator("img, image, body script").count()).toBe(0);
  });

  test("works by keyboard alone, from picking the skill on", async () => {
    const { page, isIn, shows } = await open(workspaceWith(NESTED));
    async function tabTo(target) {
      await target.waitFor();
      for (let presses = 0; !(await target.evaluate((one) => one === document.activeElement)); presses++) {
        expect(presses).toBeLessThan(40);
        await page.keyboard.press("Tab");
      }
    }
    await tabTo(page.getByRole("button", { name: "demo" }));
    await page.keyboard.press("Enter");

    await tabTo(page.getByRole("application"));
    const view = () => page.locator(".picture").getAttribute("transform");
    await page.keyboard.press("0");
    const fitted = await view();
    for (const key of ["+", "ArrowLeft"]) {
      await page.keyboard.press(key);
      await soon(view).not.toBe(fitted);
      await page.keyboard.press("0");
      await soon(view).toBe(fitted);
    }

    await tabTo(page.getByLabel("Payload of TESTED"));
    await page.keyboard.press("Control+Enter");
    await isIn("REVIEW");
    await page.keyboard.press("Enter");
    await shows("Pick an outcome", "Is the change sound");
    await page.keyboard.press("Enter");
    await isIn("DONE");

    await tabTo(page.getByRole("listbox", { name: "Events" }));
    await page.keyboard.press("ArrowUp");
    await isIn("REVIEW");
    await page.keyboard.press("Home");
    await isIn("A.WORK");
  });

  test("is light or dark as the system is", async () => {
    const { page, isIn } = await open(workspaceWith(NESTED), "demo");
    await isIn("A.WORK");
    const label = page.locator(".picture text").getByText("REVIEW", { exact: true });
    const red = () => label.evaluate((text) => Number(/\d+/.exec(getComputedStyle(text).fill)));
    expect(await red()).toBeLessThan(64);
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await red()).toBeGreaterThan(192);
  });
});

describe.skipIf(!browser)("watching", () => {
  test("follows a run that the CLI drives, and shows the state at any event", async () => {
    const w = workspaceWith(NESTED);
    Object.assign(w.env, (await startJev(noul(0.96))).env);
    const { page, click, isIn, shows } = await open(w, "demo", "--job", "nightly");
    const rsa = (...args) => w.rsa(...args, "--job", "nightly");
    await page.getByText("There is no run named nightly yet").waitFor();
    await rsa("invoke");
    await isIn("A.WORK");
    expect(await page.getByRole("button", { name: "Send" }).count()).toBe(0);
    await rsa("emit", "TESTED", "--payload", '{"exit_code": 0}');
    await isIn("REVIEW");

    await page.getByRole("option", { name: "SKILL_INITIALIZED" }).click();
    await rsa("emit", "REVIEWED");
    await shows("Ledger", "REVIEW → DONE");
    await isIn("A.WORK");
    await page.getByRole("option", { name: "jev answered" }).click();
    await isIn("REVIEW");
    await shows("What happened", "yes with P(yes) 0.96");
    expect(await page.getByRole("meter").getAttribute("value")).toBe("0.92");
    await click("Latest");
    await isIn("DONE");
  });

  test("draws a run with the definition it began with, and follows the active run", async () => {
    const w = workspaceWith(NESTED);
    const first = await w.start();
    w.write("skills/demo/skill.yaml", w.read("skills/demo/skill.yaml").replaceAll("WORK", "TOIL"));
    const { page, click, isIn, marked } = await open(w, "demo");
    await click("Watch");
    await isIn("A.WORK");
    await w.start();
    await isIn("A.TOIL");
    await page.getByRole("combobox", { name: "Run" }).selectOption(first.id);
    await isIn("A.WORK");
    expect(await marked("is-leaf")).toEqual(["WORK"]);
  });

  test("plots a supervised run's risk, up to the peak that preempted it", async () => {
    const w = workspaceWith(
      "\n  A: { transitions: { STEP: A, END: DONE } }\n  REPAIR: { transitions: { STEP: A } }\n  DONE:",
      "context_keys: [goal]\nsupervision: { task: goal, narrowed_tools: [], preempt_target: REPAIR }",
    );
    Object.assign(w.env, (await startJev(sensors({ drift: 1 }))).env);
    await w.rsa("invoke", "--payload", '{"goal": "Add a column"}');
    for (let frame = 0; frame < 6; frame++) await w.rsa("emit", "STEP");
    const { page, click, isIn, shows, marked } = await open(w, "demo");
    await click("Watch");
    await isIn("REPAIR");
    expect(await marked("is-last")).toEqual(["preempt"]);
    await shows("Risk over time", "drift0.86");
    await page.getByRole("button", { name: ": preempt" }).press("ArrowLeft");
    await isIn("A");
    await shows("Risk over time", "drift0.81");
  });
});
