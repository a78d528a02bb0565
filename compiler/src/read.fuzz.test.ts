import fc from "fast-check";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { formatPretty } from "./diagnostics/pretty.ts";
import { branchesOf } from "./machine/model/chart.ts";
import { readManifest } from "./read.ts";

const SOUND = `name: sample
version: 1.0
initial_state: A
strict_execution: true
context_keys: [goal]
default_context: { tries: 0 }
context_schema: { goal: { type: string, nullable: true } }
runtime_requirements: { required_capabilities: [state.runtime_actions] }
deliverable_projections: [{ template: t.hbs, output: "{{jobId}}.md", trigger_on: [GO] }]
invariants: [{ state: DONE, only_after: A }]
supervision: { task: goal, narrowed_tools: [read], preempt_target: A }
x-gate: &gate { target: DONE, guard: payload.ok === true }
states:
  A:
    initial_substate: RUN
    model: { tier: fast }
    on_enter: [{ set_context: { tries: 1 }, emit_signal: STARTED }]
    transitions:
      GO:
        - *gate
        - <<: *gate
          guardFunction: g.cjs
          effect: { kind: deploy, class: 3 }
          payload_contract: { fields: { ok: { type: boolean, const: true } }, relationships: [none] }
      SORT:
        judgment: { type: categorical, criterion: Which?, options: [a, b], routes: { a: ASK }, fallback_target: DONE }
      SCORE:
        target: DONE
        judgment: { type: evaluation, criteria: { tone: { criterion: Polite?, rubric: [no, yes], min_score: 1 } } }
      TRUST:
        target: DONE
        judgment: { type: predicate, criterion: Safe?, script: payload.ok, escalate: { min_probability: 0.6, target: ASK } }
    substates:
      RUN:
        runtime_action: { kind: json_schema, value: goal, schema: { type: string, pattern: a }, on_success: OK, on_failure: GO }
        transitions: { OK: ASK }
      ASK:
        prompt_template: t.hbs
        human_gate: { type: choice, options: [Ship], signals: { Ship: SHIP }, require_person: true }
        transitions: { SHIP: DONE }
  DONE:
`;
const FILES = { "t.hbs": "{{#each context}}{{json this}}{{/each}}", "g.cjs": "" };
const SETTINGS = { seed: 7, numRuns: 400 };

function expectModelOrError(text, files = FILES) {
  const { model, diagnostics } = readManifest(text, { files });
  expect(model === undefined).toBe(diagnostics.some(({ severity }) => severity === "error"));
  expect(
    diagnostics.filter(({ line, column, message, help }) => !(line >= 1 && column >= 1 && message && help)),
  ).toEqual([]);
  expect(() => formatPretty(diagnostics)).not.toThrow();
  if (!model) return;
  expect(JSON.stringify(JSON.parse(JSON.stringify(model)))).toBe(JSON.stringify(model));
  const paths = model.states.map(({ path }) => path);
  expect(paths).toContain(model.initial);
  for (const branches of model.states.flatMap(({ transitions }) => transitions.map(branchesOf))) {
    expect(branches).not.toEqual([]);
    for (const { to } of branches) expect(paths).toContain(to);
  }
}

const edits = (pieces) =>
  fc.array(
    fc.tuple(
      fc.noBias(fc.nat()),
      fc.nat(12),
      fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: "binary", maxLength: 3 })),
    ),
    { maxLength: 4 },
  );
const edited = (original, changes) =>
  changes.reduce(
    (text, [at, length, piece]) =>
      text.slice(0, at % text.length) + piece + text.slice((at % text.length) + length) || " ",
    original,
  );

const entriesOf = (value) =>
  typeof value === "object" && value
    ? Object.keys(value).flatMap((key) => [[value, key], ...entriesOf(value[key])])
    : [];
const soundData = () => JSON.parse(JSON.stringify(parse(SOUND, { merge: true })));

test("the manifest that is mutated is sound", () => {
  expect(readManifest(SOUND, { files: FILES }).diagnostics).toEqual([]);
});

test("damaged text gives a whole model or an error", () => {
  const pieces = [
    "",
    "\n",
    "\t",
    "\r",
    ": ",
    "- ",
    "? ",
    "!",
    "!!set ",
    "&gate ",
    "*gate",
    "<<: ",
    "{",
    "]",
    '"',
    "|",
    "#",
    "\n---\n",
    "%YAML 1.1\n",
  ];
  fc.assert(
    fc.property(edits(pieces), (changes) => expectModelOrError(edited(SOUND, changes))),
    SETTINGS,
  );
});

test("any value under any key gives a whole model or an error", () => {
  const odd = fc.constantFrom(undefined, null, "", " ", [], {}, [null], [[]], "__proto__", "A", -1, Number.NaN, true);
  const value = fc.oneof(
    odd,
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(...entriesOf(soundData()).map(([map, key]) => map[key])),
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.noBias(fc.nat()), value), { minLength: 1, maxLength: 3 }), (changes) => {
      const data = soundData();
      const entries = entriesOf(data);
      for (const [pick, replacement] of changes) {
        const [map, key] = entries[pick % entries.length];
        map[key] = replacement;
      }
      expectModelOrError(stringify(data));
    }),
    SETTINGS,
  );
});

test("a damaged template gives a whole model or an error", () => {
  const pieces = ["", "{{", "}}", "{{{{raw}}}}", "{{!--", "{{else}}", "{{> a}}", "{{*a}}", "(", "../", "\\", "\n", "'"];
  fc.assert(
    fc.property(edits(pieces), (changes) =>
      expectModelOrError(SOUND, { ...FILES, "t.hbs": edited(FILES["t.hbs"], changes) }),
    ),
    SETTINGS,
  );
});

test("no gate can be emptied without an error", () => {
  const gates =
    /^(guard|guardFunction|judgment|criterion|script|payload_contract|fields|effect|human_gate|require_person|runtime_action|supervision|min_score)$/;
  const count = entriesOf(soundData().states).length;
  for (const empty of [null, ""]) {
    for (let index = 0; index < count; index++) {
      const data = soundData();
      const [map, key] = entriesOf(data.states)[index];
      if (!gates.test(key)) continue;
      map[key] = empty;
      expect(readManifest(stringify(data), { files: FILES }).model, key).toBeUndefined();
    }
  }
});
