# yaml-language-server: $schema=../../schemas/skill-test.schema.json
- name: A fault is reproduced, and then fixed
  input: &input { symptom: The total is wrong }
  steps:
    - &reproduce { emit: TEST_WRITTEN, given: { files: pass, action: { exit_code: 1 } }, expect: DIAGNOSE }
    - &cause { emit: CAUSE_FOUND, payload: { cause: Rounding }, expect: FIX }
    - { emit: FIXED, given: { files: fail }, refused: files }
    - { emit: FIXED, given: { files: [pass, pass], action: success }, expect: DONE, context: { cause: Rounding } }

- name: A test that passes reproduces nothing
  input: *input
  steps:
    - { emit: TEST_WRITTEN, given: { files: pass, action: { exit_code: 0 } }, expect: REPRODUCE }
    - { emit: CANNOT_REPRODUCE, expect: NOT_REPRODUCED }

- name: A cause is tried once, and a third failure needs a person
  input: *input
  steps:
    - *reproduce
    - *cause
    - &fails { emit: FIXED, given: { files: pass, action: failure }, expect: DIAGNOSE }
    - { emit: CAUSE_FOUND, payload: { cause: Rounding }, refused: ruled_out }
    - { emit: CAUSE_FOUND, payload: { cause: A cache }, expect: FIX }
    - *fails
    - { emit: CAUSE_FOUND, payload: { cause: A race }, expect: FIX }
    - { <<: *fails, expect: THIRD_FAILURE, context: { ruled_out: [Rounding, A cache, A race] } }
    - { emit: USER_APPROVED, refused: needs a person }
    - { given: { person: go on }, expect: DIAGNOSE, context: { failed_fixes: 0 } }
    - { emit: ABANDON, expect: ABORTED }

- name: A pass on edited tests is a failed fix
  input: *input
  steps:
    - *reproduce
    - *cause
    - { emit: FIXED, given: { files: [pass, fail], action: success }, expect: DIAGNOSE, context: { failed_fixes: 1 } }

- name: A changed test needs a person
  input: *input
  steps:
    - *reproduce
    - { emit: TEST_IS_WRONG, expect: REPRODUCE }
    - &again { emit: TEST_WRITTEN, expect: CHECK_TEST.ASK }
    - { given: { person: reject }, expect: REPRODUCE }
    - *again
    - { given: { person: approve, files: fail }, expect: REPRODUCE }
    - *again
    - { emit: REWORK, expect: REPRODUCE }
    - *again
    - { given: { person: approve, files: pass, action: success }, expect: DIAGNOSE }
    - *cause
    - { emit: TEST_IS_WRONG, expect: REPRODUCE }
    - { emit: TEST_WRITTEN, expect: NOT_REPRODUCED }
