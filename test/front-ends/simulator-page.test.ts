import { readdirSync } from "node:fs";
import { createSensorBank, openPostgresLedger } from "@rsa/adapters";
import { createInterpreter } from "@rsa/interpreter";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { launchBrowser } from "../support/browser.ts";
import { noul, sensors, startJev } from "../support/jev-server.ts";
import { startPostgres } from "../support/postgres.ts";
import { startSharedView, startView } from "../support/simulator.ts";
import { workspaceWith } from "../support/workspace.ts";

const [browser, shared, postgres] = await Promise.all([launchBrowser(), startSharedView(), startPostgres()]);
const tabs = await browser?.newContext({ viewport: { width: 1366, height: 768 } });
afterAll(() => Promise.all([browser?.close(), shared.stop(), postgres?.stop()]));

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

const TASK = `
  A: { transitions: { ASK: ASKING, FINISH: DONE } }
  ASKING: { human_gate: { type: approval }, transitions: { FINISH: DONE } }
  DONE:`;
const TASK_VARIABLES =
  "variables: { title: { type: string, input: true }, score: { type: integer, initial: 0, output: true } }";

const soon = (read) => expect.poll(read, { timeout: 30_000 });

function interpreter(options = {}, view = shared) {
  const opened = createInterpreter({ workspace: view.dir, ...options });
  onTestFinished(() => opened.close());
  return opened;
}

/** With a server of its own. */
async function openOwn(w, ...args) {
  const { url, stop } = await startView(w, ...args);
  return { ...(await open("", url)), stop };
}

/** Opens the page. The test fails if the page throws, breaks its policy or asks any other server. */
async function open(place, url = shared.url) {
  const page = await tabs.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(`${url}#${place}`);
  const region = (name) => page.getByRole("region", { name });
  return {
    page,
    region,
    /** How many of these are wholly on the screen, and not cut off by what they scroll in. */
    inSight: (selector) =>
      page.locator(selector).evaluateAll(
        (all) =>
          new Promise((resolve) => {
            const count = (seen) => resolve(seen.filter((one) => one.intersectionRatio > 0.99).length);
            const observer = new IntersectionObserver(count);
            for (const one of all) observer.observe(one);
            if (all.length === 0) resolve(0);
          }),
      ),
    hasStatus: (text) => soon(() => page.getByLabel("Status").textContent()).toBe(text),
    titles: () => page.locator(".findings strong").allTextContents(),
    click: (name) => page.getByRole("button", { name }).click(),
    isIn: (state) => soon(() => page.getByLabel("Active state", { exact: true }).textContent()).toBe(state),
    shows: (name, text) => soon(async () => (await region(name).textContent()).replace(/ +/g, " ")).toContain(text),
    alerts: (text) => soon(() => page.getByRole("alert").allTextContents()).toEqual([expect.stringContaining(text)]),
    marked: (mark) => page.locator(`.picture .${mark}:has(text)`).allTextContents(),
  };
}

