import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { failureExcerpt } from "./failure-excerpt.ts";

const CHATTER = "some chatter of a program\n".repeat(500);

// Each fixture is what the runner printed for one failure among passes, some of which print errors of their own.
test.each([
  ["node-tap", ["not ok 61 - adds", "2 !== 3", "a.test.mjs:3:26"]],
  ["node-tap-crash", ["Cannot find module", "b.test.mjs"]],
  ["node-spec", ["✖ adds", "2 !== 3"]],
  ["node-spec-crash", ["Cannot find module", "b.test.mjs"]],
  ["vitest", ["v.spec.mjs > adds", '+   "sum": 2', "v.spec.mjs:3:37"]],
  ["jest", ["● adds", '+   "sum": 2', "j.jest.js:2:37"]],
  ["pytest", ["test_adds", "E       assert (1 + 1) == 3", "test_a.py:6"]],
  ["go-test", ["--- FAIL: TestAdds", "a_test.go:4: got 2, want 3"]],
])("shows the failure of %s, however much is printed around it", (runner, parts) => {
  const output = readFileSync(new URL(`fixtures/${runner}.txt`, import.meta.url), "utf8");
  const excerpt = failureExcerpt(`${CHATTER}${output}${CHATTER}the end\n`);
  for (const part of [...parts, "the end"]) expect(excerpt).toContain(part);
  expect(excerpt).not.toMatch(/(before|after) \d+ |fine|old api|log line|node:internal\/test/);
  expect(excerpt).not.toContain("\u001b");
  expect(excerpt.length).toBeLessThan(2000);
});

test("shows the errors and the end of an unknown tool's output, and all of a short one", () => {
  const excerpt = failureExcerpt(`${CHATTER}a.c:3: error: no such name\n${CHATTER}the end`);
  expect(excerpt).toMatch(/^…\na\.c:3: error: no such name\n…\n.*the end$/s);
  expect(excerpt.length).toBeLessThan(2600);
  const short = "no database\na\nb\nc\nd\nFAIL\texample/g\t0.1s";
  expect(failureExcerpt(short)).toBe(short);
});

test("shows the first of many failures", () => {
  const failures = Array.from(
    { length: 5000 },
    (_, n) => `--- FAIL: Test${n}\n    a_test.go:${n}: ${"x".repeat(400)}\n`,
  );
  const excerpt = failureExcerpt(`${failures.join("")}FAIL`);
  expect(excerpt).toMatch(/^--- FAIL: Test0\n.*\nFAIL$/s);
  expect(excerpt.length).toBeLessThan(2600);
});
