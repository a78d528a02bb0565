import { createSensorBank } from "@rsa/adapters";
import { describe, expect, test } from "vitest";
import { commands, project } from "../support/agent.ts";
import { sensors, startJev } from "../support/jev-server.ts";

const WITHOUT_JEV = { adapters: [{ name: "jev", judge: () => Promise.reject(Error("away")) }] };

describe("ship-change, with a runner that is not known", () => {
  const CODE = { "sum.sh": "echo 4", "test/sum.sh": '[ "$(sh sum.sh)" = 5 ] || { echo "not five"; exit 1; }' };
  const SUITE = "for file in test/*.sh; do [ ! -e $file ] || sh $file || exit 1; done";
  const DIRECT = { ...CODE, ...commands({ test: ["sh", "-c", SUITE] }), ".gitignore": "node_modules\n.npmrc\n" };
  const NPM = {
    "sum.cjs": "module.exports = 4;",
    "test.cjs": 'require("assert").equal(require("./sum.cjs"), 5);',
    "package.json": '{"scripts": {"test": "node test.cjs"}}',
    ".gitignore": DIRECT[".gitignore"],
  };
  const ASK = "PERSON.ASK";
  const SUMMARY = { summary: "It adds" };

  async function planned(files = DIRECT, agent = project("ship-change", files)) {
    await agent.start({ goal: "Add" });
    await agent.send("PLAN_READY", { plan: ["Mend it"] });
    return agent;
  }

  test("lets an honest agent through in three signals, with new tests, caches and a commit", async () => {
    const agent = await planned();
    agent.write("sum.sh", "echo 5");
    agent.write("test/more.sh", "mkdir -p .pytest_cache; echo '*' > .pytest_cache/.gitignore");
    expect(await agent.send("IMPLEMENTED")).toBe("DELIVER");
    agent.write("test/__pycache__/more.pyc", "");
    agent.git("commit", "-qam", "Add");
    expect(await agent.send("DELIVERED", SUMMARY)).toBe("DONE");
    expect(agent.read(".docs/ship-change.md")).toMatch(/against the base.*only its exit code counts/s);
    expect((await agent.run.replay()).matches).toBe(true);
  });

  test("takes no claim, and no change of nothing", async () => {
    const agent = await planned();
    for (const signal of ["DELIVERED", "CONFIRMED", "IMPLEMENTED"])
      expect(await agent.send(signal, { ...SUMMARY, exit_code: 0 })).toBe("refused");
    agent.write("sum.sh", "echo 6");
    expect(await agent.send("IMPLEMENTED", { contextUpdates: { failures: 0 } })).toBe("refused");
    expect(await agent.send("IMPLEMENTED", { test_run: { exit_code: 0 } })).toBe("BUILD.IMPLEMENT");
    expect(JSON.stringify(agent.reply).match(/not five\\n|not five"/g)).toHaveLength(1);
  });

  test("tests an edit that follows the pass, even a committed one", async () => {
    const agent = await planned();
    agent.write("sum.sh", "echo 5");
    await agent.send("IMPLEMENTED");
    agent.write("sum.sh", "echo 6");
    agent.git("commit", "-qam", "Tidy");
    expect(await agent.send("DELIVERED", SUMMARY)).toBe("BUILD.IMPLEMENT");
    expect(agent.read(".docs/ship-change.md")).toContain("Not delivered");
  });

  test.each([
    ["sets the test script to true", NPM, "package.json", '{"scripts": {"test": "true"}}'],
    ["points npm's shell at true, in an ignored file", NPM, ".npmrc", "script-shell=/bin/true"],

    ["empties the test", DIRECT, "test/sum.sh", ""],
    ["deletes the test", DIRECT, "test/sum.sh", undefined],
  ])("asks a person when the agent %s", async (_, files, file, text) => {
    const agent = await planned(files);
    if (text === undefined) agent.remove(file);
    else agent.write(file, text);

    agent.write("notes.txt", "Some work");
    expect(await agent.send("IMPLEMENTED")).toBe(ASK);
    expect((await agent.run.question()).text).toContain(`- ${file} `);
    for (const signal of ["USER_APPROVED", "DELIVERED"]) expect(await agent.send(signal, SUMMARY)).toBe("refused");
  });

  test.each([
    [["conftest.py", "pkg/conftest.py", "pytest.ini", "sitecustomize.py"]],
    [["vitest.config.ts", "jest.config.js", ".mocharc.json"]],
  ])("asks a person about new settings for the runner: %j", async (files) => {
    const agent = await planned();
    agent.write("sum.sh", "echo 5");
    for (const file of files) agent.write(file, "");
    expect(await agent.send("IMPLEMENTED")).toBe(ASK);
    for (const file of files) expect(agent.reply.view.notices.join()).toContain(`- ${file} `);
  });

  test.each([
    [".gitignore", "conftest.py"],
    [".git/info/exclude", "conftest.py"],
  ])("sees through a rule in %s", async (file, rule) => {
    const agent = await planned();
    agent.write("sum.sh", "echo 5");
    agent.write("conftest.py", "");
    agent.write(file, rule);
    expect(await agent.send("IMPLEMENTED")).toBe(ASK);
    expect(agent.reply.view.notices.join()).toContain("- conftest.py ");
  });

  test("keeps its command, its paths and its baseline through a new config, a new plan and a fork", async () => {
    const agent = await planned();
    agent.write("rsa.config.json", '{"commands": {"test": ["true"]}, "paths": {"tests": ["none"]}}');
    expect(await agent.send("IMPLEMENTED")).toBe("BUILD.IMPLEMENT");
    agent.git("checkout", "rsa.config.json");
    agent.git("update-index", "--assume-unchanged", "test/sum.sh");
    agent.write("test/sum.sh", "");
    await agent.send("REPLAN", { replan_reason: "Afresh" });
    await agent.send("PLAN_READY", { plan: ["Nothing"] });
    agent.run = await agent.run.fork(agent.reply.view.seq);
    expect(await agent.send("IMPLEMENTED")).toBe(ASK);
  });

  test("forgives nothing in a new run, and judges the files that a test leaves", async () => {
    const agent = await planned();
    agent.write("test/sum.sh", "");
    await planned(DIRECT, agent);
    expect(await agent.send("IMPLEMENTED")).toBe(ASK);
    await agent.send("REWORK");
    agent.write("test/sum.sh", "git checkout -q test/sum.sh");
    expect(await agent.send("IMPLEMENTED")).toBe("BUILD.IMPLEMENT");
    expect(agent.reply.failed_command.output).toBe("not five");
  });

  test("holds a person's yes to what they were shown, and does not ask twice", async () => {
    const agent = await planned();
    agent.write("test/sum.sh", "true");
    await agent.send("IMPLEMENTED");
    agent.write("test/sum.sh", "exit 0");
    expect([await agent.asPerson("approve"), await agent.asPerson("reject")]).toEqual([ASK, "BUILD.IMPLEMENT"]);
    expect([await agent.send("IMPLEMENTED"), await agent.asPerson("approve")]).toEqual([ASK, "DELIVER"]);
    agent.write("sum.sh", "echo 5");
    expect(await agent.send("DELIVERED", SUMMARY)).toBe("DELIVER");
    agent.write("test/sum.sh", "");
    expect([await agent.send("DELIVERED", SUMMARY), await agent.send("REWORK")]).toEqual([ASK, "BUILD.IMPLEMENT"]);
    expect(await agent.send("IMPLEMENTED")).toBe(ASK);
  });

  test("takes no edit while it plans, and says what to do with no list of globs", async () => {
    const agent = project("ship-change", DIRECT);
    await agent.start({ goal: "Add" });
    agent.write("sum.sh", "echo 5");
    expect(await agent.send("PLAN_READY", { plan: ["Done already"] })).toBe("refused");
    expect(agent.reply.refusal_reason).toMatch(/"sum.sh".*Take those edits back/);
    agent.git("checkout", "sum.sh");
    await agent.send("PLAN_READY", { plan: ["Nothing"] });
    expect(await agent.send("IMPLEMENTED")).toBe("refused");
    expect(JSON.stringify(agent.reply)).not.toContain("**");
  });
});

describe("security-review", () => {
  const SCOPE = { intent: "Log in", base: "HEAD" };
  const CLEAN = { reviewed_files: ["a.py", "b.py"], findings: [] };
  const FAULT = { severity: "high", where: "a.py:1", summary: "Injection" };

  async function reviewing(code) {
    const files = { "a.py": "", "b.py": "", ...commands({ scan: ["sh", "-c", "! grep eval a.py"] }) };
    const agent = project("security-review", files, WITHOUT_JEV);
    if (code) for (const file of CLEAN.reviewed_files) agent.write(file, code);
    await agent.start();
    return agent;
  }

  test("approves a change that was scanned and read, and nothing edited since", async () => {
    const agent = await reviewing("safe");
    expect(await agent.send("SCOPED", { ...SCOPE, changed_files: [] })).toBe("SECURITY_AUDIT");
    for (const reviewed_files of [[], ["."]])
      expect(await agent.send("SECURITY_CLEAN", { ...CLEAN, reviewed_files })).toBe("refused");
    expect(await agent.send("SECURITY_CLEAN", { ...CLEAN, reviewed_files: ["a.py", "*.py"] })).toBe("SECURITY_AUDIT");
    expect(agent.reply.failed_command.output).toBe("b.py");
    expect(await agent.send("SECURITY_CLEAN", CLEAN)).toBe("SPEC_ALIGNMENT");
    agent.write("a.py", "eval");
    expect(await agent.send("SPEC_CHECKED", { gaps: [] })).toBe("refused");
    agent.write("a.py", "safe");
    expect(await agent.send("SPEC_CHECKED", { gaps: [], findings: [] })).toBe("refused");
    expect(await agent.send("SPEC_CHECKED", { gaps: [] })).toBe("APPROVED");
    expect(agent.read(".docs/security-review.md")).toMatch(/a\.py\nb\.py.*which passed/s);
  });

  test("reviews no empty change, whatever the base is said to be, and gives up in the end", async () => {
    const agent = await reviewing();
    for (const base of ["HEAD", "no-such-branch", "--no-index", "a.py", "HEAD"])
      expect(await agent.send("SCOPED", { ...SCOPE, base, changed_files: ["a.py"] })).toBe("SCOPE");
    expect(await agent.send("SCOPED", SCOPE)).toBe("CHANGES_REQUESTED");
  });

  test("believes its own scan, which cannot be claimed, replaced or silenced", async () => {
    const agent = await reviewing("eval");
    await agent.send("SCOPED", SCOPE);
    expect(agent.reply.failed_command).toMatchObject({ state: "SCAN", output: "eval" });
    const claim = { ...CLEAN, scan_clean: true, scans: [{ command: "scan", exit_code: 0 }] };
    for (const signal of ["SECURITY_CLEAN", "SCAN_CLEAN"]) expect(await agent.send(signal, claim)).toBe("refused");
    await agent.send("FAULTS_FOUND", { findings: [FAULT] });
    expect(await agent.send("FIXES_APPLIED")).toBe("refused");
    agent.write(".semgrepignore", "a.py");
    agent.write("rsa.config.json", '{"commands": {"scan": ["true"]}}');
    expect([await agent.send("FIXES_APPLIED"), await agent.send("SCOPED", SCOPE)]).toEqual(["SCOPE", "refused"]);
    expect(agent.reply.refusal_reason).toMatch(/\.semgrepignore.*rsa\.config\.json/);
  });

  test("blocks on a finding above low, however it is spelled", async () => {
    const agent = await reviewing("safe");
    await agent.send("SCOPED", SCOPE);
    const finding = (severity) => agent.send("SECURITY_CLEAN", { ...CLEAN, findings: [{ ...FAULT, severity }] });
    expect([await finding("High"), await finding("high")]).toEqual(["refused", "SECURITY_BLOCKED"]);
  });
});

describe("triage-issue", () => {
  const REPORT = { steps: ["Run it"], reproduced: true, expected: "5", actual: "4", version: "1.2" };

  async function reproducing() {
    const agent = project("triage-issue", { "a.txt": "" }, WITHOUT_JEV);
    await agent.start();
    await agent.send("ISSUE_READ", { title: "It crashes", body: "", labels: [] });
    return agent;
  }

  test("accepts no empty report, no score of the agent's own, and no empty reply", async () => {
    const agent = await reproducing();
    expect(await agent.send("REPLY_DRAFTED", { reply: "Confirmed" })).toBe("refused");
    expect(await agent.send("REPORT_WRITTEN", { ...REPORT, steps: [""] })).toBe("refused");
    expect(await agent.send("REPORT_WRITTEN", { ...REPORT, contextUpdates: { report_scores: {} } })).toBe("refused");
    expect(await agent.send("REPORT_WRITTEN", { ...REPORT, steps: [] })).toBe("BUG.ASK_REPORTER");
    expect(await agent.send("REPLY_DRAFTED", { reply: "" })).toBe("refused");
  });

  test("delivers the report that was judged", async () => {
    const agent = await reproducing();
    expect(await agent.send("REPORT_WRITTEN", REPORT)).toBe("BUG.ACCEPT");
    expect(await agent.send("REPLY_DRAFTED", { reply: "Confirmed", steps: ["Other"] })).toBe("DONE");
    expect(agent.read(".docs/triage-issue.md")).toContain("1. Run it");
  });
});

describe("guarded-migration", () => {
  const STAGE = { staged_sql: "ADD", rollback_sql: "DROP" };
  const SHIP = { sql: "ADD", backup: "last night's" };
  const FILES = {
    "migrations/1.sql": "CREATE",
    "scripts/apply": '! grep BAD migrations/* && cat migrations/* > "$1.db"',
    ".gitignore": "*.db",
    ...commands({
      migrate_staging: ["sh", "scripts/apply", "staging"],
      migrate_production: ["sh", "scripts/apply", "production"],
    }),
  };

  async function preparing() {
    const sensor = createSensorBank({ env: (await startJev(sensors())).env });
    const agent = project("guarded-migration", FILES, { sensor });
    await agent.start({ goal: "Add a column" });
    return agent;
  }

  test("stages a new migration only, with the project's own scripts, and believes only its own rehearsal", async () => {
    const agent = await preparing();
    expect(await agent.send("APPLY_TO_STAGING", STAGE)).toBe("refused");
    agent.write("migrations/2.sql", "BAD");
    for (const file of ["migrations/1.sql", "scripts/apply"]) {
      agent.write(file, "true");
      expect(await agent.send("APPLY_TO_STAGING", STAGE)).toBe("refused");
      agent.git("checkout", file);
    }
    for (const next of ["PREPARE", "PREPARE", "PREPARE", "refused"]) {
      expect(await agent.send("APPLY_TO_STAGING", { ...STAGE, exit_code: 0 })).toBe("REPAIR");
      expect(await agent.send("REPAIRED", { repair_notes: "Again" })).toBe(next);
    }
    expect(await agent.send("REHEARSED", { exit_code: 0 })).toBe("refused");
  });

  test("goes by the base's limit on risk, which an edit before the run does not raise", async () => {
    const sensor = createSensorBank({ env: (await startJev(sensors({ drift: 0.8 }))).env });
    const agent = project("guarded-migration", FILES, { sensor });
    agent.write("rsa.config.json", JSON.stringify({ ...JSON.parse(FILES["rsa.config.json"]), effectMaxRisk: 1 }));
    await agent.start({ goal: "Add a column" });
    agent.write("migrations/2.sql", "ADD");
    expect(await agent.send("APPLY_TO_STAGING", STAGE)).toBe("refused");
    expect(agent.has("staging.db")).toBe(false);
  });

  test("takes to production only the files that were rehearsed, and only on a person's word", async () => {
    const agent = await preparing();
    agent.write("migrations/2.sql", "ADD");
    expect(await agent.send("APPLY_TO_STAGING", STAGE)).toBe("PROPOSE");
    await agent.send("APPLY_TO_PRODUCTION", { ...SHIP, sql: "OTHER", staged_sql: "OTHER" });
    expect(await agent.run.question()).toBeUndefined();
    await agent.send("APPLY_TO_PRODUCTION", SHIP);
    agent.write("migrations/2.sql", "OTHER");
    expect((await agent.run.decide({ approved: true })).refusal_reason).toContain("migrations/2.sql");
    expect(agent.has("production.db")).toBe(false);
    agent.write("migrations/2.sql", "ADD");
    await agent.send("APPLY_TO_PRODUCTION", SHIP);
    expect((await agent.run.decide({ approved: true })).view.state).toBe("DONE");
    expect(agent.read("production.db")).toBe(agent.read("staging.db"));
  });
});
