# yaml-language-server: $schema=../../schemas/skill-test.schema.json
- name: a change is done once the tests and the judge have passed it
  steps:
    - { emit: FIXED, given: { action: failure }, expect: FIX }
    - { emit: FIXED, given: { action: needs_person }, expect: PERSON.ASK }
    - { given: { person: approve, action: success, judge: [yes, yes], files: pass }, expect: DONE }
