import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { countOf } from "@rsa/compiler/machine";
import { reportProgress, withProgress } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import { type Command, Option } from "commander";
import { RunHandle } from "../../api/run-handle.ts";
import { readDefinition } from "../../history/definition.ts";
import { findSkill, isPath } from "../../workspace/locate.ts";
import type { TestReport } from "../skill-tests/report.ts";
import { addRunCommand, type Invocation, perform, type Result } from "./command.ts";

type Options = { format: string; save?: string; strict?: boolean };

const TEST_FILE_NAME = /^skill\.test\.ya?ml$/;

async function runTests(workspace: string, operands: string[], { format, strict }: Options): Promise<Result> {
  const { findSkills } = await import("@rsa/compiler/command");
  const { displayPath } = await import("@rsa/compiler/diagnostics");
  const { testSkill } = await import("../skill-tests/run-tests.ts");
  const { faultsIn, reportText } = await import("../skill-tests/report.ts");
  const folderOf = (path: string): string =>
    TEST_FILE_NAME.test(basename(path))
      ? dirname(path)
      : isPath(path) || existsSync(path)
        ? path
        : findSkill(workspace, path);
  const data: TestReport = { passed: 0, failed: 0, skills: [], without_tests: [] };
  await withProgress("Testing", async () => {
    for (const dir of findSkills(operands.map(folderOf))) {
      reportProgress(displayPath(dir));
      const result = await testSkill(dir);
      if (result) data.skills.push(result);
      else data.without_tests.push(displayPath(dir));
      for (const { passed } of result?.tests ?? []) data[passed ? "passed" : "failed"]++;
    }
  });
  if (data.skills.length === 0) {
    const mend = "Write one beside skill.yaml, or save a run as a test with `rsa test SKILL --save NAME`.";
    throw new RsaError("no-tests", `There is no skill.test.yaml in ${data.without_tests.join(", ")}. ${mend}`);
  }
  const hasUntested = data.without_tests.length > 0 || data.skills.some(({ untested }) => untested.length > 0);
  const text = (): string => (format === "json" ? JSON.stringify(data) : reportText(data, format));
  return { data, text, no: data.skills.some((skill) => faultsIn(skill).length > 0) || (!!strict && hasUntested) };
}

async function saveRun({ session, options }: Invocation<Options>, skill: string, name: string): Promise<Result> {
  const { store, head } = await RunHandle.stored(await session.open(skill, options.job, "read"));
  const dir = findSkill(store.workspace, skill);
  const { appendTest, eventsForTest } = await import("../skill-tests/save.ts");
  const { testFromEvents } = await import("../skill-tests/from-events.ts");
  const { model } = await readDefinition(dir);
  const { yaml, steps, cutShort } = await testFromEvents(model, await eventsForTest(store, head), name);
  const file = appendTest(dir, yaml);
  const said = `Added ${countOf(steps, "step")} to ${file}. They hold the run's payloads: read them before you commit.`;
  return { data: { file, steps, cut_short: cutShort }, text: () => [said, cutShort ?? []].flat().join("\n") };
}

export function addTestCommand(program: Command): void {
  addRunCommand(program, "test [path...]", "Run each skill's skill.test.yaml, or save a run as a test")
    .addOption(new Option("--format <format>", "how to report").choices(["pretty", "github", "json"]).default("pretty"))
    .option("--strict", "fail also if no test takes some transition")
    .option("--save <name>", "add a run of the skill to its tests, under this name")
    .action(function (this: Command, operands: string[]) {
      return perform<Options>(async (invocation) => {
        const { save, workspace } = invocation.options;
        const [skill, another] = operands;
        if (save === undefined && this.getOptionValueSource("job") === "cli")
          throw new RsaError("usage", "--job names the run to save. Add --save NAME.");
        if (save === undefined)
          return runTests(invocation.store.workspace, skill ? operands : [workspace ?? "."], invocation.options);
        if (skill === undefined || another !== undefined)
          throw new RsaError("usage", "Name the one skill whose run it is: rsa test SKILL --save NAME.");
        return saveRun(invocation, skill, save);
      }).call(this);
    });
}
