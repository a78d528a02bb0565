# yaml-language-server: $schema=../../schemas/skill-test.schema.json
- name: Each task is built by a child, and then reviewed
  input: &input { goal: Add invoices }
  steps:
    - { emit: PLANNED, payload: { tasks: [] }, refused: tasks }
    - &plan { emit: PLANNED, payload: { tasks: [Add a total, Add a tax] }, given: { files: pass }, expect: BUILD }
    - { emit: ALL_BUILT, refused: by no caller }
    - given:
        children:
          ends:
            - { state: DONE, output: { summary: It adds up. } }
            - { state: DONE, output: { summary: It is taxed. } }
      expect: REVIEW
      context: { built.1.output.summary: It is taxed. }
    - { emit: APPROVED, given: { files: fail }, refused: files }
    - { emit: APPROVED, given: { files: pass }, expect: DONE }

- name: A task that fails needs a person
  input: *input
  steps:
    - *plan
    - { given: { children: { ends: [{ state: DONE }, { state: STUCK }] } }, expect: BLOCKED }
    - { emit: USER_APPROVED, refused: needs a person }
    - { given: { person: plan again, files: pass }, expect: PLAN }
    - *plan
    - { given: { children: failure }, expect: BLOCKED }
    - { given: { person: stop }, expect: ABORTED }

- name: Five rounds are the most
  input: *input
  steps:
    - *plan
    - { given: { children: success }, expect: REVIEW }
    - &rework {
        emit: REWORK,
        payload: { tasks: [Round it] },
        given: { files: pass, children: success },
        expect: REVIEW,
      }
    - *rework
    - *rework
    - *rework
    - { emit: REWORK, payload: { tasks: [Round it] }, expect: STUCK }

- name: A build can be abandoned
  input: *input
  steps:
    - *plan
    - { emit: ABANDON, expect: ABORTED }
