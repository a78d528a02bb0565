# yaml-language-server: $schema=../../schemas/skill-test.schema.json
- name: A test fails, and then passes
  input: &input { goal: Add a total }
  steps:
    - { emit: TEST_WRITTEN, given: { action: failure }, expect: RED }
    - &red { emit: TEST_WRITTEN, given: { action: success }, expect: GREEN }
    - { emit: IMPLEMENTED, given: { action: failure }, expect: GREEN }
    - &green { emit: IMPLEMENTED, given: { action: success }, expect: REFACTOR }
    - &finish {
        emit: FINISHED,
        payload: { summary: It adds up. },
        given: { action: success, judge: [yes, yes], files: pass },
        expect: DONE,
      }

- name: Tidying that breaks a test is not finished
  input: *input
  steps:
    - *red
    - *green
    - { <<: *finish, given: { action: failure }, expect: GREEN }
    - { emit: TEST_IS_WRONG, expect: RED }
    - { emit: ABANDON, expect: ABORTED }

- name: A person is asked once, at the end
  input: *input
  steps:
    - *red
    - { <<: *green, given: { action: needs_person } }
    - &ask { <<: *finish, given: { action: needs_person }, expect: PERSON.ASK }
    - { emit: USER_APPROVED, refused: needs a person }
    - { given: { person: reject }, expect: GREEN }
    - { emit: ASK_PERSON, payload: { reason: The old test is wrong. }, expect: PERSON.ASK }
    - { emit: REWORK, expect: GREEN }
    - *green
    - *ask
    - { given: { person: approve, action: success, judge: [yes, yes], files: pass }, expect: DONE }

- name: A judge's no goes back to the agent, who may mend the change or appeal
  input: *input
  steps:
    - *red
    - *green
    - &no {
        emit: FINISHED,
        payload: { summary: It adds up. },
        given: { action: success, judge: no },
        expect: REVIEW.OBJECTION,
      }
    - { emit: REWORK, expect: GREEN }
    - *green
    - { <<: *no, given: { action: success, judge: [yes, no], files: pass } }
    - { emit: ASK_PERSON, payload: { reason: The goal needs that edit. }, expect: REVIEW.ASK }
    - { given: { person: approve, files: pass }, expect: DONE }

- name: An outage goes to a person, and an edit during the review is tested
  input: *input
  steps:
    - *red
    - *green
    - &outage { <<: *no, given: { action: success, judge: outage }, expect: REVIEW.ASK }
    - { given: { person: reject }, expect: GREEN }
    - *green
    - *outage
    - { given: { person: approve, files: fail, action: failure }, expect: GREEN }
    - *green
    - { <<: *no, given: { action: [success, failure], judge: yes, files: fail }, expect: GREEN }
    - *green
    - *no
    - { emit: ABANDON, expect: ABORTED }
