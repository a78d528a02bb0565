import { modelOf } from "./printed.ts";

const TASK = `name: task
initial_state: WORK
variables:
  goal: { type: string, input: true }
  summary: { type: string, initial: "", output: true }
states:
  WORK: { transitions: { FINISHED: { target: DONE, assign: { summary: payload.summary } }, GIVE_UP: ABORTED } }
  DONE:
  ABORTED:
`;

const CALLER = `name: caller
initial_state: PLAN
context_updates: false
variables:
  depth: { type: string, enum: [quick, full], input: true }
  tasks:
    type: array
    initial: []
    items: { type: object, fields: { title: { type: string }, level: { type: string, enum: [low, high] } } }
states:
  PLAN: { transitions: { PLANNED: { target: BUILD, assign: { tasks: payload.tasks } } } }
  BUILD:
    after: [{ delay: 1h, signal: NUDGE }, { delay: 40d, signal: LATE }]
    call: { skill: task, for_each: context.tasks, input: { goal: item.title }, record_as: built, on_success: BUILT, on_failure: FAILED }
    transitions:
      BUILT: [{ target: DONE, guard: "context.built.every((one) => one.output.summary === 'ok')" }, CHECK]
      FAILED: BUILD
      NUDGE: BUILD
      LATE: ABORTED
      ABANDON: { target: ABORTED, guardFunction: gate.js }
  CHECK:
    after: { delay: 1s, signal: SLOW }
    runtime_action: { kind: path_exists, path: out, on_success: FOUND, on_failure: MISSING }
    transitions: { FOUND: DONE, MISSING: { target: PLAN, guard: context.depth === "quick" }, SLOW: ABORTED }
  DONE:
  ABORTED:
`;

/** A skill with variables, a call for each item, and timers beside a gate and an action. */
export const callerModel = () => modelOf(CALLER, { "task/skill.yaml": TASK, "gate.js": "" });
