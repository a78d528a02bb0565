import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { assertSound, assertWalks } from "./index.ts";

function skill(states) {
  const dir = mkdtempSync(join(tmpdir(), "rsa-testing-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  writeFileSync(join(dir, "skill.yaml"), `name: demo\ninitial_state: PLAN\ncontext_keys: [size]\nstates:${states}`);
  return dir;
}

const RELEASE = `
  PLAN: { transitions: { READY: BUILD, THINK: NOTES } }
  NOTES: { transitions: { BACK: PLAN } }
  BUILD:
    transitions:
      BACK: PLAN
      BUILT: { target: REVIEW, guard: payload.size >= 1 }
      HOTFIX: { target: DONE, guard: "payload.ticket?.level === 'urgent'" }
  REVIEW: { transitions: { OK: { target: DONE, judgment: { type: predicate, criterion: Is it right?, fallback_target: BUILD } } } }
  DONE: {}`;

function failureOf(assertion) {
  try {
    assertion();
  } catch (error) {
    return error;
  }
  throw new Error("The assertion passed");
}

test("a sound skill passes, with its coverage", () => {
  expect(assertSound(skill(RELEASE), { strict: true })).toEqual({ witnessed: 6, assumed: 2, unproven: 0 });
});

test("an unreachable state and a fallback that names no state fail, with their lines", () => {
  expect(() => assertSound(skill(`${RELEASE}\n  LOST: {}`))).toThrow(/skill\.yaml:14/);
  expect(() => assertSound(skill(RELEASE.replace("fallback_target: BUILD", "fallback_target: BIULD")))).toThrow(
    /unknown-target/,
  );
});

test("warnings fail only when strict", () => {
  const dir = skill(RELEASE.replace("fallback_target: BUILD", "fallback_target: DONE"));
  expect(assertSound(dir).unproven).toBe(0);
  expect(() => assertSound(dir, { strict: true })).toThrow(/weak-judgment/);
});

test("walks reach every state, and vary what they send", () => {
  const [states, sizes] = [new Set(), new Set()];
  assertWalks(skill(RELEASE), ({ state, context }) => {
    states.add(state);
    sizes.add(context.size);
  });
  expect(states.size).toBe(5);
  expect(sizes.size).toBeGreaterThan(5);
});

test.each([1, 2, 3, 4, 5])("a counterexample is shrunk to the shortest run, from seed %i", (seed) => {
  const reviewed = ({ done, visited }) => !done || visited.includes("REVIEW");
  const { walk, message } = failureOf(() => assertWalks(skill(RELEASE), reviewed, { seed }));
  expect(walk.steps.map(({ signal }) => signal)).toEqual(["READY", "HOTFIX"]);
  expect(message).toContain('emit HOTFIX {"ticket":{"level":"urgent"}}');
});

test("the user's own payloads are sent and shrunk, and what the property threw is the cause", () => {
  const payloads = { BUILT: fc.record({ size: fc.nat(5000) }) };
  const small = ({ context }) => expect(context.size ?? 0).toBeLessThan(1000);
  const { walk, cause } = failureOf(() => assertWalks(skill(RELEASE), small, { payloads }));
  expect(walk.context).toEqual({ size: 1000 });
  expect(cause.message).toContain("less than 1000");
});

test("a test that would check nothing is refused", () => {
  const dir = skill(RELEASE);
  expect(() => assertWalks(dir, async () => false)).toThrow(/async/);
  expect(() => assertWalks(dir, () => true, { payloads: { BUILD: fc.constant({}) } })).toThrow(/Did you mean `BUILT`/);
});
