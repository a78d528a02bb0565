# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: enforce-skill
version: "1.0.0"
description: Give a plain skill a manifest that enforces its rules. The interpreter checks the draft, and a person approves it.
initial_state: LOOK
context_updates: false
variables:
  skill:
    {
      type: string,
      pattern: "^[^/~]",
      input: true,
      description: "The plain skill's folder, from the repository's root",
    }
  into:
    type: string
    initial: ""
    input: true
    description: Another folder for the manifest, if the skill is someone else's
  folder: { type: string, initial: "", output: true }
  report: { type: string, initial: "" }
invariants:
  - { state: DONE, only_after: { signal: SOUND }, since: WORK.DRAFT }
  - { state: DONE, only_after: { signal: TESTED }, since: WORK.DRAFT }
  - { state: DONE, only_after: { signal: LISTED }, since: WORK.DRAFT }
  - { state: DONE, only_after: { signal: USER_APPROVED }, since: WORK.RULES }
x-run: &run { kind: command, timeout_ms: 300000, on_failure: FAULTY }
x-folder: &folder { from: context.folder }
x-original: &original { from: '"./" + context.skill' }
x-words: &words { from: 'context.skill + "/SKILL.md"' }
states:
  LOOK:
    description: The interpreter looks for a manifest to go on with.
    on_enter: [{ assign: { folder: '"./" + (context.into || context.skill)' } }]
    runtime_action:
      { kind: path_exists, path: { from: 'context.folder + "/skill.yaml"' }, on_success: FOUND, on_failure: NONE }
    transitions: { FOUND: WORK, NONE: START }
  START:
    description: The interpreter writes a first manifest, which quotes the whole skill.
    runtime_action: { <<: *run, command: rsa, args: [init, *folder, --from, *original], on_success: STARTED }
    transitions: { STARTED: WORK, FAULTY: ABORTED }
  WORK:
    initial_substate: DRAFT
    context_scope: [skill, folder, user_feedback]
    transitions:
      ABANDON: ABORTED
    substates:
      DRAFT:
        transitions:
          DRAFTED:
            target: COMPILE
            files: { unchanged: *words, since: WORK }
            guard_message: The original keeps its words. Take that edit back, and change the manifest.
      COMPILE:
        description: The interpreter writes the generated files.
        runtime_action: { <<: *run, command: rsa-compile, args: [*folder], on_success: COMPILED }
        transitions: { COMPILED: CHECK, FAULTY: DRAFT }
      CHECK:
        description: The interpreter checks the manifest, and allows no warning.
        runtime_action: { <<: *run, command: rsa-compile, args: [--check, --strict, *folder], on_success: SOUND }
        transitions: { SOUND: TEST, FAULTY: DRAFT }
      TEST:
        description: The interpreter runs the skill's tests, which must take every transition.
        runtime_action: { <<: *run, command: rsa, args: [test, --strict, *folder], on_success: TESTED }
        transitions: { TESTED: RULES, FAULTY: DRAFT }
      RULES:
        description: The interpreter finds each listed rule in the original, and looks for rules that are left out.
        runtime_action:
          { <<: *run, command: rsa, args: [rules, *folder, --of, *original], stdout: text, on_success: LISTED }
        transitions:
          LISTED: { target: APPROVE, assign: { report: payload.runtime_result.value } }
          FAULTY: DRAFT
      APPROVE:
        description: Show the user the question, whole, and edit nothing.
        context_scope: [folder, report]
        human_gate:
          type: approval
          prompt: "{{report}}\n\nIs that what {{folder}} should enforce?"
          signals: { approve: USER_APPROVED, reject: USER_REJECTED }
          require_person: true
        transitions:
          # After an edit, the person's answer is about another manifest.
          USER_APPROVED: [{ target: DONE, files: { unchanged: [*folder, *words], since: CHECK } }, { target: DRAFT }]
          USER_REJECTED: DRAFT
  DONE:
    description: The skill is enforced as approved. Tell the user to commit its folder, and that `rsa install` offers it to their agents.
    context_scope: [folder]
  ABORTED:
    description: The skill is not enforced. Tell the user why, and which files are left.
    context_scope: [skill, folder]
