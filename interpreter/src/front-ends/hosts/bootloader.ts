import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { chartOf, describeInput } from "@rsa/compiler/machine";
import { namesIn } from "@rsa/compiler/node";
import type { StepNames } from "@rsa/schemas";
import { type Model, needsPerson } from "@rsa/schemas";
import { COMMAND_NAMES, shellWord } from "../wording/step-names.ts";
import { preflight, RUNTIME_VERSION, type Transport } from "./capabilities.ts";

interface Bootloader {
  runtime_version: string;
  bootloader_version: string;
  skill: string;
  instructions: string;
}

type Wording = Record<"invoke" | "emit" | "evidence" | "state" | "capabilities" | "gate" | "verdict", string>;

const MCP: Omit<Wording, "verdict"> = {
  invoke: "reactive_invoke_skill",
  emit: "reactive_emit_signal",
  evidence: "evidence",
  state: "reactive_state",
  capabilities: "reactive_capabilities",
  gate: "ask the person and relay the answer with reactive_respond_human",
};

const SHOW_FORM = 'call reactive_respond_human with choice "ask", which shows the person a form';
const MCP_WITH_FORMS: Wording = { ...MCP, gate: `present your work, then ${SHOW_FORM}`, verdict: SHOW_FORM };

function cliWording(skill: string, names: StepNames): Wording {
  const word = shellWord(skill);
  return {
    invoke: `\`rsa invoke ${word} [--payload JSON]\``,
    emit: `\`rsa emit ${word} SIGNAL --payload JSON\``,
    evidence: "--evidence",
    state: `\`rsa state ${word}\``,
    capabilities: "`rsa capabilities --json`",
    gate: "ask the person and send the signal of their answer",
    verdict: `ask them to run ${names({ do: "decide", skill })} in their own terminal, and wait`,
  };
}

const mayWaitForPerson = ({ states, supervision }: Model): boolean =>
  supervision !== undefined ||
  states.some(
    ({ humanGate, transitions }) =>
      humanGate?.requirePerson ||
      transitions.some(({ judgment, effect }) => (judgment && !judgment.ask.script) || (effect && needsPerson(effect))),
  );

/** Returns how to get a person's answer, where the skill may need one. */
function onPeople(model: Model, { gate, verdict }: Wording): (string | false)[] {
  const [hasGate, mayWait] = [model.states.some(({ humanGate }) => humanGate), mayWaitForPerson(model)];
  if (hasGate && mayWait && gate.endsWith(verdict))
    return [`At a human gate, and wherever only a person may decide, ${gate}. Never answer for them.`];
  return [
    hasGate && `At a human gate, ${gate}. Never answer for them.`,
    mayWait && `Where only a person may decide, ${verdict}.`,
  ];
}

/** Prompts are reworded as they are sent, but an agent reads the skill's other pages as they are. */
function namesOtherRuntime(dir: string): boolean {
  const pages = namesIn(dir)
    .filter((name) => /\.md$/i.test(name))
    .map((name) => join(dir, name));
  return pages.some(
    (page) =>
      statSync(page, { throwIfNoEntry: false })?.isFile() && /reactive-skills[-/]axi/.test(readFileSync(page, "utf8")),
  );
}

/** What an agent must know to drive this skill over this transport, and no more. `hasForms` is MCP elicitation. */
export function bootloaderOf(
  skill: string,
  { model, dir }: { model: Model; dir: string },
  transport: Transport,
  hasForms = false,
  names: StepNames = COMMAND_NAMES,
): Bootloader {
  const say =
    transport === "cli"
      ? cliWording(skill, names)
      : hasForms
        ? MCP_WITH_FORMS
        : { ...cliWording(skill, names), ...MCP };
  const chart = chartOf(model);
  const { compatible, problems } = preflight(model);
  const input = describeInput(model);
  const lines = [
    `Start with ${say.invoke}${input ? ` and the input ${input}` : ""}. Resume, also after compaction, with ${say.state}.`,
    `Do only what the view's prompt says, then send an open signal and its payload by ${say.emit}.`,
    "Repeat until done. Never invent results.",
    !model.closedContext && "Payload fields set declared context keys; payload.contextUpdates sets any.",
    namesOtherRuntime(dir) && "Read reactive-skills-axi and npx @reactive-skills/axi as rsa.",
    model.evidence?.[0] &&
      `Where a signal takes evidence, a file can stand for the value: ${say.evidence} {"/field": {"path": …, "media_type": …}}.`,
    chart.openSignals(chart.entryLeaf(model.initial)).includes("RUNTIME_READY") &&
      `RUNTIME_READY takes the reply of ${say.capabilities} plus compatible: ${compatible}.`,
    ...onPeople(model, say),
    model.strict && "Do not poll the view: repeated fetches count as a bypass.",
    !compatible && `Tell the user: ${problems.join(" ")}`,
  ];
  return {
    runtime_version: RUNTIME_VERSION,
    bootloader_version: "1",
    skill,
    instructions: lines.filter(Boolean).join("\n"),
  };
}
