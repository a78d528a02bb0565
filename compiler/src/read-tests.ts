import { type Diagnostic, isJsonObject, type Json, type JsonObject, type Remark } from "@rsa/schemas";
import schema from "@rsa/schemas/skill-test.schema.json" with { type: "json" };
import { Document } from "./1-parse/document.ts";
import { filesOnDisk } from "./1-parse/files.ts";
import { reportAgainst } from "./1-parse/validate.ts";
import { validateTests } from "./1-parse/validators.generated.js";
import type { Finding } from "./diagnostics/catalogue.ts";
import { Report } from "./diagnostics/report.ts";
import { displayPath, SourceText } from "./diagnostics/source-text.ts";
import { timeIn } from "./machine/lower/attempts.ts";
import { MEND_DELAY, millisecondsIn } from "./machine/model/delays.ts";
import { quote } from "./machine/model/wording.ts";
import { looseName } from "./node/disk.ts";

export const TEST_FILE = "skill.test.yaml";

/** An answer at a human gate. */
export type GivenPerson = { choice: string; approved?: boolean; feedback?: string; relayed?: boolean };

/** `schemas/skill-test.schema.json` describes the keys. */
export interface TestStep {
  emit?: string;
  payload?: JsonObject;
  interrupt?: "bypass" | "preempt";
  resume?: true;
  given?: { person?: true | string | number | GivenPerson; time?: string } & Record<string, Json>;
  expect?: string;
  refused?: string;
  paused?: string;
  context?: JsonObject;
}

export interface SkillTest {
  name: string;
  input?: JsonObject;
  starts_at?: string;
  steps: TestStep[];
}

export interface TestFile {
  /** None where there is a diagnostic. */
  tests: SkillTest[];
  diagnostics: Diagnostic[];
  locate(finding: Finding): Remark;
}

const EXAMPLE = "A test is written as `- {name: It finishes, steps: [{emit: GO, expect: DONE}]}`.";

/** What the schema cannot say in an author's words. */
function checkSteps(document: Document, tests: SkillTest[]): void {
  const invalid = (at: string, message: string, help: string): void =>
    document.complain({ code: "invalid-value", message, help, at });
  for (const [index, { name, starts_at: start, steps }] of tests.entries()) {
    if (start !== undefined && timeIn(start) === undefined)
      invalid(`/${index}/starts_at`, `${quote(start)} is not a time.`, "Write it as `2030-01-31T12:00:00Z`.");
    if (tests.findIndex((test) => test.name === name) < index)
      invalid(`/${index}/name`, `An earlier test is named ${quote(name)} too.`, "Give each test a name of its own.");
    for (const [number, { emit, payload, interrupt, resume, given: { person, time } = {} }] of steps.entries()) {
      const at = `/${index}/steps/${number}`;
      const isAnswer = person !== undefined && person !== true;
      if ([emit ?? person, interrupt, resume].filter((one) => one !== undefined).length > 1)
        invalid(at, "This step does two things.", "Keep one of `emit`, `interrupt` and `resume` in each step.");
      if (emit === undefined && !isAnswer && (payload ?? person))
        invalid(
          at,
          `This step has ${payload ? "a payload" : "a person"}, and no signal.`,
          "Add `emit:`, or remove the `- ` before it.",
        );
      if (time !== undefined && (millisecondsIn(time) ?? timeIn(time)) === undefined)
        invalid(`${at}/given/time`, `${quote(time)} is not a time.`, MEND_DELAY);
    }
  }
}

/** Reads tests as a manifest is read, but with no warnings: a key that is passed over would weaken a test. */
export function parseTests(source: SourceText): TestFile {
  const report = new Report();
  const document = new Document(source, report);
  const { data } = document;
  if (Array.isArray(data) && data.length > 0) reportAgainst(document, schema, validateTests);
  else if (data !== undefined) {
    const message = isJsonObject(data) ? "The file must be a list of tests, not a map." : "The file holds no test.";
    document.complain({ code: "invalid-value", message, help: EXAMPLE, at: "" });
  }
  const isSound = (): boolean => report.remarks.diagnostics.length === 0;
  if (isSound()) checkSteps(document, data as SkillTest[]);
  return {
    tests: isSound() ? (data as SkillTest[]) : [],
    diagnostics: report.remarks.diagnostics.map((one) => ({ ...one, severity: "error" })),
    locate: (finding) => document.locate(finding),
  };
}

/** A skill folder's tests. Undefined if it has no such file, and none that is almost named so. */
export function readTests(dir: string): TestFile | undefined {
  const files = filesOnDisk(dir);
  const keyOf = (name: string): string => looseName(name).replace(/[-_]/g, ".").replace(".tests.", ".test.");
  const names = files.list(".").filter((name) => keyOf(name) === TEST_FILE);
  if (names.length === 0) return undefined;
  const other = names.find((name) => name !== TEST_FILE);
  const help = `Only ${TEST_FILE} is read. Rename it, or move its tests there.`;
  const source = other
    ? { code: "unread-file" as const, message: `${quote(other)} is not read.`, help }
    : files.read(TEST_FILE);
  if (source instanceof SourceText) return parseTests(source);
  const fault = new SourceText(displayPath(`${dir}/${other ?? TEST_FILE}`), "").diagnose(source);
  return { tests: [], diagnostics: [{ ...fault, severity: "error" }], locate: () => fault };
}
