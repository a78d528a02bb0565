# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: debug
version: "1.0.0"
description: Reproduce a fault, find its cause and mend it. A third failed fix goes to a person.
initial_state: REPRODUCE
context_updates: false

variables:
  symptom: { type: string, min: 1, input: true, description: What goes wrong }
  cause: { type: string, initial: "", output: true }
  ruled_out: { type: array, items: { type: string }, initial: [] }
  attempts: { type: integer, initial: 0, description: Tries at a reproduction }
  failed_fixes: { type: integer, initial: 0, description: Since a person was last asked }
  reproduced: { type: boolean, initial: false }

invariants:
  - { state: FIX, only_after: { signal: REPRODUCED }, since: REPRODUCE }
  - { state: DONE, only_after: { signal: PASSED }, since: FIX }
  - { state: FIX, always: context.failed_fixes < 3 }
  - { always: context.attempts <= 5 }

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
x-attempt: &attempt { guard: context.attempts < 5, assign: { attempts: context.attempts + 1 } }
x-failed: &failed { failed_fixes: context.failed_fixes + 1, ruled_out: "[...context.ruled_out, context.cause]" }
x-again: &again { target: DIAGNOSE, guard: context.failed_fixes < 2, assign: *failed }
x-ask: &ask { target: THIRD_FAILURE, assign: *failed }

states:
  REPRODUCE:
    tools: [view_file, grep_search, run_command, write_to_file, replace_file_content]
    context_scope: [symptom]
    transitions:
      TEST_WRITTEN:
        - <<: *attempt
          target: SEE_IT_FAIL
          guard: context.attempts < 5 && !context.reproduced
          files: [*only_new, { unchanged: *test_settings, since: "#start" }]
        - { <<: *attempt, target: CHECK_TEST }
        - { target: NOT_REPRODUCED }
      CANNOT_REPRODUCE: NOT_REPRODUCED

  CHECK_TEST:
    initial_substate: ASK
    tools: [view_file, run_command]
    context_scope: [symptom]
    transitions:
      REWORK: REPRODUCE
    substates:
      ASK:
        human_gate:
          type: approval
          prompt: >-
            The reproduction of "{{symptom}}" {{#if reproduced}}was rewritten after it had failed{{else}}comes with
            changes to existing files or test settings{{/if}}. Read the diff. Do the tests still test what they should?
          signals: { approve: USER_APPROVED, reject: USER_REJECTED }
          require_person: true
        transitions:
          USER_APPROVED: [{ target: SEE_IT_FAIL, files: { unchanged: *work } }, { target: REPRODUCE }]
          USER_REJECTED: REPRODUCE

  SEE_IT_FAIL:
    description: The interpreter runs the tests, and expects a failure.
    runtime_action: { <<: *suite, expect_exit: nonzero, on_success: REPRODUCED, on_failure: DID_NOT_FAIL }
    transitions:
      REPRODUCED: { target: DIAGNOSE, assign: { reproduced: true } }
      DID_NOT_FAIL: REPRODUCE

  DIAGNOSE:
    tools: [view_file, grep_search, run_command]
    context_scope: [symptom, ruled_out]
    transitions:
      CAUSE_FOUND:
        target: FIX
        payload_contract: { fields: { cause: { type: string, min: 1 } } }
        guard: "!context.ruled_out.includes(payload.cause)"
        guard_message: A fix for that cause has failed already. Look for another.
        assign: { cause: payload.cause }
      TEST_IS_WRONG: REPRODUCE
      ABANDON: ABORTED

  FIX:
    tools: [view_file, grep_search, run_command, write_to_file, replace_file_content]
    context_scope: [symptom, cause]
    transitions:
      FIXED:
        target: SEE_IT_PASS
        files: [{ changed: *work }, *same_tests, *same_settings]
      TEST_IS_WRONG: REPRODUCE
      ABANDON: ABORTED

  SEE_IT_PASS:
    description: The interpreter runs the tests, and expects a pass.
    runtime_action: { <<: *suite, on_success: PASSED, on_failure: FAILED }
    transitions:
      PASSED: [{ target: DONE, files: [*same_tests, *same_settings, *steady] }, *again, *ask]
      FAILED: [*again, *ask]

  THIRD_FAILURE:
    description: Three fixes have failed, so the design may be at fault. Tell the user what you tried and learned, and edit nothing.
    tools: [view_file]
    context_scope: [symptom, ruled_out]
    human_gate:
      type: approval
      prompt: Three fixes for "{{symptom}}" have failed. Should the agent go on?
      signals: { go on: USER_APPROVED, stop: USER_REJECTED }
      require_person: true
    transitions:
      USER_APPROVED: { target: DIAGNOSE, assign: { failed_fixes: 0 } }
      USER_REJECTED: ABORTED

  DONE:
    description: The tests failed, and now pass unchanged. Tell the user the cause and the fix. Any further edit is untested.
    context_scope: [cause]

  NOT_REPRODUCED:
    description: No failing test shows the fault. Tell the user what you tried and what you would need, and guess at no fix.
    context_scope: [symptom]

  ABORTED:
    description: The fault is not mended. Tell the user what was ruled out, and which edits are left in the working tree.
    context_scope: [symptom, ruled_out]
