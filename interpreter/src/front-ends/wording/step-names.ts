// Each front end's words for the steps that a notice advises.
import type { NextStep, StepNames } from "@rsa/schemas";

/** Returns a text as one word of a shell command. */
export const shellWord = (text: string): string =>
  /^[\p{L}\p{N}_./-]+$/u.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

type Option = Extract<NextStep, { do: "set" }>["option"];

const VERBS = {
  start: "invoke",
  list: "jobs",
  view: "state",
  events: "events",
  resume: "resume",
  respond: "approve",
  decide: "approve",
  reset: "reset",
};
const FLAGS: Record<Option, string> = {
  workspace: "--workspace",
  tree: "--tree DIR",
  job: "--job",
  askPerson: "--ask-person",
  base: "--base",
  states: "`--state OLD=NEW`",
  variables: "`--variable OLD=NEW` or `--drop OLD`",
};

/** Returns the arguments of the `rsa` command for a step. It names the run, since the reader's active run may be another. */
function argumentsOf(step: Exclude<NextStep, { do: "set" }>): string {
  if (!("skill" in step)) return `${step.do} NAME`;
  const [skill, job] = [shellWord(step.skill), step.runId && shellWord(step.runId)];
  return step.do === "activate"
    ? `jobs ${skill} switch ${job}`
    : `${VERBS[step.do]} ${skill}${job ? ` --job ${job}` : ""}`;
}

/** Names steps as commands. `command` makes a whole command line of the arguments of `rsa`. */
export const commandNames =
  (command: (words: string) => string): StepNames =>
  (step) =>
    step.do === "set" ? FLAGS[step.option] : `\`${command(argumentsOf(step))}\``;

export const COMMAND_NAMES: StepNames = commandNames((words) => `rsa ${words}`);

const TOOLS: Partial<Record<NextStep["do"], string>> = {
  start: "reactive_invoke_skill",
  list: "reactive_list_jobs",
  view: "reactive_state",
  events: "reactive_query_events",
  resume: "reactive_state with resume",
  reset: "reactive_reset",
  activate: "reactive_switch_job",
};
const ARGUMENTS: Partial<Record<Option, string>> = {
  tree: "the argument tree",
  job: "job_id",
  askPerson: "ask_person",
  base: "base",
};

/** Names steps as MCP tools. What only a person can do, or no tool offers, is named by `commands`. */
export const toolNames =
  (commands: StepNames): StepNames =>
  (step) => {
    const name = step.do === "set" ? ARGUMENTS[step.option] : TOOLS[step.do];
    if (name === undefined) return commands(step);
    return "runId" in step ? `${name} (skill ${shellWord(step.skill)}, job_id ${shellWord(step.runId ?? "")})` : name;
  };
