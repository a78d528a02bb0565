// The skills that are measured, each beside what a person would write in plain XState.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { assign, setup } from "xstate";
import { stringify } from "yaml";

export function writeSkill(workspace, manifest) {
  const dir = join(workspace, "skills", manifest.name);
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, "skill.yaml"), stringify(manifest, { aliasDuplicateObjects: false }));
  return dir;
}

const guarded = (target) => ({ target, guard: "payload.count >= 0" });
const skill = (name, states) => ({ name, description: name, initial_state: "S0", context_keys: ["count"], states });

/** Two states. Each `NEXT` passes a guard, copies `count` into the context, and moves to the other. */
export const TOGGLE = skill("toggle", {
  S0: { description: "Do the first thing.", transitions: { NEXT: guarded("S1") } },
  S1: { description: "Do the second thing.", transitions: { NEXT: guarded("S0") } },
});

export const handWrittenToggle = setup({
  guards: { counted: ({ event }) => event.payload.count >= 0 },
  actions: { keep: assign({ count: ({ event }) => event.payload.count }) },
}).createMachine({
  context: {},
  initial: "S0",
  states: {
    S0: { on: { NEXT: { guard: "counted", actions: "keep", target: "S1" } } },
    S1: { on: { NEXT: { guard: "counted", actions: "keep", target: "S0" } } },
  },
});

export const next = (count) => ({ type: "NEXT", payload: { count } });

function line(name, size, moreTransitions) {
  const states = Array.from({ length: size }, (_, index) => {
    const transitions = { NEXT: guarded(`S${index + 1}`), ...moreTransitions(index) };
    return [`S${index}`, { description: `Step ${index}.`, ...(index < size - 1 && { transitions }) }];
  });
  return skill(`${name}-${size}`, Object.fromEntries(states));
}

/** Each state has one guarded transition, to the next. */
export const chain = (size) => line("chain", size, () => ({}));

/** A chain in which each state also has two unguarded transitions, to states far away. */
export const mesh = (size) =>
  line("mesh", size, (index) => ({ JUMP: `S${(index * 7 + 3) % size}`, BACK: `S${index >> 1}` }));

/** The source of a chain or a mesh, as plain `setup()` with inferred types. */
export function handWrittenSource({ states }) {
  const printed = Object.entries(states).map(([name, { description, transitions = {} }]) => {
    const on = Object.entries(transitions).map(([signal, to]) =>
      to.guard
        ? `${signal}: { guard: "counted", actions: "keep", target: "${to.target}" }`
        : `${signal}: { actions: "keep", target: "${to}" }`,
    );
    return `    ${name}: { description: "${description}", on: { ${on.join(", ")} } },`;
  });
  return `import { assign, setup } from "xstate";
type Signal = { type: "NEXT" | "JUMP" | "BACK"; payload: { count: number } };
export const machine = setup({
  types: {} as { context: { count?: number }; events: Signal },
  guards: { counted: ({ event }) => event.payload.count >= 0 },
  actions: { keep: assign({ count: ({ event }) => event.payload.count }) },
}).createMachine({
  context: {},
  initial: "S0",
  states: {
${printed.join("\n")}
  },
});
`;
}
