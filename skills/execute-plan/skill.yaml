# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: execute-plan
version: "2.0.0"
description: Carry out a plan task by task, each test first, and then review the whole.
initial_state: PLAN
context_updates: false
settings_from: "#base"
variables:
  goal: { type: string, min: 1, input: true, description: "The plan, or the file that holds it" }
  tasks: { type: array, max: 50, items: { type: string, min: 1 }, initial: [], description: Those that are left }
  built: { type: array, items: { type: string }, initial: [], description: What each finished task changed }
  reworks: { type: integer, initial: 0, description: Reviews that found faults }
invariants:
  - { state: DONE, only_after: { signal: PASSED }, since: BUILD }
  - { state: DONE, only_after: REVIEW, since: BUILD }
  - { always: context.reworks <= 5 }
x-work: &work { use: work }
x-reading: &reading [view_file, grep_search, run_command, search_web]
# Every edit is made in a run of tdd, or is shown to a person.
x-tasks: &tasks
  target: NEXT
  payload_contract: { fields: { tasks: { type: array, max: 50, items: { type: string, min: 1 } } } }
  files: { unchanged: *work }
  guard_message: Only a task edits files. Take those edits back first.
  assign: { tasks: payload.tasks }
states:
  PLAN:
    tools: *reading
    context_scope: [goal, tasks, built]
    transitions:
      PLANNED: *tasks
      ABANDON: ABORTED
  NEXT:
    runtime_action:
      { kind: expression, expression: context.tasks.length > 0, on_success: TASK_LEFT, on_failure: ALL_BUILT }
    transitions: { TASK_LEFT: BUILD, ALL_BUILT: REVIEW }
  BUILD:
    description: The first task that is left is a run of tdd.
    context_scope: [goal, tasks]
    call:
      skill: ../tdd
      input: { goal: "context.tasks[0]" }
      record_as: task
      on_success: TASK_BUILT
      on_failure: TASK_FAILED
    transitions:
      TASK_BUILT:
        target: NEXT
        assign: { tasks: context.tasks.slice(1), built: "[...context.built, context.task.output.summary]" }
      TASK_FAILED: [{ target: PLAN, files: { unchanged: *work } }, { target: BLOCKED }]
      REPLAN: { <<: *tasks, description: "Replaces the tasks that are left, this one included." }
      ABANDON: ABORTED
  BLOCKED:
    initial_substate: ASK
    description: Tell the user what was not finished and why, and show them the diff. Or take that task's edits back, and send `UNDONE`.
    tools: [view_file, grep_search, run_command, search_web, write_to_file, replace_file_content]
    context_scope: [goal, tasks]
    transitions:
      UNDONE: { target: PLAN, files: { unchanged: *work, since: BUILD } }
    substates:
      ASK:
        human_gate:
          type: approval
          prompt: A part of "{{goal}}" was not finished, and its edits are unchecked. Read the diff. Should the agent plan the rest again?
          signals: { plan again: USER_APPROVED, stop: USER_REJECTED }
          require_person: true
          approves: tests
        transitions:
          USER_APPROVED: { target: PLAN, files: { unchanged: *work } }
          USER_REJECTED: ABORTED
  REVIEW:
    tools: *reading
    context_scope: [goal, built]
    transitions:
      APPROVED:
        target: RUN_TESTS
        sender: { not: [BUILD], optional: true }
        files: [{ unchanged: *work }, { changed: *work, since: "#base" }]
      REWORK:
        - { <<: *tasks, guard: context.reworks < 5, assign: { tasks: payload.tasks, reworks: context.reworks + 1 } }
        - { target: STUCK, guard: context.reworks >= 5 }
      ABANDON: ABORTED
  RUN_TESTS:
    description: The interpreter holds the whole change to its tests. The last task's pass counts if nothing has changed.
    runtime_action:
      kind: tests
      checks: [lint, typecheck]
      record_as: test_run
      on_success: PASSED
      on_failure: FAILED
    transitions:
      PASSED: DONE
      FAILED: [{ target: BLOCKED, guard: context.test_run.needs_person }, { target: PLAN }]
  DONE:
    description: Each task was built test first, and no file changed after the last tests passed.
    context_scope: [goal]
  STUCK:
    description: Five reviews found faults. Tell the user what is done, and what is left.
    context_scope: [goal]
  ABORTED:
    description: The plan was abandoned. Tell the user why, and which edits are left in the working tree.
    context_scope: [goal]
