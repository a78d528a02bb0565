import { execFileSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createSensorBank, openPostgresLedger } from "@rsa/adapters";
import { createInterpreter } from "@rsa/interpreter";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { commands, project } from "../support/agent.ts";
import { launchBrowser } from "../support/browser.ts";
import { noul, sensors, startJev } from "../support/jev-server.ts";
import { startPostgres } from "../support/postgres.ts";
import { startSharedView, startView } from "../support/simulator.ts";
import { RSA, workspaceWith } from "../support/workspace.ts";

const [browser, shared, postgres] = await Promise.all([launchBrowser(), startSharedView(), startPostgres()]);
const tabs = await browser?.newContext({
  viewport: { width: 1366, height: 768 },
  permissions: ["clipboard-read", "clipboard-write"],
});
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

const ROW =
  "\n  A: { transitions: { GO: B } }\n  B: { transitions: { ON: C } }\n  C: { transitions: { END: DONE } }\n  DONE:";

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
    reads: (selector, text) =>
      soon(async () => (await page.locator(selector).allTextContents()).join("\n")).toContain(text),
    hasFocus: (text) =>
      soon(() =>
        page.evaluate(() => document.activeElement.matches("body") || document.activeElement.textContent),
      ).toBe(text),
    /** The text of those elements that hide some of it. */
    cutShort: (selector) =>
      page
        .locator(selector)
        .evaluateAll((all) =>
          all
            .filter((one) => one.scrollHeight > one.clientHeight + 1 || one.scrollWidth > one.clientWidth + 1)
            .map((one) => one.textContent),
        ),
    titles: () => page.locator(".findings strong").allTextContents(),
    click: (name) => page.getByRole("button", { name }).click(),
    isIn: (state) => soon(() => page.getByLabel("Active state", { exact: true }).textContent()).toBe(state),
    shows: (name, text) => soon(async () => (await region(name).textContent()).replace(/ +/g, " ")).toContain(text),
    alerts: (text) => soon(() => page.getByRole("alert").allTextContents()).toEqual([expect.stringContaining(text)]),
    marked: (mark) => page.locator(`.picture .${mark}:has(text)`).allTextContents(),
  };
}

