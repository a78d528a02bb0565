// What variables cost the checker.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { compileManifest } from "../../dist/lib/compiler.js";
import { atMost, median, node, PRINT_PEAK, peakIn, RSA_COMPILE, sideBySide } from "./measure.mjs";

const SIZE = 1000;

/** A chain whose states may each be tried again, or send the work back. With counters, three times in all for each. */
export function retrying(withCounters) {
  const bounded = (name, target) =>
    withCounters
      ? [
          { target, guard: `context.${name} < 3`, assign: { [name]: `context.${name} + 1` } },
          { target: "ABORTED", guard: `context.${name} >= 3` },
        ]
      : [
          { target, guard: `payload.${name} < 3` },
          { target: "ABORTED", guard: `payload.${name} >= 3` },
        ];
  const states = Array.from({ length: SIZE - 2 }, (_, index) => {
    const [RETRY, BACK] = [bounded("retries", `S${index}`), bounded("returns", `S${Math.max(0, index - 1)}`)];
    return [`S${index}`, { transitions: { NEXT: index < SIZE - 3 ? `S${index + 1}` : "DONE", RETRY, BACK } }];
  });
  const counter = { type: "integer", initial: 0 };
  const promises = {
    variables: { retries: counter, returns: counter },
    invariants: [{ always: "context.retries + context.returns <= 6" }],
  };
  const manifest = { name: "retrying", initial_state: "S0", ...(withCounters && promises) };
  return stringify(
    { ...manifest, states: { ...Object.fromEntries(states), DONE: {}, ABORTED: {} } },
    { aliasDuplicateObjects: false },
  );
}

export async function counters() {
  const [counted, plain] = [true, false].map(retrying).map((text) => () => {
    const { diagnostics, coverage } = compileManifest(text);
    assert.deepEqual([diagnostics, coverage.unproven], [[], 0]);
  });
  const ms = await sideBySide({ counted, plain }, { rounds: 5 });
  return [atMost(3, "Checking 1,000 states with two counters", ms.counted, "without them", ms.plain)];
}

const each = (size, make) => Array.from({ length: size }, (_, index) => make(index));

/** A row of phases, each of which can send the work back. So every variable is still to be read everywhere. */
function row(size, phase, top = {}, last = {}) {
  const next = (index) => (index < size - 1 ? `S${index + 1}` : "REVIEW");
  const states = each(size, (index) => phase(index, `S${index}`, next(index), `S${Math.max(0, index - 1)}`));
  const REVIEW = { transitions: { APPROVED: "DONE", REWORK: "S0", GIVE_UP: "ABORTED", ...last } };
  return {
    name: "row",
    initial_state: "S0",
    ...top,
    states: Object.assign({}, ...states, { REVIEW, DONE: {}, ABORTED: {} }),
  };
}

/** Each gives a skill of `size` phases. With `faulty`, the one in the middle has a fault that needs its variable. */
export const GROWING = {
  phases: (size, faulty) =>
    row(
      size,
      (index, name, next, back) => ({
        [name]: {
          history: true,
          initial_substate: "PLAN",
          transitions: { QUESTION: `ASK${index}`, BACK: back },
          substates: {
            PLAN: { transitions: { PLANNED: `${name}.BUILD` } },
            BUILD: { transitions: { BUILT: `${name}.TEST` } },
            TEST: { transitions: { PASSED: next } },
          },
        },
        [`ASK${index}`]: { transitions: { ANSWERED: faulty && index === size >> 1 ? `${name}.TEST` : name } },
      }),
      { invariants: each(size, (index) => ({ state: `S${index}.TEST`, only_after: `S${index}.BUILD` })) },
    ),
  counters: (size, faulty) =>
    row(
      size,
      (index, name, next, back) => {
        const tries = `context.n${index}`;
        const RETRY = { target: name, guard: `${tries} < 3`, assign: { [`n${index}`]: `${tries} + 1` } };
        const isTrap = faulty && index === size >> 1;
        const NEXT = { target: next, guard: `${tries} < 3` };
        return {
          [name]: {
            transitions: isTrap ? { RETRY, NEXT } : { RETRY: [RETRY, { target: "ABORTED" }], NEXT: next, BACK: back },
          },
        };
      },
      {
        variables: Object.fromEntries(each(size, (index) => [`n${index}`, { type: "integer", initial: 0 }])),
        invariants: each(size, (index) => ({ always: `context.n${index} <= 3` })),
      },
    ),
  flags: (size, faulty) =>
    row(
      size,
      (index, name, next, back) => {
        const assign = { [`f${index}`]: true };
        const SKIP = { target: next, ...(faulty && index === size >> 1 && { assign }) };
        return { [name]: { transitions: { SKIP, [`CHECKED${index}`]: { target: next, assign }, BACK: back } } };
      },
      {
        variables: Object.fromEntries(each(size, (index) => [`f${index}`, { type: "boolean", initial: false }])),
        invariants: [{ state: "DONE", only_after: { signal: `CHECKED${size >> 1}` } }],
      },
      { APPROVED: { target: "DONE", guard: each(size, (index) => `context.f${index}`).join(" && ") } },
    ),
};

const SIZES = [3, 30];

/** The milliseconds of CPU that one check takes, as the mean of `count`. */
function cpuOfCheck(text, count) {
  const start = process.cpuUsage();
  for (let done = 0; done < count; done++) compileManifest(text);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000 / count;
}

/** Ten times the phases, the counters or the flags. The command must prove each, and find a planted fault. */
export async function growth() {
  const dir = mkdtempSync(join(tmpdir(), "rsa-growth-"));
  const check = (manifest, exits) => {
    writeFileSync(join(dir, "skill.yaml"), `${JSON.stringify(manifest)}\n# ${performance.now()}`);
    const { stdout, stderr } = node(
      ["--import", PRINT_PEAK, RSA_COMPILE, "--check", "--strict", "--format", "json", dir],
      { exits },
    );
    assert.ok(peakIn(stderr) < 400, `The check took ${peakIn(stderr)} MB.`);
    return JSON.parse(stdout).skills[0].diagnostics.map(({ severity }) => severity);
  };
  const rows = [];
  for (const [kind, skillOf] of Object.entries(GROWING)) {
    assert.deepEqual(check(skillOf(30), [0]), []);
    assert.ok(check(skillOf(30, true), [1]).includes("error"));
    const ms = Object.fromEntries(SIZES.map((size) => [size, []]));
    // Each round gives every size the same number of phases in all, so that each pays for its own garbage.
    for (let round = 0; round < 7; round++)
      for (const size of SIZES) ms[size].push(cpuOfCheck(JSON.stringify(skillOf(size)), 90 / size));
    const [few, many] = SIZES.map((size) => median(ms[size].slice(2)));
    rows.push(atMost(12, `Checking a skill with 30 ${kind}`, many, "with 3", few));
  }
  rmSync(dir, { recursive: true });
  return rows;
}
