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
