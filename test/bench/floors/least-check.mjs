// The libraries' share of a check: parse each manifest, template and guard, build the machine, and take each transition once.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseExpressionAt } from "acorn";
import Handlebars from "handlebars";
import { createMachine, transition } from "xstate";
import { parse } from "yaml";

function check(dir) {
  const moves = [];
  const read = (file) => readFileSync(join(dir, file), "utf8");
  function nodeOf({ states, substates = states, initial_substate, transitions, prompt_template }, path) {
    if (prompt_template) Handlebars.parse(read(prompt_template));
    const children = Object.entries(substates ?? {}).map(([name, state]) => [
      name,
      nodeOf(state ?? {}, [...path, name]),
    ]);
    const on = Object.entries(transitions ?? {}).map(([signal, to]) => {
      if (typeof to?.guard === "string") parseExpressionAt(to.guard, 0, { ecmaVersion: "latest" });
      moves.push({ value: path.reduceRight((inner, name) => ({ [name]: inner })), signal });
      return [signal, { target: "#first", guard: () => true }];
    });
    return {
      initial: initial_substate ?? children[0]?.[0],
      states: Object.fromEntries(children),
      on: Object.fromEntries(on),
    };
  }
  const manifest = parse(read("skill.yaml"));
  for (const { template } of manifest.deliverable_projections ?? []) Handlebars.parse(read(template));
  const root = nodeOf({ states: manifest.states }, []);
  root.states[root.initial].id = "first";
  const machine = createMachine(root);
  for (const { value, signal } of moves) transition(machine, machine.resolveState({ value }), { type: signal });
}

const folders = readdirSync(process.argv[2]).map((name) => join(process.argv[2], name));
for (const dir of folders) if (existsSync(join(dir, "skill.yaml"))) check(dir);
