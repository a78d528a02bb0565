import { ENTRY_FILE, entryPointOf } from "./entry-point.ts";

const VERSION = "0.1.0";
const SCHEMA_VERSION = "2.2.0";
const DESCRIPTION =
  "Carry out a task, then check the result. Replace this with what the skill does, and when to use it.";

const manifestOf = (name: string, schema: string): string => `# yaml-language-server: $schema=${schema}
schema_version: "${SCHEMA_VERSION}"
name: ${JSON.stringify(name)}
version: "${VERSION}"
description: ${DESCRIPTION}
initial_state: WORK
context_keys: [goal, summary]

# rsa-compile proves that no path reaches DONE without passing through CHECK.
invariants:
  - state: DONE
    only_after: CHECK

states:
  WORK:
    prompt_template: states/work.md
    transitions:
      WORK_DONE:
        target: CHECK
        payload_contract:
          fields:
            summary: { type: string }

  CHECK:
    prompt_template: states/check.md
    transitions:
      CHECK_PASSED:
        target: DONE
        guard: payload.exit_code === 0
      CHECK_FAILED: WORK

  DONE:
    description: Tell the user what was done, and how it was checked.
`;

const WORK = `{{#if goal}}Goal: {{goal}}{{else}}Take the goal from the user's request.{{/if}}

Do the work, then send \`WORK_DONE\` with a summary of it.
`;

const CHECK = `Run the project's checks on this work: {{summary}}

Send \`CHECK_PASSED\` with their real exit code, or \`CHECK_FAILED\` to go back to work.
`;

/** The files of a new skill that its author edits, by their paths in its folder. */
export function scaffoldOf(name: string, schema: string): Record<string, string> {
  const release = {
    schemaVersion: 1,
    skillId: name,
    version: VERSION,
    reactiveSchemaVersion: SCHEMA_VERSION,
    channel: "experimental",
    type: "reactive",
  };
  return {
    "skill.yaml": manifestOf(name, schema),
    "states/work.md": WORK,
    "states/check.md": CHECK,
    [ENTRY_FILE]: entryPointOf(name, DESCRIPTION),
    "skill-release.json": `${JSON.stringify(release, null, 2)}\n`,
  };
}
