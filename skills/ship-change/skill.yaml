# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: ship-change
version: "3.0.0"
description: Plan, implement, verify and deliver one code change, with tests that the interpreter runs itself.
# That skill has the test run, the question for a person, and the review.
extends: rsa:reviewed-change
remove: [FIX, SEE_IT_PASS]
initial_state: PLAN
context_keys: [goal, plan, replan_reason, summary]
variables:
  failures: { type: integer, initial: 0, description: Runs of the tests that failed }
invariants:
  - { state: DONE, only_after: { signal: CONFIRMED }, since: BUILD.IMPLEMENT }
  - { state: DONE, only_after: { signal: CONFIRMED }, since: BUILD.RUN_TESTS }
  - { always: context.failures < 12 }
x-work: &work { use: work }
x-reading: &reading [view_file, grep_search, run_command, search_web]
x-writing: &writing [view_file, grep_search, run_command, search_web, write_to_file, replace_file_content]
x-ask-person: &ask_person
  target: PERSON
  description: Only if a test is wrong, or the last reply said that a person can decide.
  payload_contract: { fields: { reason: { type: string, min: 1 } } }
  assign: { reason: payload.reason }
states:
  PLAN:
    description: Read the code and decide on the smallest change that meets the goal.
    tools: *reading
    context_scope: [goal, replan_reason]
    transitions:
      PLAN_READY:
        target: BUILD
        payload_contract:
          fields:
            plan: { type: array, min: 1, items: { type: string, min: 1 } }
        files: { unchanged: *work }
        guard_message: Planning only reads. Take those edits back, and make them once the plan is sent.
      ABANDON: ABORTED
  BUILD:
    description: Change the code until the tests pass.
    initial_substate: IMPLEMENT
    tools: *writing
    context_scope: [goal, plan]
    transitions:
      # No substate declares these signals, so they bubble up from whichever is active.
      REPLAN:
        target: PLAN
        payload_contract:
          fields:
            replan_reason: { type: string, min: 1 }
      ABANDON: ABORTED
    substates:
      IMPLEMENT:
        description: Carry out the plan, tests first.
        transitions:
          IMPLEMENTED: { target: RUN_TESTS, files: &changed { changed: *work, since: "#base" } }
          ASK_PERSON: *ask_person
      RUN_TESTS:
        description: The interpreter runs the tests itself.
        runtime_action:
          kind: tests
          before: [format]
          checks: [lint, typecheck]
          record_as: test_run
          on_success: CONFIRMED
          on_failure: REFUTED
        transitions:
          CONFIRMED: [{ target: DELIVER, files: *changed }, { target: IMPLEMENT }]
          REFUTED:
            - { target: PERSON, guard: context.test_run.needs_person }
            - { target: IMPLEMENT, guard: context.failures < 11, assign: { failures: context.failures + 1 } }
            - { target: STUCK }
  PERSON:
    transitions: { REWORK: BUILD.IMPLEMENT }
    substates:
      ASK: { transitions: { USER_APPROVED: BUILD.RUN_TESTS, USER_REJECTED: BUILD.IMPLEMENT } }
  DELIVER:
    description: Commit the change and say what a reviewer needs to know.
    # It lists no tools, so that those which open a pull request are allowed. An edit goes back to the tests.
    context_scope: [goal]
    transitions:
      DELIVERED:
        - target: REVIEW
          payload_contract: &summary
            fields:
              summary: { type: string, min: 1 }
          files: { unchanged: *work }
        - { target: BUILD.RUN_TESTS, payload_contract: *summary }
      ABANDON: ABORTED
  REVIEW:
    transitions: { REWORK: BUILD.IMPLEMENT }
    substates:
      SCOPE:
        transitions:
          JUDGE_SCOPE:
            - target: DONE
              files: &reviewed { unchanged: *work, since: REVIEW }
              judgment:
                type: predicate
                optional: true
                include_payload: false
                record_as: review
                fallback_target: REVIEW.NOT_PASSED
                criterion: >-
                  Does the diff do what the goal and the summary say, and no more?
                  Its tests, its documentation and what it cannot work without are part of it.
                diff: { paths: *work }
                context_paths: [goal, summary]
            - { target: BUILD.RUN_TESTS }
      ASK:
        transitions:
          USER_APPROVED: [{ target: DONE, files: *reviewed, assign: { overruled: true } }, { target: BUILD.RUN_TESTS }]
          USER_REJECTED: BUILD.IMPLEMENT
  DONE:
    description: The change is delivered. Point the user to .docs/ship-change.md.
    context_scope: [goal]
  STUCK:
    description: The tests have failed twelve times. Tell the user what still fails, and which edits are left.
    context_scope: [goal]
deliverable_projections:
  - template: templates/summary.md.hbs
    output: .docs/ship-change.md
    trigger_on: [DELIVERED, JUDGE_SCOPE, USER_APPROVED]
