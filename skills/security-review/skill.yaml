# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: security-review
version: "1.0.0"
description: Review a code change for security faults, then against its specification.
initial_state: SCOPE
context_keys: [intent, changed_files, scans, findings, gaps]

invariants:
  - state: SPEC_ALIGNMENT
    only_after: SECURITY_AUDIT
  - state: APPROVED
    only_after: SPEC_ALIGNMENT

states:
  SCOPE:
    description: Find out what the change touches and what it is meant to do.
    tools: [view_file, run_command]
    transitions:
      SCOPED:
        target: SECURITY_AUDIT
        payload_contract:
          fields:
            intent: { type: string }
            changed_files: { type: array }
        guard: payload.changed_files.length > 0
        guard_message: There is nothing to review without changed_files.

  SECURITY_AUDIT:
    description: Run the scanners and read every changed file.
    tools: [view_file, grep_search, run_command]
    transitions:
      SECURITY_CLEAN:
        target: SPEC_ALIGNMENT
        payload_contract:
          fields:
            reviewed_files: { type: array }
            scans: { type: array }
            findings: { type: array }
        guard: context.changed_files.every((file) => payload.reviewed_files.includes(file))
        guard_message: Read every file of changed_files, and list each in reviewed_files.
        judgment:
          type: predicate
          criterion: >-
            The scanner results and findings show that the change is free of exploitable faults,
            such as injection, missing authorization, an exposed secret or a vulnerable dependency.
          min_confidence: 0.85
          adapter_hint: jev
          fallback_adapter: script
          script: |-
            payload.scans.length > 0 &&
            payload.scans.every((scan) => scan.exit_code === 0) &&
            payload.findings.every((finding) => ["info", "low"].includes(finding.severity))
          fallback_target: SECURITY_BLOCKED
          timeout_ms: 2500
          context_paths: [intent, changed_files]
          record_as: security_verdict
      FAULTS_FOUND:
        target: SECURITY_BLOCKED
        payload_contract:
          fields:
            scans: { type: array }
            findings: { type: array }

  SECURITY_BLOCKED:
    description: The change did not pass the security gate.
    tools: [view_file, grep_search, run_command, write_to_file, replace_file_content]
    transitions:
      FIXES_APPLIED: SCOPE
      REJECT: CHANGES_REQUESTED

  SPEC_ALIGNMENT:
    description: Check that the change does what was asked, and nothing else.
    tools: [view_file, grep_search]
    transitions:
      SPEC_CHECKED:
        - target: APPROVED
          payload_contract:
            fields:
              gaps: { type: array }
          guard: payload.gaps.length === 0
        - target: CHANGES_REQUESTED
          payload_contract:
            fields:
              gaps: { type: array }

  APPROVED:
    description: The change passed both reviews. Point the user to .docs/security-review.md.

  CHANGES_REQUESTED:
    description: The change must not be merged as it is. Point the user to .docs/security-review.md.

deliverable_projections:
  - template: templates/report.md.hbs
    output: .docs/security-review.md
