import { fromRepositoryRoot } from "@rsa/compiler/command";
import { formatGithub, formatPretty } from "@rsa/compiler/diagnostics";
import { countOf } from "@rsa/compiler/machine";
import { TEST_FILE } from "@rsa/compiler/reader";
import type { Diagnostic, Note } from "@rsa/schemas";
import type { SkillResult, Untested } from "./run-tests.ts";

export interface TestReport {
  passed: number;
  failed: number;
  skills: SkillResult[];
  /** The folders of the skills that have no test file. */
  without_tests: string[];
}

const UNTESTED_SHOWN = 20;

export const faultsIn = ({ diagnostics, tests }: SkillResult): Diagnostic[] => [
  ...diagnostics,
  ...tests.flatMap(({ failure }) => failure ?? []),
];

const describe = ({ from, signal, to, via, label }: Untested): string =>
  `${signal} from ${from} to ${to}${via === "target" ? "" : ` (${label ?? via})`}`;

function noteOn(untested: Untested): Note {
  const { file, line, column } = untested;
  const [message, help] = [`No test takes ${describe(untested)}.`, `Add one to ${TEST_FILE}.`];
  return { code: "untested-transition", severity: "note", message, help, file, line, column };
}

function summaryOf({ skill, diagnostics, tests, transitions, untested }: SkillResult): string {
  if (diagnostics.length > 0) return `${skill}: no test was run.`;
  const passed = tests.filter((test) => test.passed).length;
  const taken = `${transitions - untested.length} of ${countOf(transitions, "transition")}`;
  return `${skill}: ${passed} of ${countOf(tests.length, "test")} passed, and took ${taken}.`;
}

function asText(skill: SkillResult): string[] {
  const faults = faultsIn(skill);
  const lines = skill.untested.map((one) => `  ${one.file}:${one.line} untested: ${describe(one)}`);
  const more = lines.length > UNTESTED_SHOWN ? [`  and ${lines.length - UNTESTED_SHOWN} more, which --json lists`] : [];
  // What a failing test would have taken is not untested for long, and the list would bury the failure.
  if (faults.length > 0) return [`${formatPretty(faults)}\n`, summaryOf(skill)];
  return [summaryOf(skill), ...lines.slice(0, UNTESTED_SHOWN), ...more];
}

function asAnnotations(skill: SkillResult): string[] {
  const faults = faultsIn(skill);
  const remarks = faults.length > 0 ? faults : skill.untested.map(noteOn);
  return [...remarks.map((remark) => formatGithub(fromRepositoryRoot(remark))), summaryOf(skill)];
}

export function reportText({ passed, failed, skills, without_tests }: TestReport, format: string): string {
  return [
    ...skills.flatMap(format === "github" ? asAnnotations : asText),
    ...(without_tests.length > 0 ? [`No ${TEST_FILE} in ${without_tests.join(", ")}.`] : []),
    ...(skills.length > 1 ? [`${countOf(passed, "test")} passed, ${failed} failed.`] : []),
  ].join("\n");
}
