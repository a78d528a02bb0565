# yaml-language-server: $schema=../../schemas/skill-test.schema.json
- name: a change is done once the tests and the judge have passed it
  steps:
    - { emit: FIXED, given: { action: failure }, expect: FIX }
    - { emit: FIXED, given: { action: needs_person }, expect: PERSON.ASK }
    - { given: { person: approve, action: success, judge: [yes, yes], files: pass }, expect: DONE }

- name: A judge's no goes back to the agent, who may mend the change or appeal
  steps:
    - &no { emit: FIXED, given: { action: success, judge: no }, expect: REVIEW.OBJECTION }
    - { emit: REWORK, expect: FIX }
    - { <<: *no, given: { action: success, judge: [yes, no], files: pass } }
    - { emit: ASK_PERSON, payload: { reason: The goal needs that edit. }, expect: REVIEW.ASK }
    - { given: { person: approve, files: pass }, expect: DONE }

- name: An outage goes to a person, and an edit during the review is tested
  steps:
    - &outage { <<: *no, given: { action: success, judge: outage }, expect: REVIEW.ASK }
    - { given: { person: reject }, expect: FIX }
    - *outage
    - { given: { person: approve, files: fail, action: failure }, expect: FIX }
    - { <<: *no, given: { action: [success, failure], judge: yes, files: fail }, expect: FIX }
    - *no
    - { emit: ABANDON, expect: ABORTED }

- name: The agent may ask a person, take that back, and give up
  steps:
    - { emit: ASK_PERSON, payload: { reason: The old test is wrong. }, expect: PERSON.ASK }
    - { emit: REWORK, expect: FIX }
    - { emit: ABANDON, expect: ABORTED }
