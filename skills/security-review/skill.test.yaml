# yaml-language-server: $schema=../../schemas/skill-test.schema.json
- name: A clean change is approved
  steps:
    - &scope
      emit: SCOPED
      payload: { intent: Add a login, base: main }
      given: { files: pass, action: [success, success] }
      expect: SECURITY_AUDIT
    - &clean
      emit: SECURITY_CLEAN
      payload: { reviewed_files: [login.js], findings: [] }
      given: { judge: yes, action: success }
      expect: SPEC_ALIGNMENT
    - { emit: SPEC_CHECKED, payload: { gaps: [] }, given: { files: pass }, expect: APPROVED }

- name: A failed scan cannot be called clean
  steps:
    - { <<: *scope, given: { files: pass, action: [success, failure] } }
    - { emit: SECURITY_CLEAN, payload: { reviewed_files: [login.js], findings: [] }, refused: scan }
    - { emit: FAULTS_FOUND, payload: { findings: [] }, given: { files: pass }, expect: SECURITY_BLOCKED }
    - { emit: FIXES_APPLIED, given: { files: fail }, refused: files }
    - { emit: FIXES_APPLIED, given: { files: pass }, expect: SCOPE }
    - { emit: REJECT, expect: CHANGES_REQUESTED }

- name: A judge in doubt blocks the change
  steps:
    - *scope
    - { <<: *clean, given: { judge: { verdict: yes, confidence: 0.8 } }, expect: SECURITY_BLOCKED }
    - { emit: REJECT, expect: CHANGES_REQUESTED }

- name: With the judge away, a high finding blocks the change
  steps:
    - *scope
    - emit: SECURITY_CLEAN
      payload: { reviewed_files: [login.js], findings: [{ severity: high, where: login.js, summary: Injection }] }
      given: { judge: outage }
      expect: SECURITY_BLOCKED

- name: Each changed file must be read, and a gap asks for changes
  steps:
    - { <<: *scope, given: { files: pass, action: failure }, expect: SCOPE }
    - *scope
    - { <<: *clean, given: { judge: yes, action: failure }, expect: SECURITY_AUDIT }
    - *clean
    - { emit: REVIEW_AGAIN, expect: SCOPE }
    - *scope
    - *clean
    - { emit: SPEC_CHECKED, payload: { gaps: [No logout] }, expect: CHANGES_REQUESTED }
