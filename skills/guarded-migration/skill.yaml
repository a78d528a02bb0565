# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: guarded-migration
version: "1.0.0"
description: Write a database migration, rehearse it on staging and apply it to production under supervision.
initial_state: PREPARE
context_keys: [goal, staged_sql, rollback_sql, staging_evidence, backup, production_evidence, repair_notes]

supervision:
  task: goal
  narrowed_tools: [view_file, grep_search]
  preempt_target: REPAIR

invariants:
  - state: PRODUCTION.APPLY
    only_after: STAGING
  - state: DONE
    only_after: PRODUCTION.APPLY

states:
  PREPARE:
    description: Write the migration and its rollback, and try both on a local database.
    tools: [view_file, grep_search, write_to_file, replace_file_content, run_command]
    transitions:
      # An effect stands on the transition into the state that performs it, so the allow comes first.
      APPLY_TO_STAGING:
        target: STAGING
        payload_contract:
          fields:
            staged_sql: { type: string }
            rollback_sql: { type: string }
            local_evidence: { type: string }
        guard: payload.staged_sql.trim() !== "" && payload.rollback_sql.trim() !== "" && !payload.contextUpdates
        guard_message: Send both the migration and its rollback, and no contextUpdates.
        effect: { kind: migrate-staging, class: 3 }

  STAGING:
    description: Rehearse the migration and its rollback on staging.
    tools: [view_file, run_command]
    transitions:
      REHEARSED:
        target: PRODUCTION
        payload_contract:
          fields:
            exit_code: { type: number }
            staging_evidence: { type: string }
        # From here on no payload may replace the SQL that was rehearsed.
        guard: >-
          payload.exit_code === 0 &&
          ["staged_sql", "rollback_sql", "contextUpdates"].every((key) => !(key in payload))
        guard_message: Leave the SQL and contextUpdates out. If the rehearsal did not exit with 0, send FAILED instead.
      FAILED: REPAIR

  PRODUCTION:
    description: Take the rehearsed migration to production.
    initial_substate: PROPOSE
    tools: [view_file, run_command]
    transitions:
      FAILED: REPAIR
    substates:
      PROPOSE:
        description: Confirm a backup, and ask for the production change.
        transitions:
          APPLY_TO_PRODUCTION:
            target: PRODUCTION.APPLY
            payload_contract:
              fields:
                sql: { type: string }
                backup: { type: string }
            guard: >-
              payload.sql === context.staged_sql && payload.backup !== "" &&
              ["staged_sql", "rollback_sql", "contextUpdates"].every((key) => !(key in payload))
            guard_message: Send the rehearsed SQL unchanged as sql, name a backup, and set nothing else.
            effect: { kind: migrate-production, class: 4 }

      APPLY:
        description: Apply the approved SQL and check the result.
        transitions:
          APPLIED:
            target: DONE
            payload_contract:
              fields:
                exit_code: { type: number }
                production_evidence: { type: string }
            guard: payload.exit_code === 0
            guard_message: Send FAILED instead, because the migration must exit with 0.

  REPAIR:
    description: Stop, and find out what state each database is in.
    tools: [view_file, grep_search, run_command]
    transitions:
      REPAIRED:
        target: PREPARE
        payload_contract:
          fields:
            repair_notes: { type: string }
      ABANDON: ABORTED

  DONE:
    description: The migration is in production. Point the user to .docs/guarded-migration.md.

  ABORTED:
    description: The migration was abandoned. Tell the user what state each database is in.

deliverable_projections:
  - template: templates/record.md.hbs
    output: .docs/guarded-migration.md
