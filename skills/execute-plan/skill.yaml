# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: execute-plan
version: "1.0.0"
description: Carry out a plan task by task, each test first, and then review the whole.
initial_state: PLAN
context_updates: false

variables:
  goal: { type: string, min: 1, input: true, description: "The plan, or the file that holds it" }
  tasks: { type: array, max: 50, items: { type: string, min: 1 }, initial: [] }
  rounds: { type: integer, initial: 0, description: Lists of tasks so far }

invariants:
  - { state: REVIEW, only_after: { signal: ALL_BUILT }, since: BUILD }
  - { state: DONE, only_after: { signal: ALL_BUILT }, since: BUILD }
  - { state: DONE, only_after: REVIEW, since: BUILD }
  - { always: context.rounds <= 5 }

# A project replaces this list under "paths" in its rsa.config.json.
x-paths:
  - &work
    use: work
    default: ["**", "!.docs/**", "!.coverage", "!**/{__pycache__,.*_cache,.hypothesis}/**"]

# Every edit is made in a run of tdd, or is shown to a person.
x-build: &build
  target: BUILD
  guard: context.rounds < 5
  payload_contract: { fields: { tasks: { type: array, min: 1, max: 50, items: { type: string, min: 1 } } } }
  files: { unchanged: *work }
  assign: { tasks: payload.tasks, rounds: context.rounds + 1 }
x-stuck: &stuck { target: STUCK, guard: context.rounds >= 5 }

states:
  PLAN:
    tools: [view_file, grep_search]
    context_scope: [goal, rounds]
    transitions:
      PLANNED: [*build, *stuck]
      ABANDON: ABORTED

  BUILD:
    description: Each task is a run of tdd, one after the other.
    context_scope: [goal]
    call:
      skill: ../tdd
      for_each: context.tasks
      input: { goal: item }
      record_as: built
      on_success: ALL_BUILT
      on_failure: TASK_FAILED
    transitions: { ALL_BUILT: REVIEW, TASK_FAILED: BLOCKED, ABANDON: ABORTED }

  BLOCKED:
    description: A task was not finished. Tell the user which and why, show them the diff, and edit nothing.
    tools: [view_file, run_command]
    context_scope: [goal, built]
    human_gate:
      type: approval
      prompt: A task of "{{goal}}" was not finished, and its edits are unchecked. Read the diff. Should the agent plan the rest again?
      signals: { plan again: USER_APPROVED, stop: USER_REJECTED }
      require_person: true
    transitions:
      USER_APPROVED: { target: PLAN, files: { unchanged: *work } }
      USER_REJECTED: ABORTED

  REVIEW:
    tools: [view_file, grep_search, run_command]
    context_scope: [goal, built]
    transitions:
      APPROVED: { target: DONE, files: { unchanged: *work } }
      REWORK: [*build, *stuck]
      ABANDON: ABORTED

  DONE:
    description: Each task was built test first, and no file changed after the last tests passed.
    context_scope: [goal]

  STUCK:
    description: Five lists of tasks did not finish the plan. Tell the user what is done, and what is left.
    context_scope: [goal]

  ABORTED:
    description: The plan was abandoned. Tell the user why, and which edits are left in the working tree.
    context_scope: [goal]
