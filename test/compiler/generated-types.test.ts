// biome-ignore-all lint/suspicious/noTemplateCurlyInString: hostile text is made to look like code

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { createActor } from "xstate";
import { printMachine } from "../../compiler/src/4-print/machine.ts";
import { unpackModel } from "../../compiler/src/machine/model/packed.ts";
import { readSkill } from "../../compiler/src/read.ts";
import { callerModel } from "../support/caller.ts";
import { countingManifests } from "../support/counting-skills.ts";
import { atRest, loadPrinted, modelOf } from "../support/printed.ts";
import { randomManifests } from "../support/random-skills.ts";
import { timedManifests } from "../support/timed-skills.ts";

const root = fileURLToPath(new URL("../..", import.meta.url));

/** What the strictest `tsc` says of these files. */
function typeErrors(files: Record<string, string>) {
  const dir = mkdtempSync(join(tmpdir(), "rsa-types-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  mkdirSync(join(dir, "node_modules"));
  symlinkSync(join(root, "node_modules/xstate"), join(dir, "node_modules/xstate"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, `${name}.ts`), text);
  const flags =
    "strict declaration emitDeclarationOnly noUnusedLocals noUnusedParameters noUncheckedIndexedAccess exactOptionalPropertyTypes verbatimModuleSyntax skipLibCheck";
  const compilerOptions = {
    ...Object.fromEntries(flags.split(" ").map((flag) => [flag, true])),
    module: "preserve",
    lib: ["es2022"],
    types: [],
    outDir: "out",
  };
  writeFileSync(join(dir, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  return spawnSync(process.execPath, [join(root, "node_modules/typescript/bin/tsc")], { cwd: dir, encoding: "utf8" })
    .stdout;
}

const HOSTILE = "*/ \"); throw 1; // `${x}` ' \\ \u2028 </script>";

const hostileModel = () =>
  modelOf({
    name: HOSTILE,
    description: HOSTILE,
    initial_state: "A",
    context_keys: [HOSTILE],
    default_context: { [HOSTILE]: HOSTILE },
    context_schema: { [HOSTILE]: { type: "string", description: HOSTILE } },
    states: {
      A: {
        description: HOSTILE,
        transitions: {
          'a"b`${c}': { target: "1", description: HOSTILE, guard: "payload.xs.some(fits => fits === `hasEvidence`)" },
        },
      },
      1: {},
    },
  });

test("generated machines pass strict tsc: ours, random ones, hostile ones, and any in RSA_PUBLISHED_SKILLS", () => {
  const homes = [join(root, "skills"), process.env.RSA_PUBLISHED_SKILLS ?? []].flat();
  const models = [
    ...homes.flatMap((home) => readdirSync(home).map((name) => readSkill(join(home, name)).model)),
    ...fc
      .sample(randomManifests(true), { seed: 3, numRuns: 8 })
      .map((manifest) => modelOf(manifest, { "guards/even.cjs": "" })),
    ...fc.sample(countingManifests, { seed: 3, numRuns: 4 }).map((manifest) => modelOf(manifest, { "gate.js": "" })),
    callerModel(),
    modelOf("name: closed\ninitial_state: A\ncontext_updates: false\nstates: { A: }"),
    hostileModel(),
    modelOf("name: lone\ninitial_state: A\nstates: { A: }"),
  ];
  expect(typeErrors(Object.fromEntries(models.map((model, index) => [`machine${index}`, printMachine(model)])))).toBe(
    "",
  );
});

test("a skill's text stays text in its generated file", () => {
  const model = hostileModel();
  const { machine, skill } = loadPrinted(model);
  const actor = createActor(machine).start();
  actor.send({ type: 'a"b`${c}', payload: { xs: ["hasEvidence"] } });
  expect(actor.getSnapshot()).toMatchObject({ value: "1", context: { [HOSTILE]: HOSTILE } });
  expect(unpackModel(skill.definition)).toEqual(model);
});

const typedModel = () =>
  modelOf(
    `
name: typed
initial_state: WORK
default_context: { tries: 0 }
context_schema: { owner: { type: string, nullable: true } }
states:
  WORK:
    initial_substate: EDIT
    transitions:
      CHECK: { target: DONE, guardFunction: g.cjs }
    substates:
      EDIT:
        transitions:
          TESTED: { target: DONE, guard: payload.exit_code === 0, payload_contract: { fields: { log: { type: string, required: false } } } }
          REVIEW: { target: DONE, judgment: { type: predicate, criterion: Is it fine?, fallback_target: RUN, record_as: review } }
          SKIP: RUN
          EITHER: [{ target: DONE, guard: payload.code === 0 }, { target: RUN }]
  RUN:
    runtime_action: { kind: path_exists, path: x, on_success: OK, on_failure: BAD }
    transitions: { OK: DONE, BAD: DONE }
  DONE:`,
    { "g.cjs": "" },
  );

test("a misspelled signal, state, field or actor is a type error in an app", () => {
  const app = `
import { createActor, fromPromise } from "xstate";
import { type JudgmentRequest, machine, type Ruling } from "./typed";
const judge = fromPromise<Ruling, JudgmentRequest>(async ({ input }) => ({ outcome: input.judgment.questions.length ? "passed" : "undecided" }));
const actor = createActor(machine.provide({ actors: { judge, guardModule: fromPromise(async ({ input }) => ({ passed: input.module === "" })) } }), { input: { tries: 1 } });
createActor(machine);
const snapshot = actor.getSnapshot();
actor.send({ type: "TESTED", payload: { exit_code: 0, log: "", extra: 1 } });
actor.send({ type: "SKIP" });
snapshot.matches("WORK");
snapshot.matches("RUN");
snapshot.matches("WORK.EDIT");
interface Report { exit_code: number; took: number }
interface Other { took: number }
declare const report: Report;
declare const other: Other;
actor.send({ type: "TESTED", payload: report });
actor.send({ type: "SKIP", payload: other });
actor.send({ type: "EITHER", payload: { code: null } });
createActor(machine, { input: other });
snapshot.matches({ WORK: "EDIT" });
snapshot.hasTag("deciding");
export const seen: [number, string | null | undefined, number | undefined] = [snapshot.context.tries, snapshot.context.owner, snapshot.context.review?.confidence];
${[
  'actor.send({ type: "TESTD" })',
  'actor.send({ type: "OK" })',
  'actor.send({ type: "TESTED" })',
  'actor.send({ type: "TESTED", payload: { exit_code: "0" } })',
  'actor.send({ type: "TESTED", payload: { exit_code: 0, log: 1 } })',
  'snapshot.matches("WROK")',
  'snapshot.matches("WORK.EDT")',
  'snapshot.matches({ WORK: "EDT" })',
  "snapshot.context.treis",
  'createActor(machine, { input: { tries: "1" } })',
  "machine.provide({ actors: { jugde: judge } })",
  "machine.provide({ actors: { judge: fromPromise(async () => true) } })",
]
  .map((line) => `// @ts-expect-error\n${line};`)
  .join("\n")}`;
  expect(typeErrors({ typed: printMachine(typedModel()), app })).toBe("");
});

test.each([
  ["CHECK", { WORK: "EDIT" }],
  ["REVIEW", { WORK: "EDIT" }],
])("an actor that was not provided passes nothing: %s", async (type, state) => {
  const actor = createActor(loadPrinted(typedModel()).machine).start();
  actor.send({ type });
  // It comes while the actor decides, and must not slip through.
  actor.send({ type: "TESTED", payload: { exit_code: 0 } });
  expect(actor.getSnapshot().tags.size).toBe(1);
  expect((await atRest(actor)).matches(state)).toBe(true);
});

test("an undefined field of the input leaves the default, as it does in a durable run", () => {
  const actor = createActor(loadPrinted(typedModel()).machine, { input: { tries: undefined } });
  expect(actor.getSnapshot().context).toEqual({ tries: 0 });
});

test("a function's result and an actor's context are typed", () => {
  const [random] = fc.sample(timedManifests, { seed: 3, numRuns: 1 });
  const model = modelOf(`name: demo
initial_state: A
context_keys: [until]
default_context: { cents: 0 }
states:
  A:
    runtime_action:
      { kind: function, name: charge, timeout_ms: 9, record_as: paid, on_success: OK, on_failure: BAD, cancel_on: [STOP],
        retry: { attempts: 2, unless: error.code === 1 }, returns: { type: object, fields: { id: { type: string } } } }
    after: { at: context.until, signal: LATE }
    transitions: { OK: B, BAD: DONE, LATE: DONE, STOP: { target: DONE, judgment: { type: predicate, criterion: Sure? } } }
  B:
    runtime_action: { kind: expression, expression: context.cents > 1, on_success: OK, on_failure: BAD }
    transitions: { OK: DONE, BAD: DONE }
  DONE:`);
  const app = `import { createActor, fromPromise, toPromise } from "xstate";
import { actionActor, machine } from "./machine";
declare global { interface AbortSignal {} }
const runtimeAction = actionActor({ charge: async ({ context }) => ({ id: context.cents.toFixed() }) });
// @ts-expect-error the id is a string
actionActor({ charge: () => ({ id: 1 }) });
machine.provide({ actors: { judge: fromPromise(async ({ input }) => ({ outcome: "passed", reason: input.judgment.type })) } });
machine.provide({ actors: { runtimeAction: fromPromise(async ({ input }) => ({ kind: input.context.cents.toFixed(), outcome: "success" })) } });
const { paid } = await toPromise(createActor(machine.provide({ actors: { runtimeAction } })));
export const id: string | undefined = paid?.outcome === "success" ? paid.value.id : paid?.error;
`;
  expect(typeErrors({ machine: printMachine(model), random: printMachine(modelOf(random)), app })).toBe("");
});

test("rules and variables reach the types", () => {
  const app = `import { createActor } from "xstate";
import { machine } from "./machine";
const actor = createActor(machine, { input: { depth: "full" } });
// @ts-expect-error the input is required
createActor(machine);
// @ts-expect-error not one of the enum
createActor(machine, { input: { depth: "none" } });
// @ts-expect-error no input
createActor(machine, { input: { depth: "full", tasks: [] } });
actor.send({ type: "PLANNED", payload: { tasks: [{ title: "a", level: "low" }] } });
// @ts-expect-error not one of the enum
actor.send({ type: "PLANNED", payload: { tasks: [{ title: "a", level: "mid" }] } });
// @ts-expect-error the context is closed
actor.send({ type: "ABANDON", payload: { contextUpdates: {} } });
// @ts-expect-error only a timer sends it
actor.send({ type: "LATE" });
export const summary: string | undefined = actor.getSnapshot().context.built?.[0]?.output.summary;
export const depth: "quick" | "full" = actor.getSnapshot().context.depth;
`;
  expect(typeErrors({ machine: printMachine(callerModel()), app })).toBe("");
});
