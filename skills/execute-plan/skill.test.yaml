# yaml-language-server: $schema=../../schemas/skill-test.schema.json
- name: Each task is built by a child, and then reviewed
  input: &input { goal: Add invoices }
  steps:
    - &plan { emit: PLANNED, payload: { tasks: [Add a total, Add a tax] }, given: { files: pass }, expect: BUILD }
    - { emit: TASK_BUILT, refused: by no caller }
    - &built { given: { children: { ends: [{ state: DONE, output: { summary: It adds up. } }] } }, expect: BUILD }
    - { <<: *built, expect: REVIEW, context: { built: [It adds up., It adds up.] } }
    - { emit: APPROVED, given: { sender: pass, files: fail }, refused: files }
    - { emit: APPROVED, given: { sender: fail }, refused: did no work in BUILD }
    - { emit: APPROVED, given: { sender: pass, files: pass, action: success }, expect: DONE }

- name: Tasks can be dropped in mid-run, until none is left
  input: *input
  steps:
    - *plan
    - {
        emit: REPLAN,
        payload: { tasks: [Round it] },
        given: { files: pass },
        expect: BUILD,
        context: { tasks: [Round it] },
      }
    - &none { emit: REPLAN, payload: { tasks: [] }, given: { files: pass }, expect: REVIEW }
    - { emit: APPROVED, given: { sender: pass, files: pass, action: failure }, expect: PLAN }
    - { emit: ABANDON, expect: ABORTED }

- name: A failed task needs a person only if it left edits
  input: *input
  steps:
    - *plan
    - { given: { children: failure, files: pass }, expect: PLAN }
    - *plan
    - &blocked { given: { children: failure, files: fail }, expect: BLOCKED }
    - { emit: USER_APPROVED, refused: needs a person }
    - { emit: UNDONE, given: { files: pass }, expect: PLAN }
    - *plan
    - *blocked
    - { given: { person: plan again, files: pass }, expect: PLAN }
    - *plan
    - *none
    - { emit: APPROVED, given: { sender: pass, files: pass, action: needs_person }, expect: BLOCKED }
    - { given: { person: stop }, expect: ABORTED }

- name: Five reworks are the most
  input: *input
  steps:
    - *plan
    - *none
    - &rework {
        emit: REWORK,
        payload: { tasks: [Round it] },
        given: { files: pass, children: success },
        expect: REVIEW,
      }
    - *rework
    - *rework
    - *rework
    - *rework
    - { emit: REWORK, payload: { tasks: [Round it] }, expect: STUCK }

- name: A build can be abandoned
  input: *input
  steps:
    - *plan
    - { emit: ABANDON, expect: ABORTED }
