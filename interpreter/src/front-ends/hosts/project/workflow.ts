// The GitHub workflow that holds a pull request to `require`.

import { dirname } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import { stringify } from "yaml";
import packageJson from "../../../../../package.json" with { type: "json" };
import { type ProjectFiles, packageManagerOf } from "../../../performers/tests/find-command.ts";
import { shellWord } from "../../wording/step-names.ts";
import { PACKAGE_NAME } from "../package-files.ts";

export const WORKFLOW_FILE = ".github/workflows/rsa.yml";

const HEADER = "# Written by `rsa install --workflow`. Add whatever your tests need before the last step.\n";

type Step = { name?: string; uses?: string; with?: object; run?: string; env?: object };

function nodeSteps(files: ProjectFiles): Step[] {
  if (!files.paths.includes("package.json")) return [];
  const isLocked = files.paths.some((path) => /^(package-lock|npm-shrinkwrap)\.json$/.test(path));
  const manager = packageManagerOf(files);
  const run = {
    npm: isLocked ? "npm ci" : "npm install --no-package-lock",
    bun: "npm install --global bun && bun install",
  }[manager];
  return [
    {
      name: "Install the packages",
      run: run ?? `npm install --global corepack && corepack enable && ${manager} install`,
    },
  ];
}

function pythonSteps({ paths, read }: ProjectFiles): Step[] {
  const lists = paths.filter((path) => /^([\w-]*requirements[\w-]*|requirements\/[\w-]+)\.txt$/.test(path));
  const isPackage = paths.includes("setup.py") || /^\[(project|build-system)\]/m.test(read("pyproject.toml") ?? "");
  if (lists.length === 0 && !isPackage && !paths.some((path) => /(^|\/)test_[^/]*\.py$/.test(path))) return [];
  const wanted = ["pytest", ...lists.map((list) => `-r ${list}`), ...(isPackage ? ["-e ."] : [])];
  return [
    { uses: "actions/setup-python@v6", with: { "python-version": "3.x" } },
    { name: "Install the Python packages", run: `python -m pip install ${wanted.join(" ")}` },
  ];
}

/** `skills` are the folders of the skills to check. */
export function workflowFor(files: ProjectFiles, skills: string[]): string {
  const { dependencies, devDependencies } = parseJson(files.read("package.json") ?? "") ?? {};
  const isDependency = PACKAGE_NAME in { ...dependencies, ...devDependencies };
  const rsa = isDependency ? "node_modules/.bin/rsa" : "rsa";
  const homes = [...new Set(skills.map(dirname))].map(shellWord).join(" ");
  const versionFile = [".nvmrc", ".node-version"].find((name) => files.paths.includes(name));
  const steps: (Step | false)[] = [
    {
      uses: "actions/checkout@v5",
      with: {
        "fetch-depth": 0,
        "persist-credentials": false,
        ...(files.paths.includes(".gitmodules") && { submodules: "recursive" }),
        ...(files.read(".gitattributes")?.includes("filter=lfs") && { lfs: true }),
      },
    },
    {
      uses: "actions/setup-node@v5",
      with: versionFile ? { "node-version-file": versionFile } : { "node-version": "lts/*" },
    },
    files.paths.includes("go.mod") && { uses: "actions/setup-go@v6", with: { "go-version-file": "go.mod" } },
    ...nodeSteps(files),
    ...pythonSteps(files),
    !isDependency && {
      name: "Install rsa",
      run: 'npm install --global "$RSA_PACKAGE"',
      env: { RSA_PACKAGE: `${PACKAGE_NAME}@${packageJson.version}` },
    },
    homes !== "" && { name: "Check the skills", run: `${rsa} validate ${homes}` },
    homes !== "" && {
      name: "Test the skills that have tests",
      run: `if find -L ${homes} -name skill.test.yaml | grep -q .; then\n  ${rsa} test --format github ${homes}\nfi\n`,
    },
    {
      name: "Verify the change",
      run: `${rsa} verify --base "origin/$GITHUB_BASE_REF" --format github`,
    },
  ];
  const jobs = { verify: { "runs-on": "ubuntu-latest", steps: steps.filter(Boolean) } };
  return (
    HEADER + stringify({ name: "rsa", on: "pull_request", permissions: { contents: "read" }, jobs }, { lineWidth: 0 })
  );
}
