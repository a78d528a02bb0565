import fc from "fast-check";

const LEAVES = ["A", "H.X", "H.Y", "H.Z", "B", "DONE"];
const TARGETS = [...LEAVES, "H"];
export const SIGNALS = ["GO", "NEXT"];
export const MODES = ["quick", "full"];

const sometimes = <T>(value: fc.Arbitrary<T>, oneIn: number) =>
  fc.oneof({ arbitrary: value, weight: 1 }, { arbitrary: fc.constant(undefined), weight: oneIn - 1 });

const guard = fc.constantFrom(
  "context.n < 2",
  "context.n >= 2",
  "context.n === 3",
  "context.n > context.length",
  "context.flag",
  "!context.flag && context.n > 0",
  "context.mode === 'full'",
  "context.length <= 0 || payload.mode === 'full'",
);
const OWN = [
  { n: "context.n + 1" },
  { n: "context.n - 1", flag: true },
  { n: 0 },
  { flag: "!context.flag" },
  { n: "context.length", length: "context.n" },
  { length: "context.length + 1" },
  { mode: "'full'" },
];
const hooks = sometimes(
  fc.array(
    fc.oneof(
      { arbitrary: fc.record({ assign: fc.constantFrom(...OWN) }), weight: 3 },
      { arbitrary: fc.record({ emit_signal: fc.constantFrom(...SIGNALS) }), weight: 1 },
    ),
    { minLength: 1, maxLength: 2 },
  ),
  4,
);
const tries = fc.array(
  fc.record({
    target: fc.constantFrom(...TARGETS),
    guard: sometimes(guard, 2),
    assign: sometimes(fc.constantFrom(...OWN, { mode: "payload.mode" }), 2),
    guardFunction: sometimes(fc.constant("gate.js"), 8),
  }),
  { minLength: 1, maxLength: 2 },
);
const state = fc
  .record({
    on_enter: hooks,
    on_exit: hooks,
    transitions: fc.record({ GO: tries, NEXT: sometimes(tries, 2) }),
    timers: sometimes(fc.array(fc.tuple(fc.constantFrom("1s", "2s"), tries), { minLength: 1, maxLength: 2 }), 5),
  })
  .map(({ timers = [], transitions, ...rest }) => ({
    ...rest,
    after: timers.map(([delay], index) => ({ delay, signal: `LATE${index}` })),
    transitions: { ...transitions, ...Object.fromEntries(timers.map(([, late], index) => [`LATE${index}`, late])) },
  }));

const place = fc.constantFrom(...TARGETS);
const invariant = fc.oneof(
  fc.record({ state: place, only_after: fc.oneof(place, fc.constant({ signal: "GO" })), since: sometimes(place, 2) }),
  fc.record({
    state: sometimes(place, 2),
    always: fc.constantFrom("context.n <= 1", "!context.flag", "context.mode === 'quick' || context.n > 0"),
  }),
);

/** Manifests, as objects, with variables in guards, transitions and hooks, with history and timers, and with few enough runs to try all. */
export const countingManifests = fc
  .record({
    states: fc.array(state, { minLength: 6, maxLength: 6 }),
    history: fc.boolean(),
    invariants: fc.array(invariant, { minLength: 2, maxLength: 3 }),
  })
  .map(({ states: [A, H, X, Y, Z, B], history, invariants }) =>
    JSON.parse(
      JSON.stringify({
        name: "counting",
        initial_state: "A",
        variables: {
          n: { type: "integer", initial: 0, min: -1, max: 3 },
          length: { type: "number", initial: 1, max: 2 },
          flag: { type: "boolean", initial: false },
          mode: { type: "string", enum: MODES, input: true },
        },
        invariants,
        states: {
          A: { ...A, on_enter: undefined },
          H: { ...H, history, initial_substate: "X", substates: { X, Y, Z } },
          B,
          DONE: {},
        },
      }),
    ),
  );
