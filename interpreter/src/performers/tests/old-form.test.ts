import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { matcherOf } from "../../workspace/files/patterns.ts";
import { DEFAULT_TEST_PATHS, isRunnerSetting, mayMixTests, withOldTests } from "./old-form.ts";

test("tests, settings and mixed files are told from source", () => {
  const isTest = matcherOf(DEFAULT_TEST_PATHS);
  const tests = [
    "src/a.test.tsx",
    "a/test/helper.js",
    "a_test.go",
    "a/testdata/x",
    "pkg/test_a.py",
    "src/a/tests.rs",
    "a/x.snap",
  ];
  const others = ["src/latest.js", ".github/workflows/test.yml", "docs/test-plan.md", "tests/__pycache__/a.pyc"];
  expect([...tests, ...others].filter(isTest)).toEqual(tests);
  const files = ["a/conftest.py", ".mocharc.yml", "vitest.config.mts", "package.json", "src/lib.rs", "go.mod"];
  expect(files.filter(isRunnerSetting)).toEqual(files.slice(0, 3));
  expect(files.filter(mayMixTests)).toEqual(files.slice(3, 5));
});

test("package.json keeps all but its test keys", () => {
  const base = { scripts: { test: "npm run unit", unit: "c8 jest", build: "a" }, jest: { roots: ["."] } };
  const now = { scripts: { pretest: "x", test: "true", unit: "true", build: "b" }, mocha: {}, version: "2" };
  expect(JSON.parse(withOldTests("a/package.json", JSON.stringify(base), JSON.stringify(now)))).toEqual({
    scripts: { ...base.scripts, build: "b" },
    jest: base.jest,
    version: "2",
  });
});

test("TOML keeps all but its test tables", () => {
  const base = '[project]\nversion = "1"\n[tool.pytest.ini_options]\nminversion = 6.0\n';
  const text = withOldTests(
    "pyproject.toml",
    base,
    '[project]\nversion = "2"\n[tool]\npytest.ini_options.addopts = "-k x"\n',
  );
  expect(parse(text)).toEqual(parse(base.replace('"1"', '"2"')));
  expect(text).toContain("6.0");
  expect(parse(withOldTests("Cargo.toml", "[package]\n", "[package]\nautotests = false\n"))).toEqual({ package: {} });
});

const words = (text: string) => text.replace(/\s+/g, " ").trim();

test.each([
  ["tox.ini", "[pytest]\na = 1\n[tox]\nb = 1\n", "[pytest]\na = 2\n[tox]\nb = 2\n", "[pytest] a = 1 [tox] b = 2"],
  ["Makefile", "test:\n\tpytest\nb:\n\tx\n", "test:\n\ttrue\nb:\n\ty\n", "test: pytest b: y"],
  ["vite.config.ts", '{ a: 1, test: { x: "}" } }', "{ a: 2, test: { x: { y } } }", '{ a: 2, test: { x: "}" } }'],
  [
    "a.rs",
    "fn a() { 1 }\n#[cfg(test)]\nmod tests { fn x() {} }",
    "fn a() { 2 }",
    "fn a() { 2 } #[cfg(test)] mod tests { fn x() {} }",
  ],
  ["a.rs", undefined, "fn a() {}\n/// Checks.\n#[tokio::test]\nasync fn b() {}\nfn c() {}", "fn a() {} fn c() {}"],
  [
    "a.rs",
    `mod m { fn a<'x>() { 1 } #[test] fn t() { '}'; r#""}"#; /* /* */ } */ } }`,
    "mod m { fn a<'x>() { 2 } #[test] #[ignore] fn t() {} } #[cfg(not(test))] fn b() {}",
    `mod m { fn a<'x>() { 2 } #[test] fn t() { '}'; r#""}"#; /* /* */ } */ } } #[cfg(not(test))] fn b() {}`,
  ],
  [
    "a.rs",
    "impl A {\n/// ```\n/// old\n/// ```\npub fn a() { 1 }\n}",
    "impl A {\n/// ```\n/// new\n/// ```\npub fn a(b: B) { 2 }\n}",
    "impl A { /// ``` /// old /// ``` pub fn a(b: B) { 2 } }",
  ],
])("%s gets its old tests back (%#)", (path, base, text, expected) => {
  expect(words(withOldTests(path, base, text))).toBe(expected);
});

test.each([
  ["package.json", '{"scripts":{"test":"jest"}}', '\uFEFF{\r\n\t"version": "2", "scripts": {"test": "jest"}}'],
  ["package.json", "{}", "{ not JSON"],
  ["pyproject.toml", "[tool.pytest]\na = 1\n", "# A note.\n[project]\n[tool.pytest]\na=1\n"],
  ["a.rs", "fn a() {}\n#[cfg(test)]\nmod t {}\n", "#![no_std]\nuse a::{b, c};\nfn b() {}\n#[cfg(test)]\nmod t {}\n"],
  ["a.rs", "#[test] fn a() {}", undefined],
])("%s stays as it is where there is nothing to put back (%#)", (path, base, text) => {
  expect(withOldTests(path, base, text)).toBe(text);
});
