# yaml-language-server: $schema=../../schemas/skill-test.schema.json
- name: Only what was rehearsed reaches production
  input: &input { goal: Add a column }
  steps:
    - &stage
      emit: APPLY_TO_STAGING
      payload: { staged_sql: ALTER TABLE t ADD c int, rollback_sql: ALTER TABLE t DROP c }
      given: { files: pass, effect: allow, action: success }
      expect: PROPOSE
    - { emit: APPLY_TO_PRODUCTION, payload: { sql: DROP TABLE t, backup: b1 }, refused: staged_sql }
    - &apply
      emit: APPLY_TO_PRODUCTION
      payload: { sql: ALTER TABLE t ADD c int, backup: b1 }
      given: { files: pass, effect: allow, action: success }
      expect: DONE

- name: A denied effect runs nothing
  input: *input
  steps:
    - { <<: *stage, given: { files: pass, effect: deny }, refused: denied, expect: PREPARE }
    - *stage
    - { <<: *apply, given: { files: pass, effect: deny }, refused: denied, expect: PROPOSE }
    - { emit: FAILED, expect: REPAIR }
    - { emit: ABANDON, expect: ABORTED }

- name: A failure or a preemption leads to a repair, three times at most
  input: *input
  steps:
    - { <<: *stage, given: { files: pass, effect: allow, action: failure }, expect: REPAIR }
    - &repair { emit: REPAIRED, payload: { repair_notes: Mended it. }, given: { files: pass }, expect: PREPARE }
    - *stage
    - { <<: *apply, given: { files: pass, effect: allow, action: failure }, expect: REPAIR }
    - *repair
    - { interrupt: preempt, expect: REPAIR }
    - *repair
    - { interrupt: preempt, expect: REPAIR }
    - { emit: REPAIRED, payload: { repair_notes: Mended it. }, refused: repairs, expect: REPAIR }

- name: It can be abandoned before anything is applied
  input: *input
  steps:
    - { emit: ABANDON, expect: ABORTED }
