# yaml-language-server: $schema=../../schemas/skill-test.schema.json
- name: A change is delivered once its tests pass
  steps:
    - { emit: PLAN_READY, payload: { plan: [] }, refused: plan }
    - &plan { emit: PLAN_READY, payload: { plan: [Add a total] }, expect: BUILD.IMPLEMENT }
    - { emit: IMPLEMENTED, given: { files: pass, action: failure }, expect: BUILD.IMPLEMENT }
    - &pass { emit: IMPLEMENTED, given: { files: [pass, pass], action: success }, expect: DELIVER }
    - &deliver { emit: DELIVERED, payload: { summary: It adds up. }, given: { files: pass }, expect: DONE }

- name: An edit after the tests runs them again
  steps:
    - *plan
    - *pass
    - { <<: *deliver, given: { files: [fail, pass], action: failure }, expect: BUILD.IMPLEMENT }
    - { emit: ABANDON, expect: ABORTED }

- name: Changed tests need a person
  steps:
    - *plan
    - &changed { emit: IMPLEMENTED, given: { files: [pass, fail], action: success }, expect: TESTS_CHANGED.ASK }
    - { emit: USER_APPROVED, refused: needs a person }
    - { given: { person: reject }, expect: BUILD.IMPLEMENT }
    - *changed
    - { emit: REWORK, expect: BUILD.IMPLEMENT }
    - *changed
    - { given: { person: approve, files: fail }, expect: BUILD.IMPLEMENT }
    - *changed
    - { given: { person: approve, files: pass }, expect: DELIVER, context: { approved: true } }
    - { <<: *deliver, given: { files: [fail, pass, pass], action: success }, expect: DELIVER }
    - { emit: ABANDON, expect: ABORTED }

- name: A new plan needs a reason
  steps:
    - *plan
    - { emit: REPLAN, refused: replan_reason }
    - { emit: REPLAN, payload: { replan_reason: It needs a tax too. }, expect: PLAN }
    - { emit: ABANDON, expect: ABORTED }
