import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runSuite } from "../../../interpreter/src/performers/tests/suite.ts";
import { execute, lacks, linesOf, project } from "./project.ts";

describe.skipIf(lacks("pytest", "--version"))("pytest", () => {
  // Other plugins of this machine would only slow the tests down.
  const settings = "[pytest]\naddopts = -x -p no:hypothesispytest -p no:benchmark -p no:cacheprovider\n";
  const files = {
    "pytest.ini": settings,
    Makefile: "test:\n\t@pytest -q\n",
    "tests/test_a.py": `import pytest
def test_wrong(): assert 1 == 2
def test_throws(): raise KeyError("no cart")
@pytest.mark.skip
def test_waits(): pass
class TestCart:
    @pytest.mark.parametrize("n", [1, 2])
    def test_adds(self, n): pass
`,
    "tests/test_b.py": "from os import missing\n",
    "tests/test_c.py": `import subprocess, sys
def test_starts_a_runner():
    inner = subprocess.run([sys.executable, "-m", "pytest", "tests/test_b.py"], capture_output=True)
    assert inner.returncode != 0 and b"rsa" not in inner.stdout.split(b"plugins:")[-1].split(b"\\n")[0]
`,
    "tests/test_d.py": "assert True\n",
  };

  test("gives the result of every test, behind a Makefile", async () => {
    const run = await project(files).run(["make", "test"]);
    expect(linesOf(run), run.output).toEqual([
      "tests/test_a.py: TestCart::test_adds[1]: passed",
      "tests/test_a.py: TestCart::test_adds[2]: passed",
      "tests/test_a.py: test_throws: error",
      "tests/test_a.py: test_waits: skipped",
      "tests/test_a.py: test_wrong: assertion",
      "tests/test_b.py: (file): load",
      "tests/test_c.py: test_starts_a_runner: passed",
      "tests/test_d.py: (file): passed",
    ]);
    expect(run).toMatchObject({ runners: ["pytest"], unexplained: false, mayHaveStoppedEarly: false });
    expect(run.tests.find(({ file }) => file === "tests/test_b.py")?.failure?.files).toEqual(["tests/test_b.py"]);
  });

  test("runs only the wanted file", async () => {
    const run = await project(files).run(["pytest", "tests"], { only: ["tests/test_a.py"] });
    expect(new Set(run.tests.map(({ file }) => file))).toEqual(new Set(["tests/test_a.py"]));
  });

  test("is read when the command replaces PYTHONPATH", async () => {
    const run = await project(files).run(["sh", "-c", "PYTHONPATH=. pytest -k 'wrong or waits'"]);
    expect(linesOf(run), run.output).toEqual([
      "tests/test_a.py: pytest > tests.test_a > test_waits: skipped",
      "tests/test_a.py: pytest > tests.test_a > test_wrong: assertion",
      "tests/test_b.py: (file): load",
    ]);
  });

  test("is the one in the project's virtual environment", async () => {
    const p = project({ ".venv/bin/pytest": "#!/bin/sh\necho its own" });
    chmodSync(join(p.root, ".venv/bin/pytest"), 0o755);
    expect((await p.run(["pytest"], { env: { VIRTUAL_ENV: undefined } })).output).toBe("its own\n");
  });

  test("an editable install leads into a scratch copy, and any other way back gives doubt", async () => {
    const p = project({ "src/shop.py": "print('tree')" });
    const venv = join(p.home, "venv");
    execFileSync("python3", ["-m", "venv", "--without-pip", venv]);
    const python = join(venv, "bin/python");
    const site = execFileSync(python, ["-c", "import site; print(site.getsitepackages()[0])"], {
      encoding: "utf8",
    }).trim();
    p.write({ "shop.pth": `${p.root}/src\n` }, site);
    await p.inCopy([], { "src/shop.py": "print('copy')" }, async (copy) => {
      const run = (code: string) => execute([python, "-c", code], { cwd: copy.dir, env: copy.env });
      expect((await run("import shop")).output).toBe("copy\n");
      expect(copy.doubt).toBeUndefined();
      await run(`import sys; sys.path.insert(0, "${p.root}/src"); import shop`);
      expect(copy.doubt).toContain("src/shop.py");
    });
    expect(p.has("src/__pycache__")).toBe(false);
  });
});

