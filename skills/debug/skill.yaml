# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: debug
version: "2.0.0"
description: Reproduce a fault, find its cause and mend it. A third failed fix goes to a person.
# That skill has the test run, the question for a person, and the review.
extends: rsa:reviewed-change
initial_state: REPRODUCE
variables:
  symptom: { type: string, min: 1, input: true, description: What goes wrong }
  cause: { type: string, initial: "", output: true }
  failing_test: { type: string, initial: "", description: An old test that shows the fault }
  ruled_out: { type: array, items: { type: string }, initial: [] }
  attempts: { type: integer, initial: 0, description: Reproductions that did not fail }
  failed_fixes: { type: integer, initial: 0, description: Since a person was last asked }
invariants:
  - { state: FIX, only_after: { signal: REPRODUCED }, since: REPRODUCE }
  - { state: DONE, only_after: { signal: PASSED }, since: FIX }
  - { state: FIX, always: context.failed_fixes < 3 }
  - { always: context.attempts < 5 }
x-work: &work { use: work }
x-reading: &reading [view_file, grep_search, run_command, search_web]
x-writing: &writing [view_file, grep_search, run_command, search_web, write_to_file, replace_file_content]
x-failed: &failed { failed_fixes: context.failed_fixes + 1, ruled_out: "[...context.ruled_out, context.cause]" }
states:
  REPRODUCE:
    tools: *writing
    context_scope: [symptom]
    transitions:
      TEST_WRITTEN:
        target: SEE_IT_FAIL
        payload_contract:
          fields:
            failing_test: { type: string, required: false }
        assign: { failing_test: 'payload.failing_test ?? ""' }
      CANNOT_REPRODUCE: NOT_REPRODUCED
  SEE_IT_FAIL:
    description: The interpreter runs the tests, and expects a failure.
    runtime_action:
      kind: tests
      expect: failure
      named: context.failing_test
      record_as: reproduction
      on_success: REPRODUCED
      on_failure: DID_NOT_FAIL
    transitions:
      REPRODUCED: DIAGNOSE
      DID_NOT_FAIL:
        - { target: REPRODUCE, guard: context.attempts < 4, assign: { attempts: context.attempts + 1 } }
        - { target: NOT_REPRODUCED }
  DIAGNOSE:
    tools: *reading
    context_scope: [symptom, ruled_out]
    transitions:
      CAUSE_FOUND:
        target: FIX
        payload_contract: { fields: { cause: { type: string, min: 1 } } }
        guard: "!context.ruled_out.includes(payload.cause)"
        guard_message: A fix for that cause has failed already. Look for another.
        files: { unchanged: *work }
        assign: { cause: payload.cause }
      TEST_IS_WRONG: REPRODUCE
      ABANDON: ABORTED
  FIX:
    context_scope: [symptom, cause, ruled_out]
    transitions:
      TEST_IS_WRONG: REPRODUCE
  SEE_IT_PASS:
    runtime_action: { fixes: reproduction, record_as: fix }
    transitions:
      FAILED:
        - { target: PERSON, guard: context.fix.needs_person }
        # A slip that a linter or another test finds rules out no cause.
        - { target: FIX, guard: "!context.fix.still_failing" }
        - { target: DIAGNOSE, guard: context.failed_fixes < 2, assign: *failed }
        - { target: THIRD_FAILURE, assign: *failed }
  PERSON:
    context_scope: [symptom, reason]
    substates:
      ASK:
        human_gate:
          prompt: '{{#if reason}}The agent says: {{reason}} {{/if}}Do you agree{{#if symptom}}, for "{{symptom}}"{{/if}}?'
  THIRD_FAILURE:
    description: Three fixes have failed, so the design may be at fault. Tell the user what you tried and learned, and edit nothing.
    tools: *reading
    context_scope: [symptom, ruled_out]
    human_gate:
      type: approval
      prompt: Three fixes for "{{symptom}}" have failed. Should the agent go on?
      signals: { go on: USER_APPROVED, stop: USER_REJECTED }
      require_person: true
    transitions:
      USER_APPROVED: { target: DIAGNOSE, assign: { failed_fixes: 0 } }
      USER_REJECTED: ABORTED
  REVIEW:
    context_scope: [symptom, reason]
    substates:
      SCOPE:
        transitions:
          JUDGE_SCOPE:
            - target: DONE
              files: { unchanged: *work, since: REVIEW }
              judgment:
                type: predicate
                optional: true
                include_payload: false
                record_as: review
                fallback_target: REVIEW.NOT_PASSED
                criterion: >-
                  Does the diff mend the symptom at the cause that is given, and do no more?
                  Its tests, its documentation and what it cannot work without are part of it.
                diff: { since: "#start", paths: *work }
                context_paths: [symptom, cause]
            - { target: SEE_IT_PASS }
  DONE:
    description: The test failed, and now passes. Tell the user the cause and the fix. Any further edit is untested.
    context_scope: [cause, review, overruled]
  NOT_REPRODUCED:
    description: No failing test shows the fault. Tell the user what you tried and what you would need, and guess at no fix.
    context_scope: [symptom]
  ABORTED:
    description: The fault is not mended. Tell the user what was ruled out, and which edits are left in the working tree.
    context_scope: [symptom, ruled_out]
