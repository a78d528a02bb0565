# yaml-language-server: $schema=../../schemas/skill-test.schema.json
- name: A bug with a good report is accepted
  steps:
    - &read
      emit: ISSUE_READ
      payload: { title: It crashes, body: On start., labels: [] }
      given: { judge: bug }
      expect: BUG.REPRODUCE
    - &report
      emit: REPORT_WRITTEN
      payload: { steps: [Start it], reproduced: true, expected: A window, actual: A crash, version: "1.2" }
      given: { judge: { verdict: { steps: 2, symptom: 2, version: 2 } } }
      expect: BUG.ACCEPT
    - &reply { emit: REPLY_DRAFTED, payload: { reply: Thank you. }, given: { files: pass }, expect: DONE }

- name: With the judge away, the script routes the issue
  steps:
    - { <<: *read, given: { judge: outage } }
    - { <<: *report, given: { judge: { verdict: { steps: 1, symptom: 2, version: 2 } } }, expect: BUG.ASK_REPORTER }
    - *reply

- name: A feature gets a reply
  steps:
    - { <<: *read, given: { judge: feature }, expect: FEATURE }
    - *reply

- name: A question gets a reply
  steps:
    - { <<: *read, given: { judge: question }, expect: QUESTION }
    - *reply

- name: An unclear issue goes to a maintainer
  steps:
    - &unclear { <<: *read, given: { judge: unclear }, expect: ASK_MAINTAINER }
    - { given: { person: bug }, expect: BUG.REPRODUCE }

- name: So does one that the judge is unsure of
  steps:
    - { <<: *unclear, given: { judge: { verdict: bug, confidence: 0.6 } } }
    - { given: { person: feature }, expect: FEATURE }

- name: An agent may relay the maintainer's answer
  steps:
    - *unclear
    - { given: { person: { choice: question, relayed: true } }, expect: QUESTION }
