# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: triage-issue
version: "3.0.0"
description: Sort an incoming issue, check that a bug report can be acted on, and draft the reply.
initial_state: READ
context_updates: false
settings_from: "#base"
context_keys: [title, reply]

# Only a report that has passed its judgment is kept, and no later signal can reword it.
variables:
  steps: { type: array, initial: [] }
  expected: { type: string, initial: "" }
  actual: { type: string, initial: "" }
  version: { type: string, initial: "" }

# No transition leads back, so there is no loop to bound.
invariants:
  - { state: BUG.ACCEPT, only_after: { signal: REPORT_WRITTEN } }
  - { state: DONE, only_after: { signal: REPLY_DRAFTED } }

states:
  READ:
    description: Read the issue and its comments.
    tools: [view_file, run_command, search_web]
    transitions:
      ISSUE_READ:
        payload_contract:
          fields:
            title: { type: string, min: 1 }
            body: { type: string }
            labels: { type: array, items: { type: string } }
        judgment:
          type: categorical
          criterion: >-
            What kind of issue is this? A bug says that existing behaviour is wrong, a feature asks for
            new behaviour, and a question asks how to do something. Anything else is unclear.
          script: |-
            payload.labels.includes("bug") ? "bug"
            : payload.labels.includes("enhancement") ? "feature"
            : payload.labels.includes("question") ? "question"
            : /^(how|what|where)\b/i.test(payload.title) ? "question"
            : /^(add|allow|support|feature)\b/i.test(payload.title) ? "feature"
            : /\b(bug|crash|crashes|fails|broken|throws|regression)\b/i.test(payload.title) ? "bug"
            : "unclear"
          options: [bug, feature, question, unclear]
          # "unclear" has no route, so it goes to the fallback target, as any doubtful verdict does.
          routes:
            bug: BUG
            feature: FEATURE
            question: QUESTION
          min_confidence: 0.7
          fallback_target: ASK_MAINTAINER
          context_paths: [title]
          record_as: kind

  ASK_MAINTAINER:
    description: The kind of issue is unclear. Sum it up for the maintainer in two sentences, and ask.
    human_gate:
      type: choice
      prompt: What kind of issue is "{{title}}"?
      options: [bug, feature, question]
      signals: { bug: IS_BUG, feature: IS_FEATURE, question: IS_QUESTION }
    transitions:
      IS_BUG: BUG
      IS_FEATURE: FEATURE
      IS_QUESTION: QUESTION

  BUG:
    description: Turn the issue into a report that someone can fix.
    initial_substate: REPRODUCE
    tools: [view_file, grep_search, run_command, search_web]
    substates:
      REPRODUCE:
        description: Try to reproduce the fault.
        transitions:
          REPORT_WRITTEN:
            target: BUG.ACCEPT
            payload_contract:
              fields:
                steps: { type: array, items: { type: string, min: 1 } }
                reproduced: { type: boolean }
                expected: { type: string }
                actual: { type: string }
                version: { type: string }
            judgment:
              type: evaluation
              criteria:
                steps:
                  criterion: How well do the steps let a developer see the fault?
                  rubric: [No steps, Steps that did not show the fault, Steps that showed the fault]
                  min_score: 1.5
                symptom:
                  criterion: How clearly does the report say what goes wrong?
                  rubric: [Not at all, Only what happens or only what should, Both what happens and what should]
                  min_score: 1.5
                version:
                  criterion: How exactly does the report name the affected version?
                  rubric: [Not at all, Vaguely, By number or commit]
                  min_score: 1.5
              script: |-
                ({
                  steps: payload.steps.length === 0 ? 0 : payload.reproduced ? 2 : 1,
                  symptom: [payload.expected, payload.actual].filter((text) => text.trim() !== "").length,
                  version: /\d\.\d|\b[0-9a-f]{7,40}\b/.test(payload.version) ? 2 : payload.version.trim() ? 1 : 0
                })
              min_confidence: 0.6
              fallback_target: BUG.ASK_REPORTER
              context_paths: [title]
              record_as: report_scores
            assign:
              { steps: payload.steps, expected: payload.expected, actual: payload.actual, version: payload.version }

      ACCEPT:
        description: Confirm the bug and point to its likely cause.
        transitions:
          REPLY_DRAFTED: &reply
            target: DONE
            payload_contract:
              fields:
                reply: { type: string, min: 1 }
            files: { unchanged: { use: work }, since: "#start" }
            guard_message: Triage only reads. Take those edits back, and put any script that you wrote in the reply.

      ASK_REPORTER:
        description: Ask for what the report lacks.
        transitions:
          REPLY_DRAFTED: *reply

  FEATURE:
    description: Weigh the request against what exists.
    tools: [view_file, grep_search, search_web]
    transitions:
      REPLY_DRAFTED: *reply

  QUESTION:
    description: Answer from the documentation and the code.
    tools: [view_file, grep_search, run_command, search_web]
    transitions:
      REPLY_DRAFTED: *reply

  DONE:
    description: The reply is in .docs/triage-issue.md. Show it to the user, and post it only if they ask.

deliverable_projections:
  - template: templates/triage.md.hbs
    output: .docs/triage-issue.md
    trigger_on: [REPLY_DRAFTED]
