# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: guarded-migration
version: "3.0.0"
description: Write a database migration, rehearse it on staging and apply it to production under supervision.
initial_state: PREPARE
context_updates: false
settings_from: "#base"

variables:
  goal: { type: string, min: 1, input: true }
  staged_sql: { type: string, initial: "" }
  rollback_sql: { type: string, initial: "" }
  backup: { type: string, initial: "" }
  repair_notes: { type: string, initial: "" }
  repairs: { type: integer, initial: 0 }

supervision:
  task: goal
  narrowed_tools: [view_file, grep_search]
  preempt_target: REPAIR

invariants:
  - { state: PRODUCTION, only_after: { signal: REHEARSED }, since: PREPARE }
  - { state: PRODUCTION, only_after: { signal: APPLY_TO_PRODUCTION }, since: STAGING }
  - { state: DONE, only_after: { signal: APPLIED }, since: PREPARE }
  - { always: context.repairs <= 3 }

# A project replaces any of these lists under "paths" in its rsa.config.json.
x-paths:
  - &work { use: work }
  - &migrations
    use: migrations
    default: ["**/{migrations,migrate,alembic/versions}/**", "!**/{__pycache__/**,meta/**,*.sum}"]
  # What the two commands are made of.
  - &migration_settings
    use: migration_settings
    default: [rsa.config.json, .env, .npmrc, "{bin,scripts}/**", "**/{Makefile,justfile,package.json,alembic.ini}"]

states:
  PREPARE:
    description: Write the migration and its rollback, and try both on a local database.
    tools: [view_file, grep_search, write_to_file, replace_file_content, run_command, search_web]
    context_scope: [goal, repair_notes]
    transitions:
      # An effect stands on the transition into the state that performs it, so the allow comes first.
      APPLY_TO_STAGING:
        target: STAGING
        payload_contract:
          fields:
            staged_sql: { type: string, min: 1 }
            rollback_sql: { type: string, min: 1 }
        files:
          - { changed: *migrations, kinds: [added], since: "#start" }
          - { unchanged: *migrations, kinds: [modified, removed], since: "#start" }
          - { unchanged: *migration_settings, since: "#start" }
        effect: { kind: migrate-staging, class: 3 }
        assign: { staged_sql: payload.staged_sql, rollback_sql: payload.rollback_sql }
      ABANDON: ABORTED

  STAGING:
    description: The interpreter rehearses the migration on staging.
    runtime_action:
      kind: command
      use: migrate_staging
      timeout_ms: 600000
      record_as: staging_run
      on_success: REHEARSED
      on_failure: REHEARSAL_FAILED
    transitions:
      REHEARSED: PROPOSE
      REHEARSAL_FAILED: REPAIR

  PROPOSE:
    description: Confirm a backup, and ask for the production change.
    tools: [view_file, run_command, search_web]
    context_scope: [goal, staged_sql, rollback_sql, staging_run]
    transitions:
      APPLY_TO_PRODUCTION:
        target: PRODUCTION
        payload_contract:
          fields:
            sql: { type: string }
            backup: { type: string, min: 1 }
        guard: payload.sql === context.staged_sql
        guard_message: Send the rehearsed SQL unchanged as sql.
        # A migration tool may write a schema file as it runs, so only the migrations are held from before that.
        files:
          - { unchanged: *migrations, since: STAGING }
          - { unchanged: *work }
        effect: { kind: migrate-production, class: 4 }
        assign: { backup: payload.backup }
      FAILED: REPAIR

  PRODUCTION:
    description: The interpreter applies the migration to production.
    runtime_action:
      kind: command
      use: migrate_production
      timeout_ms: 600000
      record_as: production_run
      on_success: APPLIED
      on_failure: APPLY_FAILED
    transitions:
      APPLIED: DONE
      APPLY_FAILED: REPAIR

  REPAIR:
    description: Stop, and find out what state each database is in.
    tools: [view_file, grep_search, run_command, search_web]
    context_scope: [goal, rollback_sql]
    transitions:
      REPAIRED:
        target: PREPARE
        payload_contract:
          fields:
            repair_notes: { type: string, min: 1 }
        guard: context.repairs < 3
        guard_message: Three repairs have not helped. Send ABANDON, and hand over to the user.
        files: { unchanged: *work }
        assign: { repair_notes: payload.repair_notes, repairs: context.repairs + 1 }
      ABANDON: ABORTED

  DONE:
    description: The migration is in production. Check the result, and point the user to .docs/guarded-migration.md.
    context_scope: [goal]

  ABORTED:
    description: The migration was abandoned. Tell the user what state each database is in.
    context_scope: [goal]

deliverable_projections:
  - template: templates/record.md.hbs
    output: .docs/guarded-migration.md
