# yaml-language-server: $schema=../../schemas/skill.schema.json
schema_version: "2.2.0"
name: ship-change
version: "1.0.0"
description: Plan, implement, verify and deliver one code change, with tests that the interpreter runs itself.
initial_state: PLAN
context_keys: [goal, plan, replan_reason, summary]

invariants:
  - state: DELIVER
    only_after: BUILD.RUN_TESTS

states:
  PLAN:
    description: Read the code and decide on the smallest change that meets the goal.
    tools: [view_file, grep_search]
    transitions:
      PLAN_READY:
        target: BUILD
        payload_contract:
          fields:
            plan: { type: array }
        guard: payload.plan.length > 0
        guard_message: The plan needs at least one step.
      ABANDON: ABORTED

  BUILD:
    description: Change the code until the tests pass.
    initial_substate: IMPLEMENT
    tools: [view_file, grep_search, run_command]
    transitions:
      # No substate declares this signal, so it bubbles up from whichever is active.
      REPLAN:
        target: PLAN
        payload_contract:
          fields:
            replan_reason: { type: string }
    substates:
      IMPLEMENT:
        description: Carry out the plan, tests first.
        tools: [write_to_file, replace_file_content]
        transitions:
          IMPLEMENTED: BUILD.VERIFY

      VERIFY:
        description: Run the tests and read the diff.
        transitions:
          TESTS_PASSED:
            target: BUILD.RUN_TESTS
            guard: event.payload.exit_code === 0
            guard_message: Send TESTS_FAILED instead, because TESTS_PASSED needs exit_code 0.
          TESTS_FAILED: BUILD.IMPLEMENT

      # The exit code above is only the agent's claim. No caller can send these two signals.
      RUN_TESTS:
        description: The interpreter runs the tests itself.
        runtime_action:
          kind: command
          command: npm
          args: [test]
          timeout_ms: 600000
          expect_exit: zero
          record_as: test_run
          on_success: CONFIRMED
          on_failure: REFUTED
        transitions:
          CONFIRMED: DELIVER
          REFUTED: BUILD.IMPLEMENT

  DELIVER:
    description: Commit the change and say what a reviewer needs to know.
    tools: [view_file, run_command]
    transitions:
      DELIVERED:
        target: DONE
        payload_contract:
          fields:
            summary: { type: string }

  DONE:
    description: The change is delivered. Point the user to .docs/ship-change.md.

  ABORTED:
    description: The change was abandoned. Tell the user why, and which edits are left in the working tree.

deliverable_projections:
  - template: templates/summary.md.hbs
    output: .docs/ship-change.md
    trigger_on: [DELIVERED]