describe.skipIf(!browser)("simulating", () => {
  test("steps through the run of a diagnostic", async () => {
    const states = `
  A: { transitions: { GO: { target: RUN, guard: payload.n > 4 } } }
  RUN:
    runtime_action: { kind: command, command: make, timeout_ms: 1000, on_success: PASSED, on_failure: FAILED }
    transitions: { PASSED: DONE, FAILED: DONE }
  DONE:`;
    shared.skill("broken", states, "invariants: [{ state: DONE, only_after: { signal: PASSED } }]");
    const { page, click, isIn } = await open("skill=broken");
    await page.getByRole("button", { name: "Step through this run" }).first().click();
    await click("Step forward (0 of 2)");
    await isIn("RUN");
    await click("Step forward (1 of 2)");
    await isIn("DONE");
  });

  test("shows each guard, where a signal bubbled, and the arrow it took, and steps back", async () => {
    shared.skill("nested", NESTED);
    const { page, click, isIn, shows, marked, alerts } = await open("skill=nested");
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
    const { click, isIn, shows } = await openOwn(w, "demo");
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
    const edit = shared.skill("edited", NESTED);
    const { page, click, isIn, shows } = await open("skill=edited");
    await click("Send TESTED");
    await isIn("REVIEW");
    shared.write("skills/edited/states/review.md", "Read the diff.");
    await shows("What the agent sees", "Read the diff.");

    edit((text) => text.replace("target: REVIEW", "target: REVEIW"));
    await soon(() => page.getByLabel("Diagnostics").textContent()).toMatch(/unknown-target.*skill\.yaml:12:/);
    await isIn("REVIEW");
    edit((text) => text.replaceAll("REVIEW", "AUDIT"));
    await isIn("AUDIT");
    expect(await page.getByLabel("Diagnostics").isVisible()).toBe(false);

    edit((text) => text.replace("=== 0", "=== -1"));
    await isIn("A.WORK");
    expect(await page.locator(".banners .notice").textContent()).toMatch(/after step 0 of 1.*now refused/);
    edit((text) => text);
    await isIn("REVIEW");
  });

  test("opens on a skill that cannot be built, and says when the server is gone", async () => {
    const w = workspaceWith("\n  A: [");
    const { page, isIn, stop, alerts } = await openOwn(w, "demo");
    await soon(() => page.getByLabel("Diagnostics").textContent()).toContain("yaml-syntax");
    w.write("skills/demo/skill.yaml", `name: demo\ninitial_state: A\nstates:${NESTED}`);
    await isIn("A.WORK");
    await stop();
    await alerts("The simulator has stopped");
  });

  test("keeps the text of skills and payloads as text", async () => {
    const markup = "<img src=x onerror=alert(1)>";
    shared.write("skills/marked/states/a.md", markup);
    shared.skill(
      "marked",
      `\n  A: { transitions: { "${markup}": "${markup}" } }\n  "${markup}": { tools: ["${markup}"] }`,
      "context_keys: [note]",
    );
    const { page, click, isIn, shows, marked } = await open("skill=marked");
    await shows("What the agent sees", markup);
    await page.getByLabel(`Payload of ${markup}`).fill(JSON.stringify({ note: `</dd>${markup}` }));
    await click("Send");
    await isIn(markup);
    await shows("What the agent sees", `</dd>${markup}`);
    expect((await marked("is-leaf"))[0]).toContain("<img");
    expect(await page.locator("img, image, body script").count()).toBe(0);
  });

  test("works by keyboard alone, from picking the skill on", async () => {
    shared.skill("keyboard", NESTED);
    const { page, isIn, shows } = await open("");
    async function tabTo(target) {
      await target.waitFor();
      for (let presses = 0; !(await target.evaluate((one) => one === document.activeElement)); presses++) {
        expect(presses).toBeLessThan(40);
        await page.keyboard.press("Tab");
      }
    }
    await tabTo(page.getByRole("button", { name: "keyboard" }));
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
    shared.skill("nested", NESTED);
    const { page, isIn } = await open("skill=nested");
    await isIn("A.WORK");
    const label = page.locator(".picture text").getByText("REVIEW", { exact: true });
    const red = () => label.evaluate((text) => Number(/\d+/.exec(getComputedStyle(text).fill)));
    expect(await red()).toBeLessThan(64);
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await red()).toBeGreaterThan(192);
  });

  test("shows all 14 ways out of a state, and in a narrow window its refusal too", async () => {
    const names = Array.from({ length: 14 }, (_, index) => `CHOOSE_A_RESEARCH_DESIGN_${index}`);
    const guard = Array.from({ length: 6 }, (_, index) => `payload.field_${index} === "yes"`).join(" && ");
    const exits = names.map((name, index) => `\n      ROUTE_${index}: { target: ${name}, guard: '${guard}' }`);
    shared.skill("fan", `\n  A:\n    transitions:${exits.join("")}\n  ${names.join(":\n  ")}:`);
    const { page, click, isIn, shows, inSight } = await open("skill=fan");
    await isIn("A");
    await soon(() => inSight(".nearby li, .nearby .leaf")).toBe(15);
    expect(await inSight("form.signal")).toBe(14);

    await page.setViewportSize({ width: 420, height: 700 });
    await click("Whole");
    await page.getByRole("application").hover();
    await page.mouse.wheel(0, 200);
    await soon(() => page.evaluate(() => scrollY)).toBeGreaterThan(0);
    await page.getByRole("form", { name: "ROUTE_3" }).locator("summary").click();
    await page.getByLabel("Payload of ROUTE_3").fill("{}");
    await click("Send ROUTE_3");
    await shows("What happened", "payload.field_0 is missing");
    expect(await inSight(".findings .bad p")).toBe(1);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(420);
  });

  test("takes a double click as one step, starts each prompt at its top, and keeps each skill's steps", async () => {
    shared.skill("nested", NESTED);
    shared.skill("row", "\n  A: { transitions: { GO: B } }\n  B: { transitions: { GO: DONE } }\n  DONE:");
    for (const state of ["a", "b"]) shared.write(`skills/row/states/${state}.md`, `In ${state}.\n`.repeat(99));
    const { page, isIn } = await open("skill=row");
    await page.locator(".prompt").evaluate((prompt) => prompt.scrollTo(0, 500));
    await page.getByRole("button", { name: "Send GO" }).hover();
    for (const clickCount of [1, 2]) {
      await page.mouse.down({ clickCount });
      await page.mouse.up({ clickCount });
      await isIn("B");
    }
    expect(await page.locator(".prompt").evaluate((prompt) => prompt.scrollTop)).toBe(0);
    await page.getByLabel("Skill", { exact: true }).selectOption("nested");
    await isIn("A.WORK");
    await page.getByLabel("Skill", { exact: true }).selectOption("row");
    await isIn("B");
    await page.reload();
    await isIn("B");
  });

  test("plays inputs, a file gate, history, a call and a timer, and saves them as a test that passes", async () => {
    shared.skill("task", TASK, TASK_VARIABLES);
    shared.skill(
      "plan",
      `
  A:
    history: true
    initial_substate: DRAFT
    transitions: { BREAK: AWAY }
    substates:
      DRAFT: { transitions: { DRAFTED: { target: A.BUILD, files: { changed: "docs/**" } } } }
      BUILD:
        call: { skill: ../task, input: { title: context.goal }, record_as: built, on_success: BUILT, on_failure: FAILED }
        transitions:
          BUILT: { target: DONE, guard: context.built.output.score > 5, assign: { score: context.built.output.score } }
          FAILED: AWAY
  AWAY: { after: { delay: 2h, signal: BACK }, transitions: { BACK: A } }
  DONE:`,
      "variables: { goal: { type: string, input: true }, score: { type: integer, initial: 0 } }",
    );
    const { page, click, isIn, shows } = await open("skill=plan");
    await shows("What the agent sees", 'goal "text"');
    await click("Send DRAFTED");
    await click(/^They are →/);
    await click("Send BREAK");
    await shows("What the agent sees", "was left in A.BUILD");
    await page.getByLabel("Time to pass").fill("30m");
    await click("Let it pass");
    await click("Let 90m pass");
    await isIn("A.BUILD");
    await page
      .getByLabel("Payload of The child succeeds")
      .fill('{"ends": [{"state": "DONE", "output": {"score": 7}}]}');
    await click("Send The child succeeds");
    await isIn("DONE");
    await shows("What the agent sees", "score set now 7");

    await click("Save as test");
    await page.getByLabel("Name of the test").fill("comes back after a break");
    await page.keyboard.press("Enter");
    await soon(() => page.getByRole("dialog").textContent()).toContain("to skills/plan/skill.test.yaml");
    expect(shared.read("skills/plan/skill.test.yaml")).toMatch(/time: 2h.*score: 7.*expect: DONE/s);
    expect(JSON.parse((await shared.rsa("test", "plan", "--json")).stdout)).toMatchObject({ passed: 1, failed: 0 });
  });
});

