# yaml-language-server: $schema=../../schemas/skill-test.schema.json
- name: A test is seen to fail, and then to pass
  input: &input { goal: Add a total }
  steps:
    - &start { given: { action: success }, expect: RED }
    - &red { emit: TEST_WRITTEN, given: { files: pass, action: { exit_code: 1 } }, expect: GREEN }
    - &green { emit: IMPLEMENTED, given: { files: [pass, pass], action: success }, expect: REFACTOR }
    - { emit: FINISHED, refused: summary }
    - emit: FINISHED
      payload: { summary: It adds up. }
      given: { files: pass }
      expect: DONE
      context: { summary: It adds up., rounds: 2 }

- name: A suite that is broken already ends the run
  input: *input
  steps:
    - { given: { action: { exit_code: 1 } }, expect: BROKEN_BEFORE }

- name: A test that passes at once does not count
  input: *input
  steps:
    - *start
    - { emit: TEST_WRITTEN, given: { files: pass, action: { exit_code: 0 } }, expect: RED }
    - { emit: TEST_WRITTEN, given: { files: [fail, fail] }, refused: files }
    - { emit: ABANDON, expect: ABORTED }

- name: Only the suite says that it passes
  input: *input
  steps:
    - *start
    - *red
    - { emit: PASSED, refused: does not take PASSED }
    - { emit: IMPLEMENTED, given: { files: pass, action: failure }, expect: GREEN }
    - { emit: IMPLEMENTED, given: { files: [pass, fail], action: success }, expect: GREEN }
    - { emit: ABANDON, expect: ABORTED }

- name: A changed test needs a person
  input: *input
  steps:
    - *start
    - *red
    - { emit: TEST_IS_WRONG, expect: RED }
    - &again { emit: TEST_WRITTEN, given: { files: pass }, expect: CHECK_TEST.ASK }
    - { emit: USER_APPROVED, refused: needs a person }
    - { given: { person: reject }, expect: RED }
    - *again
    - { emit: REWORK, expect: RED }
    - *again
    - { given: { person: approve, files: fail }, expect: RED }
    - *again
    - { given: { person: approve, files: pass, action: success }, expect: GREEN }

- name: A refactoring is tested again
  input: *input
  steps:
    - *start
    - *red
    - *green
    - emit: FINISHED
      payload: { summary: Tidied. }
      given: { files: [fail, pass, pass], action: success }
      expect: REFACTOR
    - { emit: ABANDON, expect: ABORTED }
