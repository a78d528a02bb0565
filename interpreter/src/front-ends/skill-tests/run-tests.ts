import { basename } from "node:path";
import { displayPath, failing } from "@rsa/compiler/diagnostics";
import { type Branch, branchesOf, type Move, timeIn } from "@rsa/compiler/machine";
import { type ReadResult, readSkill, readTests, type SkillTest, type TestFile } from "@rsa/compiler/reader";
import { type Diagnostic, type Model, messageOf, type Place, RsaError, type Transition } from "@rsa/schemas";
import { GivenAnswers, StepFailure } from "./given.ts";
import { checkStep, playStep } from "./steps.ts";
import { TestRun } from "./test-run.ts";

export interface TestResult {
  name: string;
  passed: boolean;
  failure?: Diagnostic;
}

/** A branch that no passing test takes, at its place in the manifest. */
export type Untested = Place & Branch & { from: string; signal: string };

export interface SkillResult {
  skill: string;
  path: string;
  /** Why the skill or its tests cannot be read. */
  diagnostics: Diagnostic[];
  tests: TestResult[];
  /** How many there are. Each route, escalation and fallback of a judgment counts as one. */
  transitions: number;
  untested: Untested[];
}

const keyOf = (transition: Transition | undefined, branch: Branch | undefined): string =>
  JSON.stringify([transition?.at, branch?.via, branch?.label]);

/** Gives the moves of a test that passes. It ends at the first step that fails, since the rest would follow from it. */
async function runTest(
  model: Model,
  { name, input = {}, starts_at: start, steps }: SkillTest,
  at: string,
  file: TestFile,
): Promise<Move[] | Diagnostic> {
  const run = new TestRun(model, timeIn(start));
  for (const [index, step] of steps.entries()) {
    try {
      const answers = new GivenAnswers(model, step.given);
      await playStep(run, step, answers, index === 0 ? input : undefined);
      checkStep(run, step);
      answers.checkAllAsked();
    } catch (error) {
      const known = error instanceof StepFailure ? error : undefined;
      const isInput = error instanceof RsaError && run.head.seq === 0;
      const place = isInput ? `${at}/input` : `${at}/steps/${index}${known?.at ?? ""}`;
      const help = known?.help ?? (isInput ? "Mend the test's `input`." : "Mend the step.");
      const found = file.locate({ code: "invalid-value", message: `${name}: ${messageOf(error)}`, help, at: place });
      return { ...found, code: "test-failed", severity: "error" };
    }
  }
  return run.moves;
}

function branchesIn(model: Model, { locate }: ReadResult): Map<string, () => Untested> {
  const all = model.states.flatMap(({ transitions }) => transitions);
  const placed = (transition: Transition, branch: Branch): Untested => {
    const { file, line, column } = locate({ code: "invalid-value", message: "", at: transition.at, on: "key" });
    return { from: transition.from, signal: transition.signal, ...branch, file, line, column };
  };
  return new Map(
    all.flatMap((one) => branchesOf(one).map((branch) => [keyOf(one, branch), () => placed(one, branch)])),
  );
}

/** Runs a folder's `skill.test.yaml`, if it has one. None of the skill's code is run, and nothing is written. */
export async function testSkill(dir: string): Promise<SkillResult | undefined> {
  const file = readTests(dir);
  if (!file) return undefined;
  const skill = readSkill(dir);
  const diagnostics = [...failing(skill.diagnostics), ...file.diagnostics];
  const result = { skill: basename(dir), path: displayPath(dir), diagnostics };
  if (!skill.model || diagnostics.length > 0) return { ...result, tests: [], transitions: 0, untested: [] };

  const branches = branchesIn(skill.model, skill);
  const transitions = branches.size;
  const tests: TestResult[] = [];
  for (const [index, test] of file.tests.entries()) {
    const { name } = test;
    const end = await runTest(skill.model, test, `/${index}`, file);
    tests.push(Array.isArray(end) ? { name, passed: true } : { name, passed: false, failure: end });
    for (const { transition, branch } of Array.isArray(end) ? end : []) branches.delete(keyOf(transition, branch));
  }
  return { ...result, tests, transitions, untested: [...branches.values()].map((place) => place()) };
}
