# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: ship-change
version: "2.0.0"
description: Plan, implement, verify and deliver one code change, with tests that the interpreter runs itself.
initial_state: PLAN
context_updates: false
context_keys: [goal, plan, replan_reason, summary]

variables:
  rounds: { type: integer, initial: 0, description: Test runs and new plans so far }
  approved: { type: boolean, initial: false, description: A person said yes when they were last asked }

invariants:
  - { state: DONE, only_after: { signal: CONFIRMED }, since: BUILD.IMPLEMENT }
  - { state: DONE, only_after: { signal: CONFIRMED }, since: BUILD.RUN_TESTS }
  - { always: context.rounds <= 12 }

# A project replaces any of these lists under "paths" in its rsa.config.json.
x-paths:
  - &work
    use: work
    default: ["**", "!.docs/**", "!.coverage", "!**/{__pycache__,.*_cache,.hypothesis}/**"]
  # They may be added, but not modified or removed.
  - &tests
    use: tests
    default:
      - "**/{test,tests,__tests__,spec,testdata,__snapshots__}/**"
      - "**/{test,tests}.*"
      - "**/test[-_]*"
      - "**/*[-_.]{test,spec}.*"
      - "!**/__pycache__/**"
      # A file that git ignores is seen only where it is named in full.
      - node_modules/.bin/jest
      - node_modules/.bin/mocha
      - node_modules/.bin/vitest
      - node_modules/jest/bin/jest.js
      - node_modules/mocha/bin/mocha.js
      - node_modules/vitest/vitest.mjs
  # What decides which tests run, and how. Not even a new one is taken on trust.
  - &test_settings
    use: test_settings
    default:
      - rsa.config.json
      - .npmrc
      - node_modules/.bin/node
      - node_modules/.bin/npm
      - "**/{package.json,.npmrc,.yarnrc*,pnpm-workspace.yaml,bunfig.toml,deno.json*,node.config.json}"
      - "**/{ava,babel,cypress,jest,karma,playwright,vite,vitest}.{config,conf,setup,workspace}.*"
      - "**/{.mocharc*,.taprc,.babelrc*,setupTests.*,__mocks__/**}"
      - "**/{conftest,noxfile,pytest,unittest,sitecustomize,usercustomize}.py"
      - "**/{pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,pyproject.toml,setup.cfg,tox.ini}"
      - "**/{go.mod,go.work,Cargo.toml,.cargo/config*,Makefile,makefile,GNUmakefile,justfile}"
      # A new ignore rule could hide any of the above. Caches and environments bring one of their own.
      - "**/.gitignore"
      - "!**/{.*_cache,.hypothesis,.tox,.venv,venv,htmlcov}/**"

x-round: &round { guard: context.rounds < 12, assign: { rounds: context.rounds + 1 } }
x-stuck: &stuck { target: STUCK, guard: context.rounds >= 12 }
x-test: &test { <<: *round, target: BUILD.RUN_TESTS, files: { changed: *work, since: "#start" } }
x-steady: &steady { unchanged: *work, kinds: [modified, removed], since: BUILD.RUN_TESTS }

states:
  PLAN:
    description: Read the code and decide on the smallest change that meets the goal.
    tools: [view_file, grep_search]
    context_scope: [goal, replan_reason]
    transitions:
      PLAN_READY:
        target: BUILD
        payload_contract:
          fields:
            plan: { type: array, min: 1, items: { type: string, min: 1 } }
      ABANDON: ABORTED

  BUILD:
    description: Change the code until the tests pass.
    initial_substate: IMPLEMENT
    tools: [view_file, grep_search, run_command]
    context_scope: [goal, plan, rounds]
    transitions:
      # No substate declares these signals, so they bubble up from whichever is active.
      REPLAN:
        - <<: *round
          target: PLAN
          payload_contract:
            fields:
              replan_reason: { type: string, min: 1 }
        - *stuck
      ABANDON: ABORTED
    substates:
      IMPLEMENT:
        description: Carry out the plan, tests first.
        tools: [write_to_file, replace_file_content]
        transitions:
          IMPLEMENTED: [*test, *stuck]

      RUN_TESTS:
        description: The interpreter runs the tests itself.
        runtime_action:
          kind: command
          use: test
          default: [npm, test]
          timeout_ms: 600000
          record_as: test_run
          on_success: CONFIRMED
          on_failure: REFUTED
        transitions:
          CONFIRMED:
            - target: DELIVER
              guard: "!context.approved"
              files:
                - { unchanged: *tests, kinds: [modified, removed], since: "#start" }
                - { unchanged: *test_settings, since: "#start" }
                - *steady
            # Nobody is asked twice about the same change.
            - target: DELIVER
              guard: context.approved
              files:
                - { unchanged: *tests, kinds: [modified, removed], since: TESTS_CHANGED }
                - { unchanged: *test_settings, since: TESTS_CHANGED }
                - *steady
            - target: TESTS_CHANGED
          REFUTED: BUILD.IMPLEMENT

  TESTS_CHANGED:
    description: The tests pass, but they are not the tests that the run began with.
    initial_substate: ASK
    tools: [view_file, run_command]
    context_scope: [goal]
    on_enter: [{ assign: { approved: false } }]
    transitions:
      # Unlike the gate's own signals, the agent may send this one.
      REWORK: BUILD.IMPLEMENT
    substates:
      ASK:
        human_gate:
          type: approval
          prompt: >-
            The tests pass, but existing tests or the way they are run have changed{{#if goal}} for "{{goal}}"{{/if}}.
            Read that part of the diff. Do they still test what they should?
          signals: { approve: USER_APPROVED, reject: USER_REJECTED }
          require_person: true
        transitions:
          USER_APPROVED:
            - { target: DELIVER, files: { unchanged: *work }, assign: { approved: true } }
            - target: BUILD.IMPLEMENT
          USER_REJECTED: BUILD.IMPLEMENT

  DELIVER:
    description: Commit the change and say what a reviewer needs to know.
    tools: [view_file, run_command]
    context_scope: [goal]
    transitions:
      DELIVERED:
        - target: DONE
          payload_contract: &summary
            fields:
              summary: { type: string, min: 1 }
          files: { unchanged: *work }
        - { <<: *test, payload_contract: *summary }
        - { <<: *stuck, payload_contract: *summary }
      ABANDON: ABORTED

  DONE:
    description: The change is delivered. Point the user to .docs/ship-change.md.
    context_scope: [goal]

  STUCK:
    description: Twelve rounds brought no verified change. Tell the user what still fails, and which edits are left.
    context_scope: [goal]

  ABORTED:
    description: The change was abandoned. Tell the user why, and which edits are left in the working tree.
    context_scope: [goal]

deliverable_projections:
  - template: templates/summary.md.hbs
    output: .docs/ship-change.md
    trigger_on: [DELIVERED]
