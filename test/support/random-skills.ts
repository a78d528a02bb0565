import fc from "fast-check";

/** Names that are hard on a printer or on XState stand beside plain ones. */
const STATE_NAMES = ["A", "idle", "a-b", "constructor", 'q"\\'];
export const SIGNALS = ["GO", "NEXT", "constructor", "__proto__"];
const GUARDS = [
  "payload.n > 1",
  "context.k === 1",
  "context.k == payload.n",
  "payload.list.length > 0",
  "event.state.length > 3",
  "state === currentState && context.x !== 2",
];

export const maybe = <T>(value: fc.Arbitrary<T>, oneIn: number) =>
  fc.oneof({ arbitrary: value, weight: 1 }, { arbitrary: fc.constant(undefined), weight: oneIn - 1 });
const small = fc.integer({ min: 0, max: 3 });
const values = fc.dictionary(fc.constantFrom("k", "x", "m"), small, { maxKeys: 2, noNullPrototype: true });
const hooks = maybe(
  fc.array(
    fc.oneof(fc.record({ set_context: values }), fc.record({ emit_signal: fc.constantFrom(...SIGNALS, "NOTED") })),
    { minLength: 1, maxLength: 2 },
  ),
  3,
);

/** A target is a number until the tree is known. */
const pick = fc.nat(50);
const judgment = fc.oneof(
  fc.record({
    type: fc.constant("predicate"),
    criterion: fc.constantFrom("payload.n < 2", "context.m !== 2"),
    fallback_target: maybe(pick, 2),
    record_as: maybe(fc.constant("verdict"), 2),
    required_context_paths: maybe(fc.constant(["m"]), 4),
  }),
  fc.record({
    type: fc.constant("categorical"),
    criterion: fc.constant('["low", "high", "other"][payload.n]'),
    options: fc.constant(["low", "high", "other"]),
    routes: fc.record({ low: pick, high: pick }),
  }),
);

function transition(withModules: boolean) {
  return fc.record({
    target: pick,
    guard: maybe(fc.constantFrom(...GUARDS), 2),
    payload_contract: maybe(fc.constant({ fields: { n: { type: "number" } } }), 6),
    guardFunction: withModules ? maybe(fc.constant("guards/even.cjs"), 4) : fc.constant(undefined),
    judgment: maybe(judgment, 4),
  });
}

function state(depth: number, withModules: boolean) {
  const tries = fc.array(transition(withModules), { minLength: 1, maxLength: 2 });
  return fc.record({
    on_enter: hooks,
    on_exit: hooks,
    transitions: fc.uniqueArray(fc.tuple(fc.constantFrom(...SIGNALS), tries), {
      selector: ([signal]) => signal,
      minLength: 1,
      maxLength: 3,
    }),
    action: maybe(fc.tuple(pick, pick), 7),
    children: depth === 0 ? fc.constant(undefined) : maybe(states(depth - 1, withModules), 2),
  });
}

function states(depth: number, withModules: boolean) {
  return fc.uniqueArray(fc.tuple(fc.constantFrom(...STATE_NAMES), state(depth, withModules)), {
    selector: ([name]) => name,
    minLength: 1,
    maxLength: 3,
  });
}

function pathsOf(siblings, prefix = "") {
  return siblings.flatMap(([name, { children }]) => [prefix + name, ...pathsOf(children ?? [], `${prefix}${name}.`)]);
}

function manifestOf(tree) {
  const paths = pathsOf(tree);
  const at = (index) => (index === undefined ? undefined : paths[index % paths.length]);
  const transitionOf = ({ target, judgment, ...rest }) => ({
    ...rest,
    target: at(target),
    judgment: judgment && {
      ...judgment,
      fallback_target: at(judgment.fallback_target),
      routes: judgment.routes && { low: at(judgment.routes.low), high: at(judgment.routes.high) },
    },
  });
  const statesOf = (siblings) =>
    Object.fromEntries(
      siblings.map(([name, { children, action, transitions, ...rest }]) => {
        const acts = action && !children;
        const outcomes = acts
          ? [
              ["OK", [{ target: action[0] }]],
              ["FAILED", [{ target: action[1], guard: "context.x !== 3" }]],
            ]
          : [];
        const signals = [...transitions, ...outcomes].map(([signal, tries]) => [signal, tries.map(transitionOf)]);
        const runtime_action = {
          kind: "expression",
          expression: "context.k === 1",
          on_success: "OK",
          on_failure: "FAILED",
          record_as: "result",
        };
        const nested = children ? { initial_substate: children[0][0], substates: statesOf(children) } : {};
        return [
          name,
          { ...rest, transitions: Object.fromEntries(signals), ...(acts ? { runtime_action } : {}), ...nested },
        ];
      }),
    );
  return JSON.parse(
    JSON.stringify({
      name: "random",
      initial_state: tree[0][0],
      context_keys: ["k"],
      default_context: { k: 0 },
      states: statesOf(tree),
    }),
  );
}

/** Manifests, as objects, with nesting, hooks, lists of transitions, judgments and runtime actions. */
export const randomManifests = (withModules: boolean) => states(2, withModules).map(manifestOf);

