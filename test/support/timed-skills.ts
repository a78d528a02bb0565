import fc from "fast-check";

export const START = Date.UTC(2030, 0, 1);

// Times are spread widely, so that two things seldom happen in the same millisecond, where either order is right.
// None is so short that 50 actions could run in a row, which pauses a durable run.
const ms = (max: number) => fc.noBias(fc.integer({ min: 101, max }));
const sometimes = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined, freq: 3 });

const JUDGMENT = { type: "predicate", criterion: "It is fine.", script: "payload.ok === true", adapter_hint: "script" };
const to = (...targets: string[]) => fc.constantFrom(...targets);
const anywhere = to("A", "P.X", "P.Y", "P.X", "P.Y", "P.REST", "END.DONE");

/** Every move adds to `steps`, so that two runs agree on the way and not only on the end. */
const way = (signal: string, target: string, gate = {}) => ({
  target,
  ...gate,
  assign: { steps: `context.steps + " ${signal}>${target}"` },
});

const acting = fc
  .record({
    timeout: ms(1500),
    retry: sometimes(
      fc.record({
        attempts: fc.integer({ min: 1, max: 4 }),
        delay: ms(400).map((count) => `${count}ms`),
        factor: fc.constantFrom(1, 1.5, 2),
        unless: sometimes(
          fc.constantFrom("error.status === 402", "error.name === 'TimeoutError'", "error.code.length"),
        ),
      }),
    ),
    cancel_on: fc.subarray(["STOP", "SLOW", "LATE", "DUE"]),
    returns: sometimes(fc.constant({ type: "number" })),
    gate: fc.constantFrom({}, { guard: "payload.ok === true" }, { judgment: JUDGMENT }),
    slow: ms(1500),
    targets: fc.tuple(anywhere, anywhere, anywhere, anywhere),
  })
  .map(({ timeout, gate, slow, targets: [ok, bad, stop, late], ...keys }) => ({
    runtime_action: {
      kind: "function",
      name: "work",
      timeout_ms: timeout,
      record_as: "last",
      on_success: "OK",
      on_failure: "BAD",
      ...keys,
    },
    after: { delay: `${slow}ms`, signal: "SLOW" },
    transitions: { OK: way("OK", ok), BAD: way("BAD", bad), STOP: way("STOP", stop, gate), SLOW: way("SLOW", late) },
  }));

/** Manifests with two actions inside a state that has a timer and a deadline. */
export const timedManifests = fc
  .record({
    X: acting,
    Y: acting,
    late: ms(2500),
    until: ms(4000),
    asText: fc.boolean(),
    targets: fc.tuple(anywhere, to("A", "P.Y", "P.REST")),
  })
  .map(({ X, Y, late, until, asText, targets }) =>
    JSON.parse(
      JSON.stringify({
        name: "timed",
        initial_state: "A",
        variables: {
          steps: { type: "string", initial: "" },
          until: asText
            ? { type: "string", initial: new Date(START + until).toISOString() }
            : { type: "number", initial: START + until },
        },
        states: {
          A: { transitions: { GO: way("GO", "P") } },
          P: {
            initial_substate: "X",
            after: [
              { delay: `${late}ms`, signal: "LATE" },
              { at: "context.until", signal: "DUE" },
            ],
            transitions: { LATE: way("LATE", targets[0]), DUE: way("DUE", targets[1]) },
            substates: { X, Y, REST: { transitions: { GO: way("GO", "P.Y") } } },
          },
          END: { initial_substate: "DONE", on_exit: [{ assign: { steps: "'left'" } }], substates: { DONE: {} } },
        },
      }),
    ),
  );

/** How each call of the function ends, and the signals that are sent. A number is the status of a thrown error. */
export const timedScripts = fc.record({
  /** The function ignores its signal, and takes longer. */
  isDeaf: fc.boolean(),
  endings: fc.array(fc.record({ ms: ms(900), ending: fc.constantFrom("ok", "mistyped", 503, 503, 503, 402) }), {
    minLength: 3,
    maxLength: 7,
  }),
  signals: fc
    .array(fc.record({ ms: ms(4900), type: fc.constantFrom("GO", "STOP"), ok: fc.boolean() }), {
      minLength: 4,
      maxLength: 10,
    })
    .map((signals) => [{ ms: 1, type: "GO", ok: true }, ...signals]),
});