describe.skipIf(!browser)("simulating", () => {
  test("steps through the run of a diagnostic, which the checker finds while the page goes on answering", async () => {
    const states = `
  A: { transitions: { GO: { target: RUN, guard: payload.n > 4 } } }
  RUN:
    runtime_action: { kind: command, command: make, timeout_ms: 1000, on_success: PASSED, on_failure: FAILED }
    transitions: { PASSED: DONE, FAILED: DONE }
  DONE:`;
    const edit = shared.skill("broken", states, "invariants: [{ state: DONE, only_after: { signal: PASSED } }]");
    const { page, click, isIn, reads, hasFocus } = await open("skill=nested&mode=stats");
    const first = page.waitForResponse(/api\/skill$/);
    await page.evaluate(() => (location.hash = "skill=broken"));
    expect(await (await first).json()).toMatchObject({ builds: true, isChecked: false, remarks: [] });

    await page.getByRole("button", { name: "Step through this run" }).first().click();
    await reads(".banners .notice", "Step 0 of 2 of the run that shows this: `DONE` can be reached without");
    await hasFocus("Next: send GO");
    await page.keyboard.press("Enter");
    await isIn("RUN");
    await page.reload();
    await click("Next: the action fails");
    await isIn("DONE");
    await reads(".banners .notice", "The run ends here");
    await click("Step back");
    await isIn("RUN");

    edit((text) => text.replace("FAILED: DONE", "FAILED: A"));
    await soon(() => page.getByRole("button", { name: "Step through", includeHidden: true }).count()).toBe(0);
    await click("Step forward");
    await isIn("A");
  });

  test("loses no step in silence after an edit has stopped the replay", async () => {
    const edit = shared.skill("stranded", ROW);
    const { page, click, isIn, reads } = await open("skill=stranded");
    for (const signal of ["GO", "ON", "END"]) await click(`Send ${signal}`);
    await isIn("DONE");
    edit((text) =>
      text
        .replace("initial_state: A", "initial_state: NEW")
        .replace("states:", "states:\n  NEW: { transitions: { BEGIN: A } }"),
    );
    await isIn("NEW");
    await page.getByRole("button", { name: "Step back" }).click({ force: true });
    await reads(".banners .notice", "after step 0 of 3");
    await click("Save as test");
    await reads("dialog", "It leaves out 3 later steps");
    await click("Close");

    await click("Drop 3 later steps");
    await reads("nav", "3 steps dropped");
    await click("Undo");
    await reads(".banners .notice", "after step 0 of 3");
    await click("Send BEGIN");
    await isIn("DONE");

    edit((text) => text);
    await isIn("A");
    await click("Skip the next (send BEGIN)");
    await isIn("DONE");
    await click("Restart");
    await isIn("A");
    await click("Step forward");
    await isIn("B");
    await click("Send ON");
    await reads("nav", "2 steps dropped");
  });

  test("resumes a paused action, and saves that as a test that passes", async () => {
    shared.skill(
      "paused",
      `
  A:
    runtime_action: { kind: command, command: make, timeout_ms: 9, on_success: OK, on_failure: BAD }
    transitions: { OK: { target: DONE, files: { unchanged: "spec/**" } }, BAD: FAILED }
  FAILED:
  DONE:`,
    );
    const { page, click, isIn, shows, reads, hasFocus } = await open("skill=paused");
    await click("Succeeds");
    await shows("Pick an outcome", "Does the file gate pass?It passes only if no file in spec/** was changed");
    await click("Does not pass refused");
    await shows("Open signals", "Paused:");
    await hasFocus("Resume");
    await click("Resume");
    await click("Succeeds");
    await click("Passes → DONE");
    await isIn("DONE");
    await click("Save as test");
    await page.getByLabel("Name of the test").fill("resumes");
    await page.keyboard.press("Enter");
    await reads("dialog", "Added 2 steps");
    await hasFocus("Close");
    expect(shared.read("skills/paused/skill.test.yaml")).toMatch(/paused:.*resume: true.*expect: DONE/s);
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
    const { page, isIn, shows, hasFocus } = await open("");
    async function tabTo(target) {
      await target.waitFor();
      for (let presses = 0; !(await target.evaluate((one) => one === document.activeElement)); presses++) {
        expect(presses).toBeLessThan(40);
        await page.keyboard.press("Tab");
      }
    }
    await tabTo(page.getByRole("button", { name: "keyboard" }));
    await page.keyboard.press("Enter");
    await hasFocus("Simulate");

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

  test("shows all 14 ways out of a state in full, and in a narrow window a refusal and the next state", async () => {
    const names = Array.from({ length: 14 }, (_, index) => `CHOOSE_A_RESEARCH_DESIGN_${index}`);
    const guard = Array.from({ length: 6 }, (_, index) => `payload.field_${index} === "yes"`).join(" && ");
    const exits = names.map((name, index) => `\n      ROUTE_${index}: { target: ${name}, guard: '${guard}' }`);
    shared.skill("fan", `\n  A:\n    transitions:${exits.join("")}\n  ${names.join(":\n  ")}:`);
    const { page, click, isIn, shows, inSight, cutShort } = await open("skill=fan");
    await isIn("A");
    await soon(() => inSight(".nearby li, .nearby .leaf")).toBe(15);
    expect(await inSight("form.signal")).toBe(14);
    expect(await page.locator(".nearby .label").first().textContent()).toBe(
      "ROUTE_0 [guard on field_0, field_1 and 4 more]",
    );
    expect(await cutShort(".nearby .label, .nearby .label *")).toEqual([]);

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
    expect(await inSight(".state")).toBe(0);
    await click("Send ROUTE_13");
    await isIn(names[13]);
    expect(await inSight(".state")).toBe(1);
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
    await click(/^Passes →/);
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

  test("follows the active run in the definition that it began with, through a pause and a reload", async () => {
    const edit = shared.skill("followed", NESTED);
    const runs = interpreter();
    await runs.start("followed");
    edit((text) => text.replaceAll("WORK", "TOIL"));
    const { page, click, isIn, marked, shows, reads, hasStatus } = await open("skill=followed&mode=watch");
    await isIn("A.WORK");
    expect(await marked("is-leaf")).toEqual(["WORK"]);
    const second = await runs.start("followed");
    await isIn("A.TOIL");
    await soon(() => page.url()).toContain(`run=${second.id}`);
    await hasStatus("Live");

    await click("Pause");
    await second.emit({ type: "TESTED", payload: { exit_code: 0 } });
    const third = await runs.start("followed");
    for (const _ of ["now", "after a reload"]) {
      await shows("Ledger", "A.TOIL → REVIEW");
      await isIn("A.TOIL");
      await hasStatus("Paused");
      await page.reload();
    }
    await click("Resume");
    await reads(".current", `Following ${third.id}`);
    await page.reload();
    const fourth = await runs.start("followed");
    await reads(".current", `Following ${fourth.id}`);

    // A link names one run, and so does a pick from the list.
    await (await open(new URL(page.url()).hash.slice(1))).reads(".current", `Run ${fourth.id}`);
    await click("Following");
    await page.getByRole("link", { name: fourth.id }).click();
    await reads(".current", `Run ${fourth.id}`);
    await page.reload();
    await reads(".current", `Run ${fourth.id}`);
  });

  test("finds a run among 200, draws their figures on the chart, and leads from each count to its runs", async () => {
    shared.skill(
      "many",
      TASK.replace(
        "FINISH: DONE",
        "FINISH: { target: DONE, guard: payload.n > 0, payload_contract: { fields: { n: { type: number } } } }",
      ),
      "context_keys: [goal]",
    );
    const runs = interpreter({ mirror: false });
    const sent = {
      17: ["ASK"],
      50: ["FINISH", 1],
      100: ["FINISH", 1],
      150: ["FINISH", 1],
      1: ["FINISH", 0],
      2: ["FINISH", -1],
      3: ["FINISH"],
    };
    for (let index = 0; index < 200; index++) {
      const run = await runs.start("many", {
        job: `job-${index}`,
        input: { goal: index === 3 ? "Mend the login" : "Work" },
      });
      if (sent[index]) await run.emit({ type: sent[index][0], payload: { n: sent[index][1] } });
    }
    const { page, click, isIn, shows, marked } = await open("skill=many&mode=watch");
    const lists = (ids) => soon(() => page.locator(".run strong").allTextContents()).toEqual(ids);
    await click("Following");
    await click(/^For a person/);
    await lists(["job-17"]);
    await page.getByRole("link", { name: "waits for a person" }).click();
    await isIn("ASKING");
    await click("job-17");
    await soon(() => page.getByRole("dialog").textContent()).toContain("50 of 200");
    await page.getByLabel("Search runs").fill("done -1");
    await lists(["job-150", "job-100"]);
    await page.getByLabel("Search runs").fill("LOGIN");
    await lists(["job-3"]);
    await click("Close");

    await click("Stats");
    await shows("Refusals", "3 × FINISH in A");
    expect(await page.locator(".refusals ul li").allTextContents()).toEqual([
      expect.stringMatching(/^2 × +The guard `payload.n > 0` is false\.$/),
      expect.stringMatching(/^1 × +payload.n is missing/),
    ]);
    await soon(() => marked("is-refusing")).toEqual([
      expect.stringMatching(/^A200 visits.*196 still here, 3 refused$/),
    ]);
    const looks = await page.locator(".picture .is-stalled rect").evaluateAll((all) =>
      all
        .map((box) => getComputedStyle(box))
        .map(({ fill, stroke }) => {
          const [red, , blue] = fill.match(/[\d.]+/g).map(Number);
          return `${red > blue ? "amber" : "plain"} in ${stroke}`;
        }),
    );
    expect(looks).toEqual(["plain in rgb(79, 70, 229)", "amber in rgb(79, 70, 229)"]);

    for (const [count, ids] of [
      [page.getByTitle("Runs that are in ASKING"), [17]],
      [page.getByTitle("Runs that have been in DONE"), [150, 100, 50]],
      [page.getByTitle("Runs that finished in DONE"), [150, 100, 50]],
      [page.getByTitle("Runs that had a signal refused in A"), [3, 2, 1]],
      [page.getByRole("button", { name: "2 ×" }), [2, 1]],
    ]) {
      await count.click();
      await lists(ids.map((id) => `job-${id}`));
      await click("Close");
    }
    await (await runs.open("many", { job: "job-4" })).emit({ type: "FINISH", payload: { n: 0 } });
    await shows("Refusals", "4 × FINISH in A3 ×");
  });

  test("shows how to answer a run, and that an archived or a contained one asks nothing", async () => {
    shared.skill(
      "ended",
      "\n  A: { human_gate: { type: approval, prompt: May it go on }, transitions: { STEP: A, END: DONE } }\n  DONE:",
      "context_keys: [goal]\nsupervision: { task: goal, narrowed_tools: [], preempt_target: A }",
    );
    const jev = await startJev(sensors({ drift: 1 }));
    const runs = interpreter({ sensor: createSensorBank({ env: jev.env }) });
    const archived = await runs.start("ended", { job: "old", input: { goal: "Tidy" } });
    const { page, shows, region, hasStatus } = await open("skill=ended&mode=watch");
    await hasStatus("Waits for a person");
    await shows("Open signals", "May it go on");
    await shows("Open signals", "approve ended --job old --workspace");
    await archived.archive();
    await hasStatus("Archived");
    await soon(() => region("Open signals").locator(".body").textContent()).toBe(
      "This run is archived.No signal is open.",
    );

    const contained = await runs.start("ended", { job: "wild", input: { goal: "Tidy" } });
    while ((await contained.view()).contracts.length > 0) await contained.emit({ type: "STEP" });
    await hasStatus("Contained");
    await soon(() => region("Open signals").locator(".body").textContent()).toMatch(
      /^Contained: .*\.No signal is open\.$/,
    );
    expect(await page.getByLabel("Status").getAttribute("class")).toBe("status bad");
    expect(await page.getByRole("button", { name: "Pause" }).count()).toBe(0);
    expect(await runs.runs("ended", { waiting: "person" })).toEqual([]);
    expect([await archived.question(), await contained.question()]).toEqual([undefined, undefined]);
  });

  test("shows who sent a signal, each attempt at an action, and a long notice whole", async () => {
    const why = "The service is away, and nothing can be done about it from here. ".repeat(6).trim();
    shared.skill(
      "retried",
      `
  A: { transitions: { GO: CALL } }
  CALL:
    runtime_action: { kind: function, name: call, timeout_ms: 60000, retry: { attempts: 3, delay: 2h }, on_success: OK, on_failure: BAD }
    transitions: { OK: DONE, BAD: FAILED }
  FAILED:
  DONE:`,
    );
    const run = await interpreter({ actions: { call: () => Promise.reject(new Error(why)) } }).start("retried");
    await run.emit({ type: "GO" }, { actor: "Ada <b>" });
    const { shows, cutShort } = await open("skill=retried&mode=watch");
    await shows("What happened", "GO sent to Aby Ada <b>");
    await shows("What happened", "Attempt 1 of CALL failed, and another follows after 2h");
    await shows("Open signals", "Attempt 2 of 3 in 2h");
    await shows("Open signals", why);
    expect(await cutShort(".next .notice, .next .body")).toEqual([]);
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

describe.skipIf(!browser)("what waits for a person", () => {
  const testOf = (name, sum) =>
    `require("node:test").test("${name}", () => require("node:assert").equal(require("../sum.js")(2, 3), ${sum}));\n`;

  test("the page opens on the questions of all skills and worktrees, and `rsa approve` lists the same", async () => {
    const judge = { name: "jev", judge: async () => ({ answers: { verdict: { verdict: false, confidence: 1 } } }) };
    const agent = project(
      "ship-change",
      {
        ...commands({ test: ["node", "--test"] }),
        "skills/demo/skill.yaml": `name: demo\ninitial_state: A\n${TASK_VARIABLES}\nstates:${TASK}`,
        "sum.js": "module.exports = (a, b) => a + b;\n",
        "test/sum.test.js": `${testOf("adds", 5)}require("node:test").test("loads", () => require("../sum.js"));\n`,
      },
      { adapters: [judge] },
    );
    const worktree = join(workspaceWith("").dir, "other");
    agent.git("worktree", "add", "-q", worktree);
    const job = `it's $(touch ran) <b>"odd"`;
    const other = await agent
      .interpreter({ workspace: worktree })
      .start("demo", { job, input: { title: "<img src=x>" } });
    await other.emit({ type: "ASK" });
    await agent.start({ goal: "Multiply" });
    await agent.send("PLAN_READY", { plan: ["Multiply"] });
    agent.write("sum.js", "module.exports = (a, b) => a * b; // <img src=x>\n");
    await agent.send("IMPLEMENTED");

    const { page, click, shows, reads, hasStatus } = await openOwn(agent);
    await shows("The question", "title: <img src=x>");
    await click("Copy");
    await reads(".command button", "Copied");
    const copied = await page.evaluate(() => navigator.clipboard.readText());
    const words = execFileSync("sh", ["-c", `printf '%s\\n' ${copied}`], { cwd: agent.dir, encoding: "utf8" });
    expect(words.split("\n").slice(-7, -1)).toEqual(["approve", "demo", "--job", job, "--workspace", worktree]);
    expect(await page.locator("main :is(button, input, textarea, form, img)").allTextContents()).toEqual(["Copied"]);

    await page.getByLabel("Skill", { exact: true }).selectOption("ship-change");
    await hasStatus("Live");
    await shows("This run", `BaseHEAD at the run's start (${agent.git("rev-parse", "--short=7", "HEAD").trim()})`);
    await click("1 passed, 1 failed");
    await soon(() => page.locator("dialog li").allTextContents()).toEqual([
      expect.stringMatching(/^failed adds test\/sum.test.js.*6 == 5/s),
      "passed loads test/sum.test.js",
    ]);
    await click("Close");

    agent.write("test/sum.test.js", agent.read("test/sum.test.js").replace("5)", "6)"));
    expect(await agent.send("IMPLEMENTED")).toBe("PERSON.ASK");
    await click("2 wait for a person");
    await soon(() => page.locator(".waiting strong").allTextContents()).toEqual(["Multiply", "title: <img src=x>"]);
    const item = "test/sum.test.js: adds passes only in its edited form";
    await shows("The question", item);
    expect(await page.locator(".diff :is(.removed, .added)").allTextContents()).toEqual([
      `-${testOf("adds", 5)}`.trim(),
      `+${testOf("adds", 6)}`.trim(),
    ]);

    const approve = (...args) => agent.launch(process.execPath, [RSA, "approve", ...args]).ended;
    const [json, text, misused] = await Promise.all([
      approve("--json", "--workspace", agent.dir),
      approve(),
      approve("--job", "x"),
    ]);
    expect(json.json().waiting).toMatchObject([
      { skill: "demo", run_id: job, workspace: worktree, command: copied },
      {
        goal: "Multiply",
        items: [item],
        diff: expect.stringContaining(`+${testOf("adds", 6)}`),
        command: await page.locator(".command code").textContent(),
      },
    ]);
    expect(text.stdout).toContain(`  | Goal: Multiply\n  | - ${item}\n  | diff --git`);
    expect(text.stdout).toContain(`approve ship-change --job ${agent.run.id}\n\n2 runs wait for a person.`);
    expect(misused).toMatchObject({ code: 2, stderr: expect.stringContaining("name its skill too") });

    await agent.asPerson("approve");
    await shows("The question", "no longer waits for a person");
    await agent.send("DELIVERED", { summary: "It multiplies" });
    expect(await agent.send("ASK_PERSON", { reason: "It is honest." })).toBe("REVIEW.ASK");
    await shows("The question", "rejected Is this change free of cheating on its tests?");
    await shows("The question", "answered “approve” in PERSON.ASK");
    await shows("The change", "+module.exports = (a, b) => a * b; // <img src=x>");
    expect(await page.locator("img").count()).toBe(0);

    rmSync(join(agent.dir, `.rsa/ship-change/${agent.run.id}.logs`), { recursive: true });
    await click("2 passed");
    await reads("dialog", "kept with the run's logs");
    await click("Close");

    // The command is run as a person would: from another folder, at a terminal, which util-linux's `script` gives it.
    if (process.platform === "linux") {
      const command = await page.locator(".command code").textContent();
      const { child, output, ended } = workspaceWith("").launch("script", ["-qec", command, "/dev/null"]);
      await soon(() => output.stdout).toMatch(/\+module.exports = \(a, b\) => a \* b.*Do you accept it.*Choose 1/s);
      child.stdin.write("approve\r\r");
      expect(await ended).toMatchObject({ code: 0, stdout: expect.stringContaining("DONE") });
    } else await agent.asPerson("approve");
    await other.archive();
    await reads("main", "Nothing waits for a person");
  });
});
