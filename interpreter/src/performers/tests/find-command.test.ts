import { expect, test } from "vitest";
import { findCheckCommands, findTestCommand } from "./find-command.ts";

const filesOf = (files) => ({ paths: Object.keys(files), read: (path) => files[path] });
const withTest = '{"scripts": {"test": "jest"}}';

test.each([
  [{ "package.json": withTest }, "npm test"],
  [{ "package.json": `\uFEFF${withTest}`, "pnpm-lock.yaml": "" }, "pnpm test"],
  [{ "package.json": '{"packageManager": "yarn@4.0.0", "scripts": {"test": "jest"}}' }, "yarn test"],
  [{ "package.json": '{"workspaces": ["a"]}', "a/package.json": withTest }, "npm test --workspaces --if-present"],
  [
    { "package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}', "go.mod": "" },
    "go test ./...",
  ],
  [{ "go.work": "go 1.22\n\nuse (\n\t.\n\t./tools\n)\n" }, "go test ./... ./tools/..."],
  [{ "pyproject.toml": "[tool.pytest.ini_options]\r\n", Makefile: "test:\n\ttox\n" }, "pytest"],
  [{ "tests/test_a.py": "" }, "pytest"],
  [{ "tests/test_a.py": "", Makefile: "test:\n\tPYTHONPATH=src pytest\n" }, "make test"],
  [{ "tests/test_a.py": "", Makefile: "test:\n\tuv run --python 3.12 pytest\n" }, "pytest"],
  [{ "tests/test_a.py": "", Makefile: "test:\n\tpixi run test-all\n" }, "pytest"],
  [{ "Cargo.toml": "[workspace]\n" }, "cargo test --workspace"],
  [{ Makefile: ".PHONY: test\nall test: build\n\t./run\n" }, "make test"],
  [{ "package.json": "{", Makefile: "test := 1\n" }, undefined],
])("%j is tested by %s", (files, command) => {
  expect(findTestCommand(filesOf(files))?.join(" ")).toBe(command);
});

test("checks are the project's scripts, or the tools that it configures", () => {
  expect(findCheckCommands(filesOf({ "package.json": '{"scripts": {"fmt": "a", "lint": "b"}}' }))).toStrictEqual({
    format: ["npm", "run", "fmt"],
    lint: ["npm", "run", "lint"],
  });
  expect(findCheckCommands(filesOf({ "pyproject.toml": "[tool.ruff.lint]\n[tool.mypy]\n" }))).toStrictEqual({
    lint: ["ruff", "check"],
    typecheck: ["mypy", "."],
  });
});
