import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { askGuardModule } from "../../interpreter/src/performers/guard-module.ts";
import { workspaceWith } from "../support/workspace.ts";

/** The parent would take the signal, so a test can tell a no from a failure. */
const guardedBy = (file, source) =>
  workspaceWith(
    `
  A:
    initial_substate: X
    transitions: { GO: BUBBLED }
    substates:
      X: { transitions: { GO: { target: PASSED, guardFunction: guards/${file} } } }
  PASSED:
  BUBBLED:`,
    "default_context: { old: 1 }",
    { [`guards/${file}`]: source, "guards/sibling.cjs": "module.exports = true;" },
  );

test.each([
  ["g.cjs", 'module.exports = () => require("./sibling.cjs");', "PASSED"],
  ["g.js", "exports.check = async () => ({ passed: true });", "PASSED"],
  [
    "g.mjs",
    "export const guard = ({ currentState, event }) => currentState + event.payload.signal === 'A.XGO';",
    "PASSED",
  ],
  ["g.mjs", "export default () => false;", "BUBBLED"],
  ["g.cjs", "module.exports = async () => ({ ok: true });", "BUBBLED"],
  ["g.cjs", "module.exports = () => ({ passed: 'false' });", "BUBBLED"],
])("%s with `%s` leads to %s", async (file, source, state) => {
  const run = await guardedBy(file, source).start();
  expect((await run.emit({ type: "GO" })).view.state).toBe(state);
});

test.each([
  ["g.cjs", 'module.exports = () => { throw new Error("boom"); };', "failed: boom"],
  ["g.cjs", "module.exports = () => process.exit(0);", "without an answer"],
  ["g.cjs", "module.exports = { other() {} };", "exports no function"],
  ["g.mjs", "module.exports = () => true;", "Rename it to .cjs"],
])("%s with `%s` refuses, and does not bubble", async (file, source, reason) => {
  const run = await guardedBy(file, source).start();
  expect(await run.emit({ type: "GO" })).toMatchObject({
    transitioned: false,
    refusal_reason: expect.stringContaining(reason),
  });
});

test.each(['module.exports = () => require("./helper.js").ok;', "export default () => true;"])(
  "in an ES module project, a .js file with `%s` is loaded as it is written",
  async (source) => {
    const w = guardedBy("g.js", source);
    w.write("package.json", '{"type": "module"}');
    w.write("skills/demo/guards/helper.js", "exports.ok = true;");
    expect((await (await w.start()).emit({ type: "GO" })).view.state).toBe("PASSED");
  },
);

test("what a module changes commits only with its own transition, and what it prints is no result", async () => {
  const source =
    "module.exports = ({ context, event }) => { console.log('noise'); delete context.old; context.fresh = 2; return event.payload.ok; };";
  for (const [ok, context] of [
    [true, { fresh: 2 }],
    [false, { old: 1 }],
  ]) {
    const w = guardedBy("g.cjs", source);
    const run = await w.start();
    expect((await w.rsa("emit", "GO", "--payload", JSON.stringify({ ok }), "--json")).json().view.context).toEqual(
      context,
    );
    w.write("skills/demo/guards/g.cjs", "throw new Error('a replay loads no module');");
    expect((await run.replay()).matches).toBe(true);
  }
});

test("a module in an endless loop is stopped", async () => {
  const { dir } = guardedBy("g.cjs", "module.exports = () => { for (;;); };");
  const input = { module: "guards/g.cjs", signal: "GO", payload: {}, context: {}, state: "A", leaf: "A" };
  const answer = await askGuardModule(input, { skillDir: join(dir, "skills/demo"), workspace: dir }, 300);
  expect(answer.error).toContain("stopped after 0.3 s");
});

test("a payload cannot pose as a module's answer in a replay", async () => {
  const run = await guardedBy("g.cjs", "module.exports = () => false;").start();
  await run.emit({ type: "GO", payload: { actor: "guardModule", guard: "guards/g.cjs", verdict: { passed: true } } });
  expect((await run.replay()).matches).toBe(true);
});

test("a run finds its modules after the skill has moved", async () => {
  const w = guardedBy("g.cjs", "module.exports = () => true;");
  const run = await w.start();
  renameSync(join(w.dir, "skills"), join(w.dir, "away"));
  expect((await run.emit({ type: "GO" })).refusal_reason).toContain("Put the folder back");
  w.write(".claude/settings.json", "{}");
  renameSync(join(w.dir, "away"), join(w.dir, ".claude/skills"));
  expect((await run.emit({ type: "GO" })).view.state).toBe("PASSED");
});
