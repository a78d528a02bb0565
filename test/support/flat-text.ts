import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const textOf = (file) => (existsSync(file) ? readFileSync(file, "utf8") : "");

const shapeOf = ({ type, const: only, enum: options, items, fields }) =>
  (only === undefined ? options : [only])?.map((value) => JSON.stringify(value)).join("|") ??
  (fields ? fieldsOf(fields) : items ? `list of ${shapeOf(items)}` : type);
const fieldsOf = (fields) =>
  `{${Object.entries(fields)
    .map(([name, rule]) => `${name}: ${shapeOf(rule)}`)
    .join(", ")}}`;

/** One page that says what the skill does, each thing once and tersely: `SKILL.md`, the prompts, and the manifest's rules. */
export function flatText(dir, model, lists = new Map()) {
  const listed = (pattern) => {
    if (pattern.default) lists.set(pattern.use, `${pattern.use}: ${pattern.default.join(", ")}`);
    if (typeof pattern === "string") return pattern;
    return pattern.use ?? pattern.from?.source ?? (pattern.parts ?? pattern).map(listed).join(", ");
  };
  const fileRule = ({ since, kinds = [], ...rule }) =>
    `${Object.entries(rule).map(([key, pattern]) => `${key} ${listed(pattern)}`)} ${kinds} since ${since}`;
  const transitionLine = ({ signal, contract, target, guard, files = [], judgment, description, assign = [] }) =>
    [
      signal,
      contract && fieldsOf(contract.fields),
      `→ ${target ?? judgment.routes.map((route) => route.join(": "))}`,
      guard && `if ${guard.source.replace(/\s+/g, " ")}`,
      ...files.map(fileRule),
      ...(judgment?.ask.questions.map(({ criterion }) => criterion) ?? []),
      judgment?.fallbackTarget && `else ${judgment.fallbackTarget}`,
      ...assign.map(([name, { source }]) => `${name} = ${source}`),
      description,
    ]
      .filter(Boolean)
      .join(" ");
  const states = model.states.flatMap(({ path, prompt, description, tools, humanGate, action, call, transitions }) => [
    `## ${path}`,
    prompt ?? description,
    tools.length > 0 && `Tools: ${tools.join(", ")}`,
    humanGate && `Ask a person: ${humanGate.prompt ?? ""} ${humanGate.options.join(" | ")}`,
    action?.task.command &&
      `Run ${[action.task.command.default ?? action.task.command, action.task.args].flat().join(" ")}`,
    call && flatText(join(dir, call.skill), model.children[call.skill], lists),
    ...transitions.map(transitionLine),
  ]);
  const lines = [textOf(join(dir, "SKILL.md")), ...states, ...lists.values()];
  lists.clear();
  return lines.filter(Boolean).join("\n");
}
