// Random charts whose gates read names and types on which two statements of one rule are likely to part.
import fc from "fast-check";
import { maybe, randomManifests, SIGNALS } from "./random-skills.ts";

/** Few, so that the parts of a gate, its rivals and a random payload often meet on one field. */
const NAMES = ["a", "length", "constructor"];
const PATHS = [...NAMES, "a.length", "a.0", "a.constructor", "a.a"];
const VALUES = [0, 1, 2, "", "1", "ab", true, false, null, [], [1], ["ab", 1], {}, { length: 1 }, { a: 1, length: 2 }];
const TYPES = ["string", "number", "boolean", "object", "array", "null"];

const name = fc.constantFrom(...NAMES);
const path = fc.constantFrom(...PATHS);
const value = fc.constantFrom(...VALUES, { length: 2, a: 1 });
const fields = fc.dictionary(name, value, { noNullPrototype: true, minKeys: 1 });
const typeOf = (one) => (one === null ? "null" : Array.isArray(one) ? "array" : typeof one);

const read = fc
  .tuple(fc.constantFrom("payload", "payload", "event.payload", "context"), path, fc.constantFrom("", "?."))
  .map(([root, keys, dot]) => keys.split(".").reduce((text, key) => `${text}${dot}["${key}"]`, root));
const constant = fc.constantFrom("0", "1", "2", '"1"', '"ab"', "true", "null", "undefined");
const comparison = fc.constantFrom("===", "!==", "==", "!=", "<", ">=");

const atom = fc.oneof(
  read,
  read.map((field) => `!${field}`),
  read.map((field) => `Array.isArray(${field})`),
  read.map((field) => `${field}.includes("ab")`),
  read.map((field) => `[1, "ab", null].includes(${field})`),
  fc.tuple(read, fc.constantFrom(...TYPES, "undefined")).map(([field, type]) => `typeof ${field} === "${type}"`),
  { arbitrary: fc.tuple(read, comparison, fc.oneof(constant, constant, read)).map((all) => all.join(" ")), weight: 3 },
);
const condition = fc.oneof(
  atom,
  fc.tuple(atom, fc.constantFrom("&&", "&&", "||"), atom).map((all) => all.join(" ")),
  fc.tuple(atom, atom).map(([first, second]) => `!(${first} && ${second})`),
);

const rule = fc.oneof(
  fc.record({ type: fc.constantFrom(...TYPES) }),
  value.map((only) => ({ type: typeOf(only), const: only })),
);
const contractRule = fc.tuple(rule, fc.boolean()).map(([one, required]) => ({ ...one, required }));
const oneOrTwo = (keys, values) => fc.dictionary(keys, values, { noNullPrototype: true, minKeys: 1, maxKeys: 2 });

const judgment = fc
  .tuple(
    fc.oneof(
      fc.record({ type: fc.constant("predicate"), criterion: condition }),
      fc.record({ type: fc.constant("categorical"), criterion: read, options: fc.constant(["1", "ab", "length"]) }),
      fc.record({
        type: fc.constant("evaluation"),
        criterion: read,
        min_score: maybe(fc.constantFrom(0, 1), 2),
        rubric: maybe(fc.constant(["poor", "good"]), 2),
      }),
    ),
    fc.record({
      required_context_paths: maybe(fc.tuple(path), 3),
      precondition: maybe(fc.record({ payload_schema: oneOrTwo(path, rule) }), 2),
    }),
  )
  .map(([question, evidence]) => ({ ...question, ...evidence }));

const gate = fc.record({
  guard: maybe(condition, 2),
  payload_contract: maybe(fc.record({ fields: oneOrTwo(name, contractRule) }), 3),
  judgment: maybe(judgment, 3),
});

/** A judgment keeps the targets and the `record_as` that the chart gave it. */
function regated({ target, guardFunction, judgment: old = {} }, { judgment, ...checks }) {
  const { fallback_target, record_as, routes } = old;
  const routed = judgment?.options && routes ? { ab: routes.low, length: routes.high } : undefined;
  return {
    target,
    guardFunction,
    ...checks,
    judgment: judgment && { ...judgment, fallback_target, record_as, routes: routed },
  };
}

const statesIn = (states = {}, prefix = "") =>
  Object.entries(states).flatMap(([key, state]) => [
    [prefix + key, state],
    ...statesIn(state.substates, `${prefix}${key}.`),
  ]);

const triesIn = (states) => statesIn(states).flatMap(([, { transitions }]) => Object.values(transitions));

/** The checker searches long for each gate that it can neither pass nor refute. */
const MOST_TRANSITIONS = 14;

/** The charts of `randomManifests`, with nesting, hooks, modules and actions, given odd gates and invariants. */
export const oddManifests = fc
  .record({
    chart: randomManifests(true).filter(({ states }) => triesIn(states).flat().length <= MOST_TRANSITIONS),
    gates: fc.array(gate, { minLength: 6, maxLength: 6 }),
    pairs: fc.array(fc.tuple(fc.nat(50), fc.nat(50)), { minLength: 4, maxLength: 4 }),
    context_keys: fc.subarray(NAMES, { maxLength: 1 }),
  })
  .map(({ chart, gates, pairs, context_keys }) => {
    const manifest = structuredClone(chart);
    const states = statesIn(manifest.states);
    let turn = 0;
    for (const tries of triesIn(manifest.states)) {
      for (const [index, old] of tries.entries()) tries[index] = regated(old, gates[turn++ % gates.length]);
    }
    const at = (index) => states[index % states.length][0];
    const invariants = pairs
      .map(([state, earlier]) => ({ state: at(state), only_after: at(earlier) }))
      .filter(({ state, only_after }) => state !== only_after);
    return JSON.parse(JSON.stringify({ ...manifest, context_keys: ["k", ...context_keys], invariants }));
  });

/** One state with rival transitions for `GO`, each with every kind of branch that its judgment can have. */
export const oddForks = fc
  .tuple(fc.array(gate, { minLength: 1, maxLength: 3 }), fc.subarray(NAMES, { maxLength: 1 }))
  .map(([gates, context_keys]) => {
    const targets = { target: "B", judgment: { fallback_target: "C", routes: { low: "B", high: "C" } } };
    const states = { A: { transitions: { GO: gates.map((one) => regated(targets, one)) } }, B: {}, C: {} };
    return { name: "fork", initial_state: "A", context_keys, states };
  });

const plain = (arbitrary) => arbitrary.map((made) => JSON.parse(JSON.stringify(made)));

export const oddInputs = plain(fc.tuple(fields, fc.nat(1)).map(([given, k]) => ({ ...given, k })));

/** `n` is what the guard module answers by. */
export const oddSignals = plain(
  fc
    .tuple(fc.constantFrom(...SIGNALS), fields, fc.record({ n: fc.nat(3), contextUpdates: maybe(oddInputs, 3) }))
    .map(([type, given, rest]) => ({ type, payload: { ...given, ...rest } })),
);
