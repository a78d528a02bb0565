import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { readDefinition } from "../../interpreter/src/history/definition.ts";
import { skillDigest } from "../../interpreter/src/history/skill-digest.ts";
import { replayFault } from "../../interpreter/src/operations/verify/replay-receipt.ts";
import { reviewsIn } from "../../interpreter/src/operations/verify/reviews.ts";
import { parseReceipt } from "../../interpreter/src/work/receipts/format.ts";
import { repository, workspaceWith } from "../support/workspace.ts";

const STATES = `
  A:
    transitions:
      GO: { target: WAIT, guardFunction: guard.cjs, assign: { n: context.n + 1 } }
  WAIT:
    after: { delay: 1ms, signal: LATE }
    transitions: { LATE: FLAKY }
  FLAKY:
    runtime_action: { kind: command, command: "false", retry: { attempts: 3, delay: 1ms }, timeout_ms: 60000, on_success: PASSED, on_failure: FAILED }
    transitions: { PASSED: ERROR, FAILED: CALL }
  CALL:
    call: { skill: ../part, record_as: part, on_success: JOINED, on_failure: FAILED }
    transitions: { JOINED: RUN, FAILED: ERROR }
  RUN:
    runtime_action: { kind: command, command: node, args: [-p, "'fine'.padEnd(300, '.')"], timeout_ms: 60000, record_as: ran, on_success: PASSED, on_failure: FAILED }
    transitions:
      PASSED:
        target: HOOKED
        guard: context.ran.output.startsWith("fine") && context.n === 1
        judgment: { type: predicate, criterion: The output is fine. }
      FAILED: ERROR
  HOOKED:
    on_enter: [{ emit_signal: ON }]
    transitions: { ON: ASK }
  ASK:
    human_gate: { type: approval, require_person: true }
    transitions: { USER_APPROVED: DONE }
  DONE:
  ERROR:`;

const GUARD = "module.exports = ({ event }) => event.payload.ok === true;\n";

async function finished(meanwhile = (_w) => {}) {
  const w = workspaceWith(STATES, "variables: { n: { type: integer, initial: 0 } }", { "guard.cjs": GUARD });
  repository(w, {
    "rsa.config.json": JSON.stringify({ require: [{ paths: ["src/**"], skills: ["demo", "part"] }] }),
    "skills/part/skill.yaml":
      "name: part\ninitial_state: A\nstates: { A: { on_enter: [{ emit_signal: GO }], transitions: { GO: DONE } }, DONE: }",
  });
  w.write("src/a.js", "1");
  const run = await w.start({ askPerson: true });
  expect(await run.emit({ type: "GO", payload: { ok: false } })).toHaveProperty("refusal_reason");
  await run.emit({ type: "GO", payload: { ok: true } });
  meanwhile(w);
  await vi.waitUntil(async () => (await run.view({ counted: true })).state === "RUN" && run.question(), 20_000);
  await run.decide({ approved: true });
  expect(await run.respond({ choice: "USER_APPROVED" }, { fromPerson: true })).toMatchObject({
    view: { state: "DONE" },
  });
  const names = readdirSync(join(w.dir, ".changes"));
  expect(names).toEqual([expect.stringMatching(/^demo-/)]);
  const dir = join(w.dir, "skills/demo");
  const { model } = await readDefinition(dir);
  return { w, receipt: parseReceipt(w.read(`.changes/${names[0]}`)), skill: { model, dir } };
}

test("a receipt replays a module, a timer, retries, a call, a command's output, a hook and a person's answers", async () => {
  const { w, receipt, skill } = await finished();
  w.write("skills/demo/guard.cjs", GUARD.replace("\n", "\r\n"));
  expect(skillDigest(skill.model, skill.dir)).toBe(receipt.skill_digest);
  expect(await replayFault(receipt, skill)).toBeUndefined();
  expect(
    reviewsIn(receipt)
      .filter(({ kind }) => kind === "person")
      .map(({ answer }) => answer),
  ).toEqual(["yes to a judgment", "USER_APPROVED"]);
  w.write("skills/demo/guard.cjs", GUARD.replace("===", "!=="));
  expect(skillDigest(skill.model, skill.dir)).not.toBe(receipt.skill_digest);
});

test("a receipt does not replay if a module answered in another form than the skill ends with", async () => {
  const { receipt, skill } = await finished((w) => w.write("skills/demo/guard.cjs", "module.exports = () => false;"));
  expect(await replayFault(receipt, skill)).toMatch(/does not replay at step 2.*after an edit/);
});
