# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: tdd
version: "2.0.0"
description: Build one behaviour test first. The interpreter sees the test fail, and then pass.
# That skill has the test run, the question for a person, and the review.
extends: rsa:reviewed-change
remove: [FIX]
initial_state: RED
variables:
  goal: { type: string, min: 1, input: true, description: The one behaviour to add }
  summary: { type: string, initial: "", output: true }
  failures: { type: integer, initial: 0, description: Runs of the tests that ended wrongly }
  finished: { type: boolean, initial: false, description: The agent has nothing left to tidy }
invariants:
  - { state: GREEN, only_after: { signal: FAILED_FIRST }, since: RED }
  - { state: DONE, only_after: { signal: PASSED }, since: GREEN }
  - { state: DONE, only_after: { signal: PASSED }, since: REFACTOR }
  - { state: DONE, only_after: { signal: PASSED }, since: RED }
  - { always: context.failures < 12 }
x-writing: &writing [view_file, grep_search, run_command, search_web, write_to_file, replace_file_content]
x-ask-person: &ask_person
  target: PERSON
  description: Only if a test is wrong, or the last reply said that a person can decide.
  payload_contract: { fields: { reason: { type: string, min: 1 } } }
  assign: { reason: payload.reason }
x-again: &again { guard: context.failures < 11, assign: { failures: context.failures + 1 } }
states:
  RED:
    tools: *writing
    context_scope: [goal]
    transitions:
      TEST_WRITTEN: SEE_IT_FAIL
      ABANDON: ABORTED
  SEE_IT_FAIL:
    description: The interpreter runs the tests, and expects a new one to fail.
    runtime_action: { kind: tests, expect: failure, record_as: red, on_success: FAILED_FIRST, on_failure: DID_NOT_FAIL }
    transitions:
      FAILED_FIRST: GREEN
      DID_NOT_FAIL: [{ <<: *again, target: RED }, { target: STUCK }]
  GREEN:
    tools: *writing
    context_scope: [goal]
    on_enter: [{ assign: { finished: false } }]
    transitions:
      IMPLEMENTED: SEE_IT_PASS
      TEST_IS_WRONG: RED
      ASK_PERSON: *ask_person
      ABANDON: ABORTED
  SEE_IT_PASS:
    runtime_action: { fixes: red, record_as: green }
    transitions:
      PASSED: [{ target: REVIEW, guard: context.finished }, { target: REFACTOR }]
      FAILED:
        # A person is asked once, at the end.
        - { target: PERSON, guard: context.green.needs_person && context.finished }
        - { target: REFACTOR, guard: context.green.needs_person }
        - { <<: *again, target: GREEN }
        - { target: STUCK }
  REFACTOR:
    tools: *writing
    context_scope: [goal]
    transitions:
      FINISHED:
        target: SEE_IT_PASS
        payload_contract: { fields: { summary: { type: string, min: 1 } } }
        assign: { summary: payload.summary, finished: true }
      ABANDON: ABORTED
  PERSON:
    transitions: { REWORK: GREEN }
    substates: { ASK: { transitions: { USER_REJECTED: GREEN } } }
  REVIEW:
    transitions: { REWORK: GREEN }
    substates: { ASK: { transitions: { USER_REJECTED: GREEN } } }
  DONE:
    description: The test failed, and now passes. Any further edit is untested.
    context_scope: [summary, review, overruled]
  STUCK:
    description: The tests have ended wrongly twelve times. Tell the user what still fails, and which edits are left.
    context_scope: [goal]