describe.skipIf(!browser)("watching", () => {
  test("follows a run that the CLI drives, and shows the state at any event", async () => {
    const w = workspaceWith(NESTED);
    Object.assign(w.env, (await startJev(noul(0.96))).env);
    const { page, click, isIn, shows, hasStatus } = await openOwn(w, "demo", "--job", "nightly");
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
    await hasStatus("Finished");
  });

  test("follows the active run in the definition that it began with, and a pause holds through a reload", async () => {
    const edit = shared.skill("followed", NESTED);
    const runs = interpreter();
    await runs.start("followed");
    edit((text) => text.replaceAll("WORK", "TOIL"));
    const { page, click, isIn, marked, shows, hasStatus } = await open("skill=followed&mode=watch");
    await isIn("A.WORK");
    expect(await marked("is-leaf")).toEqual(["WORK"]);
    const second = await runs.start("followed");
    await isIn("A.TOIL");
    await soon(() => page.url()).toContain(`run=${second.id}`);
    await hasStatus("Live");

    await click("Pause");
    await second.emit({ type: "TESTED", payload: { exit_code: 0 } });
    await runs.start("followed");
    for (const _ of ["now", "after a reload"]) {
      await shows("Ledger", "A.TOIL → REVIEW");
      await isIn("A.TOIL");
      await hasStatus("Paused");
      await page.reload();
    }
    await click("Resume");
    await isIn("REVIEW");
  });

  test("finds the one run in 200 that waits for a person, and draws their figures on the chart", async () => {
    shared.skill("many", TASK);
    const runs = interpreter({ mirror: false });
    for (let index = 0; index < 200; index++) {
      const run = await runs.start("many", { job: `job-${index}` });
      if (index === 17) await run.emit({ type: "ASK" });
      else if (index % 50 === 0) await run.emit({ type: index === 0 ? "WRONG" : "FINISH" });
    }
    const { page, click, isIn, shows, marked } = await open("skill=many&mode=watch");
    const lists = (ids) => soon(() => page.locator(".run strong").allTextContents()).toEqual(ids);
    await click("1 waits for a person");
    await lists(["job-17"]);
    await page.getByRole("link", { name: "waits for a person" }).click();
    await isIn("ASKING");
    await click("job-17");
    await soon(() => page.getByRole("dialog").textContent()).toContain("50 of 200");
    await page.getByLabel("Search runs").fill("done -1");
    await lists(["job-150", "job-100"]);
    await click("Close");

    await click("Stats");
    await shows("Refusals", "1 × WRONG in A");
    await soon(() => marked("is-refusing")).toEqual([
      expect.stringMatching(/^A200 visits.*196 still here, 1 refused$/),
    ]);
    await click(/^1, up to/);
    await lists(["job-17"]);
  });

  test("shows a failed command's output, and the files that a gate named", async () => {
    shared.skill(
      "checked",
      `
  A:
    runtime_action: { kind: command, command: sh, args: [-c, "echo 2 of $((4+5)) failed; exit 3"], timeout_ms: 60000, on_success: OK, on_failure: BAD }
    transitions: { OK: DONE, BAD: FIX }
  FIX: { transitions: { FIXED: { target: DONE, files: { unchanged: "spec/**" } } } }
  DONE:`,
    );
    const run = await interpreter().start("checked");
    const { page, shows } = await open("skill=checked&mode=watch");
    await shows("What happened", "Exit code 3");
    expect(await page.locator(".findings pre").textContent()).toContain("2 of 9 failed");
    shared.write("spec/weakened.js", "");
    await run.emit({ type: "FIXED" });
    await shows("What happened", '"spec/weakened.js" (added)');
  });

  test("plots a supervised run's risk, through an approval and up to the peak that preempted it", async () => {
    shared.skill(
      "supervised",
      "\n  A: { transitions: { STEP: A, END: DONE } }\n  REPAIR: { transitions: { STEP: A } }\n  DONE:",
      "context_keys: [goal]\nsupervision: { task: goal, narrowed_tools: [], preempt_target: REPAIR }",
    );
    const jev = await startJev(sensors());
    const sensor = createSensorBank({ env: jev.env });
    const run = await interpreter({ sensor }).start("supervised", { input: { goal: "Add a column" } });
    async function steps(count, reading) {
      jev.reply = sensors(reading);
      for (let frame = 0; frame < count; frame++) await run.emit({ type: "STEP" });
    }
    await steps(25, {});
    await steps(2, { sufficiency: 0 });
    const { page, isIn, shows, marked } = await open("skill=supervised&mode=watch");
    await shows("Risk over time", "uncertainty0.48");
    await run.decide({ approved: true });
    await shows("Risk over time", "A person let the run go on.");
    await shows("Risk over time", "uncertainty0.00");

    await steps(6, { drift: 1 });
    await isIn("REPAIR");
    expect(await marked("is-last")).toEqual(["preempt"]);
    await shows("Risk over time", "drift0.86");
    expect(await page.locator(".bands span").allTextContents()).toEqual(["yield", "cleared", "narrow", "preempt"]);
    await page.getByRole("button", { name: ": preempt" }).press("ArrowLeft");
    await isIn("A");
    await shows("Risk over time", "drift0.81");
  });

  test.skipIf(!postgres)("on PostgreSQL, shows a parent with its children, its timer and its variables", async () => {
    const view = await startSharedView({ RSA_DATABASE_URL: postgres.url });
    const ledger = await openPostgresLedger(postgres.url);
    onTestFinished(() => Promise.all([view.stop(), ledger.close()]));
    view.skill("task", TASK, TASK_VARIABLES);
    view.skill(
      "parent",
      `
  A:
    call: { skill: ../task, for_each: context.titles, input: { title: item }, concurrency: 2, on_success: OK, on_failure: BAD }
    after: { delay: 2h, signal: LATE }
    transitions: { OK: DONE, BAD: FAILED, LATE: FAILED }
  FAILED:
  DONE:`,
      "variables: { titles: { type: array, items: { type: string }, input: true } }",
    );
    const runs = interpreter({ ledger }, view);
    const parent = await runs.start("parent", { input: { titles: ["one", "two"] } });
    const [first, second] = await Promise.all(
      (await parent.view()).children.map(({ run_id }) => runs.open("task", { job: run_id })),
    );
    const { page, click, isIn, shows, hasStatus } = await open("skill=parent&mode=watch", view.url);
    await shows("Family", "2 started, 0 finished");
    await shows("Open signals", "LATE in 2h");
    await first.emit({ type: "FINISH" });
    await second.emit({ type: "ASK" });
    await shows("Family", "2 started, 1 finished");
    await page.getByRole("link", { name: "waits for a person" }).click();
    await isIn("ASKING");
    await shows("What the agent sees", 'title "two"');

    await second.emit({ type: "FINISH" });
    await page.getByRole("link", { name: `parent ${parent.id}` }).click();
    await shows("What happened", "Call of A succeeded");
    await hasStatus("Finished");
    await click("Stats");
    await soon(() => page.getByLabel("Totals").textContent()).toBe("1 run · 1 finished in DONE");
  });
});
