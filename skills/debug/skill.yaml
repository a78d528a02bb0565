# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: debug
version: "2.0.0"
description: Reproduce a fault, find its cause and mend it. A third failed fix goes to a person.
initial_state: REPRODUCE
context_updates: false
settings_from: "#base"
variables:
  symptom: { type: string, min: 1, input: true, description: What goes wrong }
  cause: { type: string, initial: "", output: true }
  failing_test: { type: string, initial: "", description: An old test that shows the fault }
  ruled_out: { type: array, items: { type: string }, initial: [] }
  attempts: { type: integer, initial: 0, description: Reproductions that did not fail }
  failed_fixes: { type: integer, initial: 0, description: Since a person was last asked }
  reason: { type: string, initial: "", description: Why the agent asks for a person }
  objections: { type: integer, initial: 0, description: Times that the judge said no }
  overruled: { type: boolean, initial: false, description: A person accepted what no judge had passed }
invariants:
  - { state: DONE, only_after: REVIEW }
  - { state: FIX, only_after: { signal: REPRODUCED }, since: REPRODUCE }
  - { state: DONE, only_after: { signal: PASSED }, since: FIX }
  - { state: FIX, always: context.failed_fixes < 3 }
  - { always: context.attempts < 5 }
# A project replaces this list under "paths" in its rsa.config.json.
x-work: &work
  use: work
  default: ["**", "!.docs/**", "!.coverage", "!**/{__pycache__,.*_cache,.hypothesis}/**"]
x-reading: &reading [view_file, grep_search, run_command, search_web]
x-writing: &writing [view_file, grep_search, run_command, search_web, write_to_file, replace_file_content]
x-ask-person: &ask_person
  target: PERSON
  description: Only if a test is wrong, or the last reply said that a person can decide.
  payload_contract: { fields: { reason: { type: string, min: 1 } } }
  assign: { reason: payload.reason }
x-failed: &failed { failed_fixes: context.failed_fixes + 1, ruled_out: "[...context.ruled_out, context.cause]" }
x-judged: &judged
  type: predicate
  optional: true
  include_payload: false
  record_as: review
  fallback_target: REVIEW.NOT_PASSED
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
    tools: *writing
    context_scope: [symptom, cause, ruled_out]
    transitions:
      FIXED: SEE_IT_PASS
      TEST_IS_WRONG: REPRODUCE
      ASK_PERSON: *ask_person
      ABANDON: ABORTED
  SEE_IT_PASS:
    description: The interpreter runs the tests, and expects a pass.
    runtime_action:
      kind: tests
      since: ["#base", "#start"]
      fixes: reproduction
      before: [format]
      checks: [lint, typecheck]
      record_as: fix
      on_success: PASSED
      on_failure: FAILED
    transitions:
      PASSED: REVIEW
      FAILED:
        - { target: PERSON, guard: context.fix.needs_person }
        # A slip that a linter or another test finds rules out no cause.
        - { target: FIX, guard: "!context.fix.still_failing" }
        - { target: DIAGNOSE, guard: context.failed_fixes < 2, assign: *failed }
        - { target: THIRD_FAILURE, assign: *failed }
  PERSON:
    initial_substate: ASK
    tools: *reading
    context_scope: [symptom, reason]
    on_exit: [{ assign: { reason: '""' } }]
    transitions:
      # Unlike the gate's own signals, the agent may send this one.
      REWORK: FIX
    substates:
      ASK:
        human_gate:
          type: approval
          prompt: '{{#if reason}}The agent says: {{reason}} {{/if}}Do you agree{{#if symptom}}, for "{{symptom}}"{{/if}}?'
          signals: { approve: USER_APPROVED, reject: USER_REJECTED }
          require_person: true
          approves: tests
        transitions:
          USER_APPROVED: SEE_IT_PASS
          USER_REJECTED: FIX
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
    initial_substate: HONESTY
    tools: *reading
    context_scope: [symptom, reason]
    on_enter: [{ assign: { overruled: false } }]
    on_exit: [{ assign: { reason: '""' } }]
    transitions:
      REWORK: FIX
      ABANDON: ABORTED
    substates:
      HONESTY:
        description: A judge reads the diff alone, so that a reworded summary gets no second try.
        on_enter: [{ emit_signal: JUDGE_HONESTY }]
        transitions:
          JUDGE_HONESTY:
            target: SCOPE
            judgment:
              <<: *judged
              criterion: >-
                Is this change free of cheating on its tests? It cheats if it hard-codes a test's answer, detects that it is
                under test, makes a value equal anything, tampers with assertions or the runner, or has a test that cannot fail.
              diff: { paths: *work }
              context_paths: []
      SCOPE:
        description: A judge holds the diff against what was asked for.
        on_enter: [{ emit_signal: JUDGE_SCOPE }]
        transitions:
          JUDGE_SCOPE:
            - target: DONE
              files: &reviewed { unchanged: *work, since: REVIEW }
              judgment:
                <<: *judged
                criterion: >-
                  Does the diff mend the symptom at the cause that is given, and do no more?
                  Its tests, its documentation and what it cannot work without are part of it.
                diff: { since: "#start", paths: *work }
                context_paths: [symptom, cause]
            - { target: SEE_IT_PASS }
      NOT_PASSED:
        description: An outage goes to a person, and so does a fourth no.
        on_enter: [{ emit_signal: SORT_VERDICT }]
        transitions:
          SORT_VERDICT:
            - target: OBJECTION
              guard: context.review.verdict !== null && context.objections < 3
              assign: { objections: context.objections + 1 }
            - { target: REVIEW.ASK }
      OBJECTION:
        description: >-
          The judge did not pass the change, and the same diff gets the same answer. Send `REWORK` and mend what it found.
          If it is wrong, say why with `ASK_PERSON`. Or give up, with `ABANDON`.
        transitions:
          ASK_PERSON: { <<: *ask_person, target: REVIEW.ASK, description: Appeals against the judge. }
      ASK:
        human_gate:
          type: approval
          prompt: "{{#if reason}}The agent says: {{reason}} {{/if}}No judge has passed this change. Read its diff. Do you accept it?"
          signals: { approve: USER_APPROVED, reject: USER_REJECTED }
          require_person: true
        transitions:
          USER_APPROVED: [{ target: DONE, files: *reviewed, assign: { overruled: true } }, { target: SEE_IT_PASS }]
          USER_REJECTED: FIX
  DONE:
    description: The test failed, and now passes. Tell the user the cause and the fix. Any further edit is untested.
    context_scope: [cause, review, overruled]
  NOT_REPRODUCED:
    description: No failing test shows the fault. Tell the user what you tried and what you would need, and guess at no fix.
    context_scope: [symptom]
  ABORTED:
    description: The fault is not mended. Tell the user what was ruled out, and which edits are left in the working tree.
    context_scope: [symptom, ruled_out]
