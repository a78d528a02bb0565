name: release-note
description: Write a release note, have it judged, and publish it once it is reviewed.
initial_state: DRAFT
context_keys: [text, reviewer]
context_schema:
  text: { type: string }
  reviewer: { type: string }

states:
  DRAFT:
    description: Write the note.
    transitions:
      SUBMITTED:
        target: REVIEW
        payload_contract:
          fields:
            text: { type: string }
        judgment:
          type: predicate
          criterion: Does the note tell a user what has changed for them?
          script: payload.text.trim().split(" ").length >= 5

  REVIEW:
    description: Ask a colleague to read the note.
    transitions:
      APPROVED:
        target: PUBLISHED
        payload_contract:
          fields:
            reviewer: { type: string }
        guard: payload.reviewer.trim() !== ""
        guard_message: Name the reviewer.
      SENT_BACK: DRAFT

  PUBLISHED:
    description: The note is out.
