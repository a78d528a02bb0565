# yaml-language-server: $schema=../../schemas/skill-test.schema.json
- name: each check sends a faulty draft back, and a person has the last word
  input: { skill: skills/notes }
  steps:
    - { given: { action: [failure, success] }, expect: WORK.DRAFT, context: { folder: ./skills/notes } }
    - { emit: DRAFTED, given: { files: fail }, refused: keeps its words }
    - { emit: DRAFTED, given: { files: pass, action: failure }, expect: WORK.DRAFT }
    - { emit: DRAFTED, given: { files: pass, action: [success, failure] }, expect: WORK.DRAFT }
    - { emit: DRAFTED, given: { files: pass, action: [success, success, failure] }, expect: WORK.DRAFT }
    - { emit: DRAFTED, given: { files: pass, action: [success, success, success, failure] }, expect: WORK.DRAFT }
    - &sound {
        emit: DRAFTED,
        given: { files: pass, action: [success, success, success, { value: Two rules }] },
        expect: WORK.APPROVE,
      }
    - { emit: USER_APPROVED, refused: person }
    - { given: { person: reject }, expect: WORK.DRAFT }
    - *sound
    - { given: { person: approve, files: fail }, expect: WORK.DRAFT }
    - *sound
    - { given: { person: approve, files: pass }, expect: DONE, context: { report: Two rules } }

- name: a manifest beside someone else's skill is taken up again
  input: { skill: vendor/notes, into: skills/our-notes }
  steps:
    - { given: { action: success }, expect: WORK.DRAFT, context: { folder: ./skills/our-notes } }
    - { emit: ABANDON, expect: ABORTED }

- name: a folder without a skill ends the run
  input: { skill: src }
  steps:
    - { given: { action: [failure, failure] }, expect: ABORTED }