export const randomSignals = fc.array(
  fc.record({
    type: fc.constantFrom(...SIGNALS, ...SIGNALS, "OK", "UNKNOWN"),
    payload: fc.record(
      { n: small, k: small, list: fc.array(small, { maxLength: 1 }), contextUpdates: values },
      { requiredKeys: [], noNullPrototype: true },
    ),
  }),
  { minLength: 4, maxLength: 12 },
);

/** What `guards/even.cjs` stands for: yes to an even `n`, a crash on 3, and a change to the context either way. */
export function evenModule({ payload }) {
  if (payload.n === 3) throw new Error("crashed");
  return { passed: (payload.n ?? 0) % 2 === 0, updates: { m: payload.n ?? 0, x: 9 } };
}

const PLACES = ["A", "B", "H", "H.X", "H.Y", "W"];
export const SMALL_SIGNALS = ["GO", "NEXT"];

const smallGuard = fc.constantFrom(
  "context.n < 2",
  "context.n >= 2",
  "context.n < context.most",
  "context.flag",
  "!context.flag",
  "context.score >= 50",
  "context.score < 50",
  "payload.ok === true",
  "payload.score >= 50",
  "payload.ok === context.flag",
  "context.k === 1",
);
const smallAssign = fc.constantFrom(
  { n: "context.n + 1" },
  { n: "context.n + 1" },
  { n: 0 },
  { flag: true },
  { flag: "!context.flag" },
  { flag: "payload.ok" },
  { score: "payload.score" },
);
const smallTarget = fc.constantFrom(...PLACES, "DONE", "DONE", "ABORTED");
const smallTries = fc.array(
  fc.record({
    target: smallTarget,
    guard: maybe(smallGuard, 2),
    assign: maybe(smallAssign, 2),
    files: maybe(fc.constantFrom({ unchanged: "test/**" }, { changed: "src/**" }), 6),
    judgment: maybe(
      fc.record({
        type: fc.constant("predicate"),
        criterion: fc.constantFrom("Is it done?", "context.flag === true", "payload.ok === true"),
        fallback_target: maybe(smallTarget, 2),
      }),
      6,
    ),
  }),
  { minLength: 1, maxLength: 2 },
);
const smallHooks = maybe(
  fc.array(
    fc.constantFrom(
      { emit_signal: "GO" },
      { assign: { n: "context.n + 1" } },
      { assign: { flag: false } },
      { set_context: { k: 1 } },
    ),
    { minLength: 1, maxLength: 1 },
  ),
  7,
);
const smallState = fc
  .record({
    on_enter: smallHooks,
    on_exit: smallHooks,
    GO: smallTries,
    NEXT: maybe(smallTries, 2),
    LATE: maybe(smallTries, 6),
    asks: maybe(fc.constant(true), 6),
  })
  .map(({ GO, NEXT, LATE, asks, ...hooks }) => ({
    ...hooks,
    after: LATE && { delay: "1s", signal: "LATE" },
    human_gate: asks && { type: "approval", require_person: true, signals: { approve: "GO" } },
    transitions: { GO, NEXT, LATE },
  }));
const outcomes = { on_success: "OK", on_failure: "FAILED" };
const smallWork = fc.constantFrom(
  { runtime_action: { kind: "command", command: "make", timeout_ms: 1000, ...outcomes } },
  { runtime_action: { kind: "expression", expression: "context.flag === true", ...outcomes } },
  { runtime_action: { kind: "expression", expression: "context.n >= 1", ...outcomes } },
  { call: { skill: "part", ...outcomes } },
);

/** The files of a `smallManifests` skill. Its child succeeds only if a command does. */
export const SMALL_FILES = {
  "part/skill.yaml": JSON.stringify({
    name: "part",
    initial_state: "A",
    states: {
      A: {
        runtime_action: { kind: "command", command: "make", timeout_ms: 1000, ...outcomes },
        transitions: { OK: "DONE", FAILED: "ABORTED" },
      },
      DONE: {},
      ABORTED: {},
    },
  }),
};

/** Between them, these values bring about all that a payload or an input can in such a skill. */
export const SMALL_PAYLOAD = { ok: [true, false, undefined], score: [0, 60, undefined], k: [0, 1] };
export const SMALL_INPUT = { most: [1, 2, 9], k: [0, 1] };

/**
 * Manifests, as objects, with few enough runs to try all. They have variables that a payload or an input sets, judgments,
 * file gates, human gates, actions, calls, history and timers.
 */
export const smallManifests = fc
  .record({
    states: fc.array(smallState, { minLength: 4, maxLength: 4 }),
    work: smallWork,
    OK: smallTries,
    FAILED: smallTries,
    leave: maybe(smallTries, 2),
    history: fc.boolean(),
  })
  .map(({ states: [A, B, X, Y], work, OK, FAILED, leave, history }) =>
    JSON.parse(
      JSON.stringify({
        name: "small",
        initial_state: "A",
        context_keys: ["k"],
        context_updates: false,
        variables: {
          n: { type: "integer", initial: 0, max: 3 },
          most: { type: "integer", min: 1, input: true },
          score: { type: "integer", min: 0, max: 100, initial: 0 },
          flag: { type: "boolean", initial: false },
        },
        states: {
          A: { ...A, on_enter: undefined },
          B,
          H: { history, initial_substate: "X", substates: { X, Y }, transitions: { NEXT: leave } },
          W: { ...work, transitions: { OK, FAILED } },
          DONE: {},
          ABORTED: {},
        },
      }),
    ),
  );
