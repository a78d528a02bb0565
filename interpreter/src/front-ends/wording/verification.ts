// What `rsa verify --base` tells the author, in a terminal, and the reviewer, on GitHub.

import { workflowCommand } from "@rsa/compiler/diagnostics";
import { countOf, listOf } from "@rsa/compiler/machine";
import type { Review } from "../../operations/verify/reviews.ts";
import type { ChangeVerification } from "../../operations/verify/verify-change.ts";

import { actorText } from "./event-summary.ts";

interface Line {
  status: "ok" | "FAIL" | "note";
  message: string;
  file?: string;
}

const ok = (message: string): Line => ({ status: "ok", message });
const note = (message: string, file?: string): Line => ({ status: "note", message, file });
const fail = (message: string, file?: string): Line => ({ status: "FAIL", message, file });

function fileLines({ governed, uncovered, receipts }: ChangeVerification): Line[] {
  const { length } = governed;
  const covered =
    length === 0
      ? "The change touches no governed file."
      : `${countOf(length, "governed file")} of the change ${length === 1 ? "is" : "are"} as a run left ${length === 1 ? "it" : "them"}.`;
  return [
    ...(uncovered.length === 0 ? [ok(covered)] : uncovered.map(({ path, why }) => fail(`${path} ${why}`, path))),
    ...receipts.flatMap(({ path, fault, skill, committed, agreed_by: by }) => [
      fault
        ? note(`${path} does not count. ${fault}`, path)
        : ok(by ? `${path} holds a yes from ${actorText(by)}.` : `${path} replays to a success of ${skill}.`),
      ...(committed || fault ? [] : [note(`${path} is not committed, so CI will not find it.`, path)]),
    ]),
  ];
}

function testLines({ tests }: ChangeVerification): Line[] {
  if (!tests) return [];
  const { passed, error, excerpt, failed, unagreed, notes } = tests;
  if (passed) return notes.map((text, index) => (index === 0 ? ok : note)(text));
  return [
    ...failed.map(({ file, name }) => fail(`${file}${name === file ? "" : `: ${name}`} fails.`, file)),
    ...(error ? [fail([error, excerpt].filter(Boolean).join("\n"))] : []),
    ...(unagreed?.lines ?? []).map((line) => fail(`No receipt has a person's yes to this: ${line}.`)),
  ];
}

function mendsOf({ uncovered, tests }: ChangeVerification): string[] {
  const byRule = [...new Set(uncovered.map(({ skills }) => listOf(skills, "or")))];

  return [
    ...byRule.map(
      (skills) =>
        `Finish a run of ${skills} on the files as they are, and commit its receipt. With no agent, \`rsa receipt\` does that for a skill that takes finished work.`,
    ),
    tests?.error !== undefined &&
      "Make the tests and checks pass in a fresh clone. An edit of a governed file then needs a new receipt.",
    tests?.unagreed !== undefined &&
      "A person gives that yes with `rsa receipt --agree`, in a terminal. Commit the receipt that it writes.",
  ].filter((mend) => mend !== false);
}

function verdictOf({ verified, base, rules }: ChangeVerification): string {
  if (rules.length === 0)
    return `${base} has no rules under "require" in rsa.config.json, so there is nothing to verify.`;
  return `The change ${verified ? "verifies" : "does not verify"} against ${base}.`;
}

const linesOf = (found: ChangeVerification): Line[] =>
  found.rules.length === 0 ? [] : [...fileLines(found), ...testLines(found)];

export function changeText(found: ChangeVerification): string {
  const lines = linesOf(found).map(
    ({ status, message }) => `${status.padEnd(6)}${message.replaceAll("\n", "\n      ")}`,
  );
  return [...lines, verdictOf(found), ...mendsOf(found)].join("\n");
}

/** Each line starts with our own words, so that a test's output cannot pass for a command to the runner. */
export function annotations(found: ChangeVerification, prefix: string): string {
  const mend = mendsOf(found).join("\n");
  const commands = linesOf(found).map(({ status, message, file }) => {
    const place = { ...(file !== undefined && { file: prefix + file }), title: "rsa verify" };
    return status === "FAIL"
      ? workflowCommand("error", place, `${message}\n${mend}`)
      : workflowCommand("notice", place, message);
  });
  return [...commands, verdictOf(found)].join("\n");
}

/** Names of files and tests are the change's own text, and stay text. */
const asText = (text: string): string => text.replace(/[\\`*_[\]<>|~&#!@$]/g, "\\$&").replace(/\s*[\r\n]\s*/g, " ");

function reviewText(review: Review): string {
  if (review.kind === "judge")
    return `the judge ${review.judge} ${review.passed ? "passed" : "did not pass"} this: ${review.question}`;
  const { kind, by, answer } = review;
  if (kind === "person") return `${by ? actorText(by) : "a person"} answered ${answer}.`;
  const who = by ? actorText(by) : "the caller";
  return kind === "relayed"
    ? `${who} sent ${answer} where a person was asked.`
    : `${who} sent ${answer}, as a reviewer.`;
}

/** Returns the job's summary, in Markdown. */
export function summaryOf(found: ChangeVerification): string {
  const section = (title: string, items: string[], otherwise?: string): string[] => {
    const list = items.map((item) => `- ${asText(item)}`).join("\n") || otherwise;
    return list ? [`### ${title}`, list] : [];
  };
  const { rules, tests, receipts } = found;
  const notes = tests?.notes.filter((one) => !tests.agreed.includes(one)) ?? [];
  const failures = linesOf(found).filter(({ status }) => status === "FAIL");
  const sections = [
    ...section(
      "What fails",
      failures.map(({ message }) => message.split("\n")[0] as string),
    ),
    ...section("How to mend it", mendsOf(found)),
    ...section(
      "Runs",
      fileLines(found).flatMap(({ status, message }) => (status === "FAIL" ? [] : message)),
    ),
    ...section("Tests added and edited", notes),
    ...section("What a person agreed to", tests?.agreed ?? [], "Nothing needed a person's yes."),
    ...section(
      "Who reviewed",
      receipts.flatMap(({ skill, reviews }) => reviews.map((one) => `In ${skill}, ${reviewText(one)}`)),
      "No judge and no person reviewed the change in a run.",
    ),
    "A receipt rules out mistakes, and not forgery: nothing in it is signed.",
  ];
  return `${[`## ${asText(verdictOf(found))}`, ...(rules.length > 0 ? sections : [])].join("\n\n")}\n`;
}
