# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: security-review
version: "3.0.0"
description: Review a code change for security faults, then against its specification.
initial_state: SCOPE
succeeds_in: [APPROVED]
context_updates: false
settings_from: "#base"
context_keys: [findings, gaps]

variables:
  intent: { type: string, initial: "" }
  base: { type: string, initial: "", description: The branch that the change will merge into }
  reviewed_files: { type: array, items: { type: string }, initial: [] }
  scan_clean: { type: boolean, initial: false }
  retries: { type: integer, initial: 0 }

invariants:
  - { state: APPROVED, only_after: { signal: CHANGES_FOUND }, since: SCOPE }
  - { state: APPROVED, only_after: { signal: SCAN_CLEAN }, since: LIST_CHANGES }
  - { state: APPROVED, only_after: { signal: SECURITY_CLEAN }, since: SECURITY_AUDIT }
  - { state: APPROVED, only_after: { signal: ALL_READ }, since: SECURITY_AUDIT }
  - { always: context.retries <= 5 }

x-work: &work { use: work }
x-retry: &retry { guard: context.retries < 5, assign: { retries: context.retries + 1 } }
x-give-up: &give_up { target: CHANGES_REQUESTED, guard: context.retries >= 5 }
x-findings: &findings
  type: array
  items:
    type: object
    fields:
      severity: { type: string, enum: [info, low, medium, high, critical] }
      where: { type: string, min: 1 }
      summary: { type: string, min: 1 }

states:
  SCOPE:
    description: Find out what the change is meant to do, and where it will go.
    tools: [view_file, run_command, search_web]
    context_scope: [intent, base]
    transitions:
      SCOPED:
        target: LIST_CHANGES
        payload_contract:
          fields:
            intent: { type: string, min: 1 }
            base: { type: string, min: 1 }
        files:
          since: "#start"
          unchanged:
            use: scan_settings
            default:
              - .npmrc
              - rsa.config.json
              - "**/.{git,semgrep,gitleaks,trivy}ignore"
              - "**/{.bandit,.gitleaks.toml,.semgrep*,.snyk,osv-scanner.toml}"
              - "!**/{.*_cache,.hypothesis,.tox,.venv,venv}/**"
        guard_message: A review must not change what the scanner looks at. Undo that, or send REJECT.
        assign: { intent: payload.intent, base: payload.base }
      REJECT: CHANGES_REQUESTED

  LIST_CHANGES:
    description: The interpreter asks git what differs from the base. Exit code 1 means that something does.
    runtime_action:
      kind: command
      command: git
      args: [diff, --name-only, --relative, --exit-code, --merge-base, { from: context.base }, --]
      expect_exit: [1]
      timeout_ms: 60000
      record_as: changes
      on_success: CHANGES_FOUND
      on_failure: NOTHING_TO_REVIEW
    transitions:
      CHANGES_FOUND: SCAN
      NOTHING_TO_REVIEW: [{ <<: *retry, target: SCOPE }, *give_up]

  SCAN:
    description: The interpreter runs the project's scanner. The files are read whatever it says.
    runtime_action:
      kind: command
      use: scan
      default: [npm, audit, --audit-level=moderate]
      timeout_ms: 600000
      record_as: scan
      on_success: SCAN_CLEAN
      on_failure: SCAN_FAILED
    transitions:
      SCAN_CLEAN: { target: SECURITY_AUDIT, assign: { scan_clean: true } }
      SCAN_FAILED: { target: SECURITY_AUDIT, assign: { scan_clean: false } }

  SECURITY_AUDIT:
    description: Read every changed file.
    tools: [view_file, grep_search, run_command, search_web]
    context_scope: [base, scan_clean]
    transitions:
      SECURITY_CLEAN:
        target: CHECK_COVERAGE
        payload_contract:
          fields:
            reviewed_files: { type: array, min: 1, items: { type: string, min: 2 } }
            findings: *findings
        guard: context.scan_clean
        guard_message: The scanner did not pass, so send FAULTS_FOUND.
        judgment:
          type: predicate
          criterion: >-
            The scanner's output and the findings show that the change is free of exploitable faults,
            such as injection, missing authorization, an exposed secret or a vulnerable dependency.
          min_confidence: 0.85
          adapter_hint: jev
          fallback_adapter: script
          script: payload.findings.every((finding) => ["info", "low"].includes(finding.severity))
          fallback_target: SECURITY_BLOCKED
          timeout_ms: 2500
          context_paths: [intent, changes.output, scan.command, scan.output]
          record_as: security_verdict
        assign: { reviewed_files: payload.reviewed_files }
      FAULTS_FOUND:
        target: SECURITY_BLOCKED
        files: { unchanged: *work }
        guard_message: An audit only reads. Take those edits back, and make them once the faults are listed.
        payload_contract:
          fields:
            findings: *findings

  CHECK_COVERAGE:
    description: The interpreter asks git for the changed files that the agent has not listed as read.
    runtime_action:
      kind: command
      command: git
      args:
        - diff
        - --name-only
        - --relative
        - --exit-code
        - --merge-base
        - from: context.base
        - --
        - from: context.reviewed_files.map((file) => ":(exclude,literal)" + file)
      timeout_ms: 60000
      on_success: ALL_READ
      on_failure: FILES_UNREAD
    transitions:
      ALL_READ: SPEC_ALIGNMENT
      FILES_UNREAD: [{ <<: *retry, target: SECURITY_AUDIT }, *give_up]

  SECURITY_BLOCKED:
    description: The change did not pass the security gate.
    tools: [view_file, grep_search, run_command, write_to_file, replace_file_content, search_web]
    context_scope: [findings, scan_clean]
    transitions:
      # Without a change, a second review would only be a second throw of the dice.
      FIXES_APPLIED: [{ <<: *retry, target: SCOPE, files: { changed: *work, since: LIST_CHANGES } }, *give_up]
      REJECT: CHANGES_REQUESTED

  SPEC_ALIGNMENT:
    description: Check that the change does what was asked, and nothing else.
    tools: [view_file, grep_search, search_web]
    context_scope: [intent]
    transitions:
      SPEC_CHECKED:
        - target: APPROVED
          payload_contract:
            fields:
              gaps: { type: array, max: 0 }
          guard: '!("findings" in payload)'
          guard_message: The findings have been judged, and cannot be replaced.
          files: { unchanged: *work, since: LIST_CHANGES }
        - target: CHANGES_REQUESTED
          payload_contract:
            fields:
              gaps: { type: array, min: 1, items: { type: string } }
      REVIEW_AGAIN: [{ <<: *retry, target: SCOPE }, *give_up]

  APPROVED:
    description: The change passed both reviews. Point the user to .docs/security-review.md.
    context_scope: [intent]

  CHANGES_REQUESTED:
    description: The change must not be merged as it is. Point the user to .docs/security-review.md.
    context_scope: [intent]

deliverable_projections:
  - template: templates/report.md.hbs
    output: .docs/security-review.md
