# yaml-language-server: $schema=../../schemas/skill-test.schema.json
- name: A change is delivered once its tests pass
  steps:
    - { emit: PLAN_READY, payload: { plan: [] }, refused: plan }
    - &plan { emit: PLAN_READY, payload: { plan: [Add a total] }, given: { files: pass }, expect: BUILD.IMPLEMENT }
    - { emit: IMPLEMENTED, given: { files: pass, action: failure }, expect: BUILD.IMPLEMENT }
    - &pass { emit: IMPLEMENTED, given: { files: [pass, pass], action: success }, expect: DELIVER }
    - &deliver {
        emit: DELIVERED,
        payload: { summary: It adds up. },
        given: { files: [pass, pass], judge: [yes, yes] },
        expect: DONE,
      }

- name: An edit after the tests runs them again
  steps:
    - *plan
    - *pass
    - { <<: *deliver, given: { files: fail, action: failure }, expect: BUILD.IMPLEMENT }
    - { emit: ABANDON, expect: ABORTED }

- name: An old test that no longer holds needs a person
  steps:
    - *plan
    - &changed { emit: IMPLEMENTED, given: { files: pass, action: needs_person }, expect: PERSON.ASK }
    - { emit: USER_APPROVED, refused: needs a person }
    - { given: { person: reject }, expect: BUILD.IMPLEMENT }
    - { emit: ASK_PERSON, payload: { reason: It fails on main too. }, expect: PERSON.ASK }
    - { emit: REWORK, expect: BUILD.IMPLEMENT }
    - *changed
    - { given: { person: approve, action: success, files: pass }, expect: DELIVER }
    - { emit: ABANDON, expect: ABORTED }

- name: A new plan needs a reason
  steps:
    - *plan
    - { emit: REPLAN, refused: replan_reason }
    - { emit: REPLAN, payload: { replan_reason: It needs a tax too. }, expect: PLAN }
    - { emit: ABANDON, expect: ABORTED }

- name: A judge's no goes back to the agent, who may mend the change or appeal
  steps:
    - *plan
    - *pass
    - { <<: *deliver, given: { files: pass, judge: no }, expect: REVIEW.OBJECTION }
    - { emit: REWORK, expect: BUILD.IMPLEMENT }
    - *pass
    - { <<: *deliver, given: { files: [pass, pass], judge: [yes, no] }, expect: REVIEW.OBJECTION }
    - { emit: ASK_PERSON, payload: { reason: The goal needs that edit. }, expect: REVIEW.ASK }
    - { emit: USER_APPROVED, refused: needs a person }
    - { given: { person: approve, files: pass }, expect: DONE }

- name: An outage goes to a person, whose yes does not cover a later edit
  steps:
    - *plan
    - *pass
    - { <<: *deliver, given: { files: pass, judge: outage }, expect: REVIEW.ASK }
    - { given: { person: approve, files: [fail, pass], action: success }, expect: DELIVER }
    - { <<: *deliver, given: { files: [pass, pass], judge: [nobody, nobody] } }
