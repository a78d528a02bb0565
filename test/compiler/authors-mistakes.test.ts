import { join } from "node:path";
import { compileSkill } from "@rsa/compiler";
import { expect, test } from "vitest";
import { workspaceWith } from "../support/workspace.ts";

function remarksOn(states: string, top = "", files = {}) {
  const { diagnostics, notes } = compileSkill(join(workspaceWith(states, top, files).dir, "skills/demo"));
  return [...diagnostics, ...notes]
    .filter(({ code }) => code !== "rests-on-claims")
    .map(({ severity, code, message, help }) => `${severity} ${code}: ${message} ${help}`);
}

const acting = (keys: string) => `
  A:
    runtime_action: { ${keys}, on_success: OK, on_failure: BAD }
    transitions: { OK: DONE, BAD: DONE }
  DONE:`;
const going = (keys: string) => `\n  A: { transitions: { GO: { ${keys} } } }\n  DONE:`;
const ECHO = "kind: command, command: echo, timeout_ms: 9";

test.each([
  ["", /^warning orphaned-prompt: `A` has no prompt, and `states\/plan.md`/],
  ["description: Plan,", /^note unread-file: `states\/plan.md` is read by no state, .* for `A`/],
])("a prompt file that a rename left behind is named with the state: %j", (keys, remark) => {
  const states = `\n  A: { ${keys} transitions: { GO: DONE } }\n  DONE:`;
  expect(remarksOn(states, "", { "states/plan.md": "Plan." })).toEqual([expect.stringMatching(remark)]);
});

test.each([
  [acting(`${ECHO}, expect_output: ""`), /^error unknown-key: .*`stdout`/],
  [acting(`${ECHO}, env: { A: b }`), /^error unknown-key: .*no `env`/],
  [acting(`${ECHO}, colour: red`), /^error unknown-key/],
  [acting("kind: file_contains"), /^error invalid-value: .*`read` gives/],
  [going("target: { from: context.next }"), /^error invalid-value: .*works only in .* several transitions/],
  [going("target: DONE, files: { changed: a, contains: b }"), /^error unknown-key: .*`kind: read`/],
  [going("target: DONE, payload_contract: { fields: { a: { type: string, regex: a } } }"), /`pattern`/],
])("what does not exist is answered with the nearest that does: %s", (states, remark) => {
  const remarks = remarksOn(states);
  expect(remarks).toEqual([expect.stringMatching(remark)]);
  expect(remarks[0]).not.toContain("quotes");
});

test.each([
  ["string, pattern: '('", /Invalid regular expression/],
  ["string, pattern: '^(a+)+$'", /^error/],
  ["string, pattern: '/^a$/'", /slashes/],
  ["number, pattern: a", /means nothing/],
])("a pattern that cannot work is an error: %s", (rule, remark) => {
  const states = going(`target: DONE, payload_contract: { fields: { a: { type: ${rule} } } }`);
  expect(remarksOn(states)).toEqual([expect.stringMatching(remark)]);
});

test("a pattern holds for fields and inputs, and the checker finds texts that match", async () => {
  const states = going("target: DONE, payload_contract: { fields: { id: { type: string, pattern: '^T-\\d{3}$' } } }");
  const top = "variables: { dir: { type: string, min: 9, pattern: '^specs/[a-z]+$', input: true } }";
  expect(remarksOn(states, top)).toEqual([]);
  const w = workspaceWith(states, top);
  await expect(w.start({ input: { dir: "other/login" } })).rejects.toThrow("dir must match /^specs/[a-z]+$/");
  const run = await w.start({ input: { dir: "specs/login" } });
  expect((await run.emit({ type: "GO", payload: { id: "T-1" } })).refusal_reason).toContain("must match");
  expect((await run.emit({ type: "GO", payload: { id: "T-123" } })).view.state).toBe("DONE");
});

test("required evidence is refused inline, by every route", async () => {
  const slot = "/notes: { media_type: text/plain, required: true }";
  const states = "\n  A: { transitions: { GO: DONE, OTHER: DONE } }\n  DONE:";
  const w = workspaceWith(
    states,
    `context_keys: [notes]\nevidence: { signals: { GO: { ${slot} } }, context: { ${slot} } }`,
  );
  await expect(w.start({ input: { notes: "inline" } })).rejects.toThrow("must come from a file");
  const run = await w.start();
  for (const [type, payload] of [
    ["GO", {}],
    ["GO", { notes: "inline" }],
    ["OTHER", { notes: "inline" }],
    ["OTHER", { contextUpdates: { notes: "inline" } }],
  ])
    expect((await run.emit({ type, payload })).refusal_reason).toContain("must come from a file");
  w.write("notes.txt", "From the file");
  const sent = await w.rsa("emit", "GO", "--evidence", '{"/notes": {"path": "notes.txt", "media_type": "text/plain"}}');
  expect([sent.code, (await run.view()).state]).toEqual([0, "DONE"]);
});
