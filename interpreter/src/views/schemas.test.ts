import { Ajv } from "ajv";
import fc from "fast-check";
import { expect, test } from "vitest";
import { workspaceWith } from "../../../test/support/workspace.ts";

const STATES = `
  A:
    initial_substate: OPEN
    transitions:
      REPORT:
        target: A
        payload_contract:
          fields:
            level: { type: string, enum: [low, high], description: How bad it is }
            lines: { type: array, max: 2, required: false, items: { type: object, fields: { at: { type: integer, min: 1 } } } }
      RAN:
        - { target: DONE, guard: payload.code === 0 && payload.log === true }
        - { target: A, guard: payload.code > 0 }
    substates:
      OPEN:
        human_gate: { type: approval, require_person: true }
        transitions: { USER_APPROVED: DONE }
  DONE:`;

test("the open signals come as JSON Schema, on request", async () => {
  const run = await workspaceWith(STATES).start();
  expect((await run.view()).signals).toBeUndefined();
  const { signals } = await run.view({ schemas: true });
  expect(signals.map(({ name, person_only }) => [name, person_only])).toEqual([
    ["USER_APPROVED", true],
    ["REPORT", false],
    ["RAN", false],
  ]);
  const [, report, ran] = signals;
  expect(report.schema.properties.level).toEqual({
    type: "string",
    enum: ["low", "high"],
    description: "How bad it is",
  });
  expect(ran).toMatchObject({ description: expect.stringContaining("→ DONE"), schema: { required: ["code"] } });
  expect(ran.schema.properties.log).toEqual({ type: "boolean", description: "true" });
});

test("a payload fits a contract's schema exactly when the run takes it", async () => {
  const run = await workspaceWith(STATES).start();
  const fits = new Ajv().compile((await run.view({ schemas: true })).signals[1].schema);
  const line = fc.record({ at: fc.constantFrom(0, 1, 2, 3, 1.5, "1") });
  const payloads = fc.record(
    { level: fc.constantFrom("low", "high", "other"), lines: fc.array(line, { maxLength: 3 }) },
    { requiredKeys: [] },
  );
  const seen = new Set();
  for (const payload of fc.sample(payloads, { seed: 1, numRuns: 80 })) {
    const { transitioned } = await run.emit({ type: "REPORT", payload });
    expect(fits(payload), JSON.stringify(payload)).toBe(transitioned);
    seen.add(transitioned);
  }
  expect(seen.size).toBe(2);
});