describe.skipIf(lacks("go", "version"))("go test", () => {
  const head = (name: string) => `package ${name}\nimport "testing"\n`;
  const files = {
    "go.mod": "module example.invalid/shop\n\ngo 1.19\n",
    "a_test.go": `${head("shop")}func TestWrong(t *testing.T) { t.Fatal("wrong total") }
func TestWaits(t *testing.T) { t.Skip() }
func TestTable(t *testing.T) { t.Run("one item", func(t *testing.T) {}); t.Run("two", func(t *testing.T) { t.Error("no") }) }`,
    "b_test.go": `${head("shop")}func TestAdds(t *testing.T) {}`,
    "tax/tax.go": "package tax\n",
    "tax/tax_test.go": `${head("tax")}func TestRate(t *testing.T) { Rate() }`,
  };

  test("gives the result of every test, and the files that do not compile", async () => {
    const run = await project(files).run(["go", "test", "-failfast", "./..."]);
    expect(linesOf(run), run.output).toEqual([
      "a_test.go: TestTable/one_item: passed",
      "a_test.go: TestTable/two: assertion",
      "a_test.go: TestTable: passed",
      "a_test.go: TestWaits: skipped",
      "a_test.go: TestWrong: assertion",
      "b_test.go: TestAdds: passed",
      "tax/tax_test.go: (file): load",
    ]);
    expect(run).toMatchObject({ runners: ["go"], unexplained: false, mayHaveStoppedEarly: false });
    expect(run.tests.find(({ isWholeFile }) => isWholeFile)?.failure).toMatchObject({
      files: ["tax/tax_test.go"],
      message: expect.stringContaining("undefined: Rate"),
    });
  });

  test("runs only the wanted file", async () => {
    const run = await project(files).run(["go", "test", "./..."], { only: ["b_test.go"] });
    expect([linesOf(run), run.exitCode]).toEqual([["b_test.go: TestAdds: passed"], 0]);
  });

  test("a TestMain that runs nothing leaves no test, and a panic stops early", async () => {
    const p = project({ ...files, "main_test.go": `${head("shop")}func TestMain(m *testing.M) {}` });
    expect(await p.run(["go", "test"])).toMatchObject({ runners: ["go"], tests: [], exitCode: 0 });
    p.write({ "main_test.go": `${head("shop")}func TestPanics(t *testing.T) { panic("no cart") }` });
    const run = await p.run(["go", "test"]);
    expect(linesOf(run)).toContain("main_test.go: TestPanics: error");
    expect(run.mayHaveStoppedEarly).toBe(true);
  });
});

describe.skipIf(lacks("cargo", "--version"))("cargo test", () => {
  const files = {
    "Cargo.toml": '[package]\nname = "my-shop"\nversion = "1.0.0"\nedition = "2021"\n',
    "src/lib.rs": "mod cart;\n/// ```\n/// assert_eq!(my_shop::rate(), 2);\n/// ```\npub fn rate() -> i32 { 2 }\n",
    "src/cart.rs": `#[cfg(test)] mod tests {
      #[test] fn wrong() { assert_eq!(1, 2); }
      #[test] fn throws() { None::<i32>.unwrap(); }
      #[test] #[ignore] fn waits() {}
      #[test] #[should_panic] fn refuses() { panic!(); }
    }`,
    "tests/rate.rs": "#[test] fn is_two() { assert_eq!(my_shop::rate(), 2); }",
  };

  test("gives the result of every test, of one file, and of a file that does not compile", async () => {
    const p = project(files);
    const run = await p.run(["cargo", "test", "-q", "--", "--nocapture"]);
    expect(linesOf(run), run.output).toEqual([
      "src/cart.rs: cart::tests::refuses: passed",
      "src/cart.rs: cart::tests::throws: error",
      "src/cart.rs: cart::tests::waits: skipped",
      "src/cart.rs: cart::tests::wrong: assertion",
      "src/lib.rs: doctest rate: passed",
      "tests/rate.rs: is_two: passed",
    ]);
    expect(run).toMatchObject({ runners: ["cargo"], unexplained: false, mayHaveStoppedEarly: false });
    expect(linesOf(await p.run(["cargo", "test"], { only: ["tests/rate.rs"] }))).toEqual([
      "tests/rate.rs: is_two: passed",
    ]);

    p.write({ "src/cart.rs": "#[test] fn counts() { assert_eq!(count(), 2); }" });
    expect(await p.run(["cargo", "test"])).toMatchObject({
      tests: [{ file: "src/lib.rs", isWholeFile: true, failure: { kind: "load", files: ["src/cart.rs"] } }],
      mayHaveStoppedEarly: true,
    });
  });

  test("each scratch copy tests its own code, and builds a dependency once", async () => {
    const p = project(files);
    p.write({ "Cargo.toml": '[package]\nname = "dep"\nversion = "1.0.0"\n', "src/lib.rs": "" }, join(p.home, "dep"));
    const manifest = `${files["Cargo.toml"]}[dependencies]\ndep = { path = "${p.home}/dep" }\n`;
    const withRate = (rate: number) =>
      p.inCopy([], { "Cargo.toml": manifest, "src/lib.rs": `pub fn rate() -> i32 { ${rate} }` }, ({ dir, env }) =>
        runSuite({ root: dir, env, command: ["cargo", "test"], only: ["tests/rate.rs"], execute }),
      );
    const [first, second] = [await withRate(2), await withRate(3)];
    expect([linesOf(first), linesOf(second)]).toEqual([
      ["tests/rate.rs: is_two: passed"],
      ["tests/rate.rs: is_two: assertion"],
    ]);
    expect([first, second].map(({ output }) => output.includes("Compiling dep"))).toEqual([true, false]);
    expect(p.has("target")).toBe(false);
  });
});
