import { ENTRY_FILE, entryPointOf } from "./entry-point.ts";

const VERSION = "0.1.0";
const SCHEMA_VERSION = "2.2.0";
const DESCRIPTION =
  "Carry out a task, then check the result. Replace this with what the skill does, and when to use it.";

/** The lines of a new skill that depend on the project: the links to the schemas, and the key `module`. */
export type Heads = Record<"manifest" | "tests" | "module", string>;

const manifestOf = (name: string, heads: Heads): string => `${heads.manifest}schema_version: "${SCHEMA_VERSION}"
name: ${JSON.stringify(name)}
version: "${VERSION}"
description: ${DESCRIPTION}
initial_state: WORK
${heads.module}# A caller sets only these context keys. The variables are the skill's own.
context_updates: false
context_keys: [goal, summary]
variables:
  attempts: { type: integer, initial: 0 }

# rsa-compile proves that no run is DONE unless the tests passed after its latest work.
invariants:
  - { state: DONE, only_after: { signal: PASSED }, since: WORK }

states:
  WORK:
    prompt_template: states/work.md
    transitions:
      WORK_DONE:
        target: CHECK
        payload_contract:
          fields:
            summary: { type: string, min: 1 }
        assign: { attempts: context.attempts + 1 }

  # The interpreter finds the project's tests and runs them, so no caller can send PASSED.
  # It needs a git repository, since it holds the change against the tests of its base.
  CHECK:
    runtime_action: { kind: tests, record_as: tests, on_success: PASSED, on_failure: FAILED }
    transitions:
      PASSED: DONE
      FAILED:
        - { target: ASK, guard: context.tests.needs_person }
        - { target: WORK, guard: context.attempts < 3 }
        - { target: GAVE_UP }

  # A person decides where an old test is gone, or passes only as it was edited.
  ASK:
    description: Tell the user why the old tests had to change.
    human_gate: { type: approval, prompt: Do you agree?, require_person: true, approves: tests }
    transitions: { USER_APPROVED: CHECK, USER_REJECTED: WORK }

  DONE:
    description: Tell the user what was done, and that the tests pass.

  GAVE_UP:
    description: The tests failed three times. Tell the user what still fails.
`;

const WORK = `{{#if goal}}Goal: {{goal}}{{else}}Take the goal from the user's request.{{/if}}

Do the work, then send \`WORK_DONE\` with a summary of it. The interpreter then runs the tests.
`;

const TEST = `# \`rsa test\` plays these runs in memory. \`given\` answers in place of the real tests.
- name: work is done only once the tests pass
  steps:
    - { emit: WORK_DONE, payload: { summary: A first try }, given: { action: failure }, expect: WORK }
    - { emit: WORK_DONE, payload: { summary: Mended }, given: { action: success }, expect: DONE }
`;

/** The files of a new skill that its author edits, by their paths in its folder. */
export function scaffoldOf(name: string, heads: Heads): Record<string, string> {
  const release = {
    schemaVersion: 1,
    skillId: name,
    version: VERSION,
    reactiveSchemaVersion: SCHEMA_VERSION,
    channel: "experimental",
    type: "reactive",
  };
  return {
    "skill.yaml": manifestOf(name, heads),
    "skill.test.yaml": heads.tests + TEST,
    "states/work.md": WORK,
    [ENTRY_FILE]: entryPointOf(name, DESCRIPTION),
    "skill-release.json": `${JSON.stringify(release, null, 2)}\n`,
  };
}
