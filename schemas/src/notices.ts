// What the core has to tell a caller, as data. The core never names a command, a tool or a method, since it does not
// know which of them its caller has. It names a step, and each front end has its own word for that step.

/** Something that a reader can do. Without `runId`, it is about the skill's active run, or a new one. */
export type NextStep =
  | {
      do: "start" | "list" | "view" | "events" | "resume" | "respond" | "decide" | "reset" | "activate";
      skill: string;
      runId?: string;
    }
  | { do: "init" | "install" }
  | { do: "set"; option: "base" | "workspace" | "tree" | "job" | "askPerson" | "states" | "variables" };

/** Sentences that say what to do next, with a step wherever a command, a tool or a method belongs. */
export type Advice = (string | NextStep)[];

export type NoticeCode =
  | "action-cancelled"
  | "action-retrying"
  | "action-running"
  | "archived"
  | "base"
  | "bypass"
  | "call-failed"
  | "child-run"
  | "child-started"
  | "child-failed"
  | "command-failed"
  | "contained"
  | "deliverable-failed"
  | "deliverable-replaced"
  | "fell-back"
  | "held"
  | "judged-by-script"
  | "mirror-behind"
  | "narrowed"
  | "needs-person"
  | "new-run"
  | "not-migrated"
  | "other-session"
  | "paused"
  | "preempted"
  | "prompt-failed"
  | "refused"
  | "receipt"
  | "session-forgotten"
  | "skill-clash"
  | "skill-edited"
  | "tests"
  | "timer-fired"
  | "tree-changed"
  | "undecided"
  | "unfinished"
  | "unguarded"
  | "waits-for-children"
  | "which-tree"
  | "which-workspace";

export interface Notice<Code extends string = NoticeCode> {
  code: Code;
  /** What is the case, in whole sentences. */
  message: string;
  next?: Advice;
}

/** A front end's word for a step. */
export type StepNames = (step: NextStep) => string;

/** Writes advice as a template: advice`Go on with ${step}.` */
export function advice(words: TemplateStringsArray, ...values: (string | NextStep | Advice)[]): Advice {
  return words.flatMap((text, index) => [text, values[index] ?? ""].flat()).filter((part) => part !== "");
}

/** Returns a step on a run or a skill. */
export function stepOn(
  { skill, runId }: { skill: string; runId?: string },
  action: Extract<NextStep, { skill: string }>["do"],
): NextStep {
  return { do: action, skill, ...(runId !== undefined && { runId }) };
}

export function wordNotice({ message, next = [] }: Notice<string>, names: StepNames): string {
  const worded = next.map((part) => (typeof part === "string" ? part : names(part))).join("");
  return worded === "" ? message : `${message} ${worded}`;
}

export const LIBRARY_NAMES: StepNames = (step) => {
  if (step.do === "set") return `the option \`${step.option}\``;
  if (!("skill" in step)) return `\`rsa ${step.do} NAME\``;
  if (step.do === "start") return "`interpreter.start()`";
  if (step.do === "list") return "`interpreter.runs()`";
  if (step.do !== "view") return `\`run.${step.do === "reset" ? "archive" : step.do}()\``;
  const job = step.runId === undefined ? "" : `, { job: ${JSON.stringify(step.runId)} }`;
  return `\`interpreter.open(${JSON.stringify(step.skill)}${job})\``;
};
