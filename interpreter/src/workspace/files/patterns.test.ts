import { expect, test } from "vitest";
import { outputMatcher } from "../delivered.ts";
import { faultsOf, matcherOf, scopeOf } from "./patterns.ts";

const modified = (...paths) => paths.map((path) => ({ path, kind: "modified" }));

test.each([
  [["**"], ".github/.x", true],
  [["test/**"], "test/a\nb/c\n.js", true],
  [["test/*"], "test/\na", true],
  [["**/*.js"], "a\\b\r.js", true],
  [["./src/**"], "src/a", true],
  [["*.js"], "src/a.js", false],
  [["src/**", "!src/gen/**"], "src/gen/.a", false],
  [["!src/gen/**", "src/**"], "src/gen/a", false],
  [["src/**", "!src/gen/**"], "docs/a", false],
  [["app/(auth)/**"], "app/(auth)/page.tsx", true],
  [["app/(auth)/page.tsx"], "app/(auth)/page.tsx", true],
  [["app/[id]/**"], "app/[id]/page.tsx", true],
  [["*.@(js|ts)", "*.{c,h}"], "a.ts", true],
  [["test/"], "test/a/b", true],
  [["test"], "test/a/b", true],
  [["test"], "tests/a", false],
  [["**", "!./docs"], "docs/a", false],
  [["test/*.{js}"], "test/a.js", true],
  [["*.{js, ts}"], "a.ts", true],
  [["{{name}}/a"], "{{name}}/a", true],
  [["packages/*/test"], "packages/cart/test/unit/a.js", true],
  [["packages/*/test"], "packages/cart/src/a.js", false],
  [["**/{test,spec}/"], "a/spec/b/c", true],
  [["packages/*/"], "packages/README.md", false],
  [["**", "!**/gen"], "src/gen/a", false],
  [[".\\test\\*.js"], "test/a.js", true],
  [["test\\"], "test/a.js", true],
  [["./"], "a/b", true],
  [["test//./a "], "test/a", true],
  [["test/**.js"], "test/unit/a.js", true],
  [["app/[user-id]"], "app/[user-id]/page.tsx", true],
  [["app/[[...slug]]/*.tsx"], "app/[[...slug]]/page.tsx", true],
  [["app/@modal/(.)photo"], "app/@modal/(.)photo/page.tsx", true],
  [["app/\\[id\\]"], "app/[id]/page.tsx", true],
  [["[!a].js"], "b.js", true],
  [["caf\u00e9"], "cafe\u0301/a", true],
  [[], "a", false],
])("%j on %j is %s", (pattern, path, expected) => {
  expect(matcherOf(pattern)(path)).toBe(expected);
});

const faults = (rule, found) => faultsOf({ ...rule, since: "A" }, found).join(" ");

test("`changed` names the pattern that nothing met", () => {
  expect(faults({ changed: ["src/**"] }, modified("src/a", "b"))).toBe("");
  expect(faults({ changed: ["src/**"] }, modified("b"))).toBe("No file in src/** was changed since A.");
});

test.each([{ unchanged: ["test/**"] }, { only: ["src/**"] }])("%j names the files at fault and no others", (rule) => {
  const reason = faults(rule, modified("src/a", "test/a"));
  expect(reason).toContain('"test/a" (modified)');
  expect(reason).not.toContain("src/a");
  expect([faults(rule, modified("src/a")), faults(rule, [])]).toEqual(["", ""]);
});

test("a last `*` takes in folders only where that makes the gate stricter", () => {
  for (const key of ["unchanged", "only", "changed"])
    expect(faults({ [key]: ["src/*"] }, modified("src/a/b"))).not.toBe("");
  expect(faults({ only: ["src/*/lib"], changed: ["src/*/lib"] }, modified("src/a/lib/b"))).toBe("");
});

test("a reason names ten files and counts the rest", () => {
  expect(faults({ unchanged: ["**"] }, modified(..."abcdefghijklm"))).toMatch(/"j" \(modified\) and 3 more\.$/);
});

test("`kinds` says which differences count", () => {
  const rule = { unchanged: ["test/**"], kinds: ["modified", "removed"] };
  expect(faults(rule, [{ path: "test/new", kind: "added" }])).toBe("");
  expect(faults(rule, [{ path: "test/old", kind: "removed" }])).toContain("test/old");
  expect(faults({ changed: ["**"], kinds: ["added"] }, modified("a"))).toMatch(/was added/);
});

test.each([
  ["log.md", ["log.md", "jobs/r1/log.md"], ["src/log.md", "jobs/r1/a.md"]],
  ["./out//{{context.id}}.md", ["out/7.md", "out/jobs/r1/7.md"], ["out/7.js", "src/7.md"]],
  ["out/{{a}}{{{b}}}", ["out/x"], ["outer/x"]],
  ["out/{{#if a}}{{/if}}/x.md", ["out/a/x.md", "out/a/jobs/1/x.md"], ["out/a/y.md"]],
  ["!(a)/[bc]*{d,e}+.md", ["!(a)/[bc]*{d,e}+.md", "!(a)/jobs/1/[bc]*{d,e}+.md"], ["z/bxd+.md", "!(a)/bxd+.md"]],
])("the output %s could name itself and its copies", (output, leftOut, kept) => {
  const matches = outputMatcher([output]);
  expect([...leftOut, ...kept].filter(matches)).toEqual(leftOut);
});

test("a scope has the files in the workspace that patterns name without a wildcard", () => {
  const gates = [
    { unchanged: ["./.npmrc", "test/**", "!a.log", "../up", "/etc/x", ".rsa/ledger.db", "{a,b}"] },
    { changed: [".npmrc", "a\\*b"], only: ["(x)/y"] },
  ];
  expect(scopeOf(gates, []).named).toEqual([".npmrc", "a*b", "(x)/y"]);
});
