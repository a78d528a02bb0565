# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: tdd
version: "1.0.0"
description: Build one behaviour test first. The interpreter sees the test fail, and then pass unchanged.
initial_state: BASELINE
context_updates: false

variables:
  goal: { type: string, min: 1, input: true, description: The one behaviour to add }
  summary: { type: string, initial: "", output: true }
  rounds: { type: integer, initial: 0 }
  seen_red: { type: boolean, initial: false }

invariants:
  - { state: GREEN, only_after: { signal: FAILED_FIRST }, since: RED }
  - { state: DONE, only_after: { signal: PASSED }, since: GREEN }
  - { state: DONE, only_after: { signal: PASSED }, since: RED }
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

x-suite: &suite { kind: command, use: test, default: [npm, test], timeout_ms: 600000 }
x-only-new: &only_new { unchanged: *work, kinds: [modified, removed], since: "#start" }
x-same-tests: &same_tests { unchanged: *tests, kinds: [modified, removed], since: SEE_IT_FAIL }
x-same-settings: &same_settings { unchanged: *test_settings, since: SEE_IT_FAIL }
x-steady: &steady { unchanged: *work, kinds: [modified, removed], since: SEE_IT_PASS }
x-round: &round { guard: context.rounds < 12, assign: { rounds: context.rounds + 1 } }
x-stuck: &stuck { target: STUCK, guard: context.rounds >= 12 }

states:
  BASELINE:
    description: The interpreter runs the tests, since a failure means nothing where they fail already.
    # pytest exits with 5 where there is no test yet.
    runtime_action: { <<: *suite, expect_exit: [0, 5], on_success: SOUND, on_failure: BROKEN }
    transitions: { SOUND: RED, BROKEN: BROKEN_BEFORE }

  RED:
    tools: [view_file, grep_search, run_command, write_to_file, replace_file_content]
    context_scope: [goal]
    transitions:
      TEST_WRITTEN:
        - <<: *round
          target: SEE_IT_FAIL
          guard: context.rounds < 12 && !context.seen_red
          files:
            - { changed: *tests, since: "#start" }
            - *only_new
            - { unchanged: *test_settings, since: "#start" }
        - { <<: *round, target: CHECK_TEST.ASK, files: { changed: *tests, since: "#start" } }
        - *stuck
      ABANDON: ABORTED

  CHECK_TEST:
    initial_substate: ASK
    tools: [view_file, run_command]
    context_scope: [goal]
    transitions:
      REWORK: RED
    substates:
      ASK:
        human_gate:
          type: approval
          prompt: >-
            The test for "{{goal}}" {{#if seen_red}}was rewritten after it had failed{{else}}comes with changes to
            existing files or test settings{{/if}}. Read the diff. Do the tests still test what they should?
          signals: { approve: USER_APPROVED, reject: USER_REJECTED }
          require_person: true
        transitions:
          USER_APPROVED: [{ target: SEE_IT_FAIL, files: { unchanged: *work } }, { target: RED }]
          USER_REJECTED: RED

  SEE_IT_FAIL:
    description: The interpreter runs the tests, and expects a failure.
    runtime_action: { <<: *suite, expect_exit: nonzero, on_success: FAILED_FIRST, on_failure: DID_NOT_FAIL }
    transitions:
      FAILED_FIRST: { target: GREEN, assign: { seen_red: true } }
      DID_NOT_FAIL: RED

  GREEN:
    tools: [view_file, grep_search, run_command, write_to_file, replace_file_content]
    context_scope: [goal]
    transitions:
      IMPLEMENTED:
        - <<: *round
          target: SEE_IT_PASS
          files: [{ changed: *work, since: SEE_IT_FAIL }, *same_tests, *same_settings]
        - *stuck
      TEST_IS_WRONG: RED
      ABANDON: ABORTED

  SEE_IT_PASS:
    description: The interpreter runs the tests, and expects a pass.
    runtime_action: { <<: *suite, on_success: PASSED, on_failure: FAILED }
    transitions:
      PASSED: [{ target: REFACTOR, files: [*same_tests, *same_settings, *steady] }, { target: GREEN }]
      FAILED: GREEN

  REFACTOR:
    tools: [view_file, grep_search, run_command, write_to_file, replace_file_content]
    context_scope: [goal]
    transitions:
      FINISHED:
        - target: DONE
          payload_contract: &summary { fields: { summary: { type: string, min: 1 } } }
          files: { unchanged: *work }
          assign: { summary: payload.summary }
        - { <<: *round, target: SEE_IT_PASS, payload_contract: *summary, files: [*same_tests, *same_settings] }
        - { <<: *stuck, payload_contract: *summary }
      ABANDON: ABORTED

  DONE:
    description: The test failed, and now passes unchanged.
    context_scope: [summary]

  BROKEN_BEFORE:
    description: The tests failed before any change. Tell the user, or mend that first with the debug skill.
    context_scope: [goal]

  STUCK:
    description: Twelve rounds brought no verified change. Tell the user what still fails, and which edits are left.
    context_scope: [goal]

  ABORTED:
    description: The change was abandoned. Tell the user why, and which edits are left in the working tree.
    context_scope: [goal]
