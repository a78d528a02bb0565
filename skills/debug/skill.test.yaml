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
