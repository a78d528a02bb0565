# yaml-language-server: $schema=../../schemas/skill-test.schema.json
- name: A fault is reproduced, and mended
  input: &input { symptom: The total is wrong }
  steps:
    - { emit: TEST_WRITTEN, given: { action: failure }, expect: REPRODUCE }
    - &reproduce { emit: TEST_WRITTEN, given: { action: success }, expect: DIAGNOSE }
    - &cause { emit: CAUSE_FOUND, payload: { cause: Rounding }, given: { files: pass }, expect: FIX }
    - { emit: FIXED, given: { action: failure }, expect: FIX }
    - { emit: FIXED, given: { action: success, judge: [yes, yes], files: pass }, expect: DONE }

- name: A third failed fix goes to a person
  input: *input
  steps:
    - *reproduce
    - *cause
    - &miss { emit: FIXED, given: { action: still_failing }, expect: DIAGNOSE }
    - { emit: CAUSE_FOUND, payload: { cause: Rounding }, refused: has failed already }
    - { <<: *cause, payload: { cause: The tax } }
    - *miss
    - { <<: *cause, payload: { cause: The currency } }
    - { <<: *miss, expect: THIRD_FAILURE }
    - { emit: USER_APPROVED, refused: needs a person }
    - { given: { person: go on }, expect: DIAGNOSE, context: { failed_fixes: 0 } }
    - { emit: TEST_IS_WRONG, expect: REPRODUCE }
    - { emit: CANNOT_REPRODUCE, expect: NOT_REPRODUCED }

- name: An old test that no longer holds needs a person
  input: *input
  steps:
    - *reproduce
    - *cause
    - &ask { emit: FIXED, given: { action: needs_person }, expect: PERSON.ASK }
    - { given: { person: reject }, expect: FIX }
    - *ask
    - { given: { person: approve, action: success, judge: [yes, yes], files: pass }, expect: DONE }

- name: A judge's no goes back to the agent, who may mend the change or appeal
  input: *input
  steps:
    - *reproduce
    - *cause
    - &no { emit: FIXED, given: { action: success, judge: no }, expect: REVIEW.OBJECTION }
    - { emit: REWORK, expect: FIX }
    - { <<: *no, given: { action: success, judge: [yes, no], files: pass } }
    - { emit: ASK_PERSON, payload: { reason: The goal needs that edit. }, expect: REVIEW.ASK }
    - { given: { person: approve, files: pass }, expect: DONE }

- name: An outage goes to a person, and an edit during the review is tested
  input: *input
  steps:
    - *reproduce
    - *cause
    - &outage { <<: *no, given: { action: success, judge: outage }, expect: REVIEW.ASK }
    - { given: { person: reject }, expect: FIX }
    - *outage
    - { given: { person: approve, files: fail, action: failure }, expect: FIX }
    - { <<: *no, given: { action: [success, failure], judge: yes, files: fail }, expect: FIX }
    - *no
    - { emit: ABANDON, expect: ABORTED }

- name: The agent may ask a person, take that back, and give up
  input: *input
  steps:
    - *reproduce
    - *cause
    - { emit: ASK_PERSON, payload: { reason: The old test is wrong. }, expect: PERSON.ASK }
    - { emit: REWORK, expect: FIX }
    - { emit: ABANDON, expect: ABORTED }
