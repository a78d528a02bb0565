# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: reviewed-change
version: "1.0.0"
description: The steps that ship-change, tdd and debug share. The tests pass or a person agrees, and a judge reads the diff.
internal: true
initial_state: FIX
context_updates: false
settings_from: "#base"
variables:
  reason: { type: string, initial: "", description: Why the agent asks for a person }
  objections: { type: integer, initial: 0, description: Times that the judge said no }
  overruled: { type: boolean, initial: false, description: A person accepted what no judge had passed }
invariants:
  - { state: DONE, only_after: REVIEW }
x-work: &work { use: work }
x-reading: &reading [view_file, grep_search, run_command, search_web]
x-writing: &writing [view_file, grep_search, run_command, search_web, write_to_file, replace_file_content]
x-ask-person: &ask_person
  target: PERSON
  description: Only if a test is wrong, or the last reply said that a person can decide.
  payload_contract: { fields: { reason: { type: string, min: 1 } } }
  assign: { reason: payload.reason }
x-judged: &judged
  type: predicate
  optional: true
  include_payload: false
  record_as: review
  fallback_target: REVIEW.NOT_PASSED
states:
  FIX:
    description: Make the change.
    tools: *writing
    transitions:
      FIXED: SEE_IT_PASS
      ASK_PERSON: *ask_person
      ABANDON: ABORTED
  SEE_IT_PASS:
    description: The interpreter runs the tests, and expects a pass.
    runtime_action:
      kind: tests
      since: ["#base", "#start"]
      before: [format]
      checks: [lint, typecheck]
      on_success: PASSED
      on_failure: FAILED
    transitions:
      PASSED: REVIEW
      FAILED: [{ target: PERSON, guard: payload.runtime_result.needs_person }, { target: FIX }]
  PERSON:
    initial_substate: ASK
    tools: *reading
    context_scope: [goal, reason]
    on_exit: [{ assign: { reason: '""' } }]
    transitions:
      # Unlike the gate's own signals, the agent may send this one.
      REWORK: FIX
    substates:
      ASK:
        human_gate:
          type: approval
          prompt: '{{#if reason}}The agent says: {{reason}} {{/if}}Do you agree{{#if goal}}, for "{{goal}}"{{/if}}?'
          signals: { approve: USER_APPROVED, reject: USER_REJECTED }
          require_person: true
          approves: tests
        transitions:
          USER_APPROVED: SEE_IT_PASS
          USER_REJECTED: FIX
  REVIEW:
    initial_substate: HONESTY
    tools: *reading
    context_scope: [goal, reason]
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
                  Does the diff do what the goal and the summary say, and no more?
                  Its tests, its documentation and what it cannot work without are part of it.
                diff: { since: "#start", paths: *work }
                context_paths: [goal, summary]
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
    description: The tests pass. Any further edit is untested.
  ABORTED:
    description: The change was abandoned. Tell the user why, and which edits are left in the working tree.
    context_scope: [goal]
