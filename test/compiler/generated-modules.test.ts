import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { judgeActor } from "@rsa/adapters";
import { compileSkill } from "@rsa/compiler";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createActor } from "xstate";
import { printMachine } from "../../compiler/src/4-print/machine.ts";
import { drawStatechart } from "../../compiler/src/5-draw/document.ts";
import { findStaleOutputs } from "../../compiler/src/6-write/outputs.ts";
import { readSkill } from "../../compiler/src/read.ts";
// Written by `rsa-compile` of commit 5dc3679. Never compile it again.
import * as earlier from "../fixtures/format-1-module/skill.machine.ts";
import { oddManifests } from "../support/odd-skills.ts";
import { atRest, loadPrinted, modelOf } from "../support/printed.ts";
import { randomManifests } from "../support/random-skills.ts";
import { workspaceWith } from "../support/workspace.ts";

const root = fileURLToPath(new URL("../..", import.meta.url));
const EARLIER = join(root, "test/fixtures/format-1-module");

describe("a module that the release with models of format 1 generated", () => {
  const STEPS = [
    [{ type: "BUILT", payload: { exit_code: 1 } }, "WORK"],
    [{ type: "BUILT", payload: { exit_code: 0 } }, "CHECK"],
    [{ type: "REVIEWED", payload: { summary: "no" } }, "CHECK"],
    [{ type: "REVIEWED", payload: { summary: "fine" } }, "WAIT"],
  ];

  test("runs in memory with today's judge", async () => {
    const actor = createActor(earlier.machine.provide({ actors: { judge: judgeActor({ env: {} }) } })).start();
    for (const [signal, state] of STEPS) {
      actor.send(signal);
      expect((await atRest(actor)).matches(state)).toBe(true);
    }
    expect(actor.getSnapshot().context).toEqual({ summary: "fine" });
  });

  test.each([
    ["as it was, and is finished in a leaf that only loops", () => earlier.skill, true],
    ["compiled again, and is not finished there", () => loadPrinted(readSkill(EARLIER).model).skill, false],
  ])("runs durably %s", async (_, skillOf, done) => {
    const w = workspaceWith(" { A: }");
    const run = await w.interpreter().start(skillOf());
    for (const [signal, state] of STEPS) expect((await run.emit(signal)).view.state).toBe(state);
    const reopened = await w.interpreter().open("earlier");
    expect(await reopened.view()).toMatchObject({ state: "WAIT", done, context: { summary: "fine" } });
    expect(await reopened.replay()).toMatchObject({ matches: true });
  });

  test("is stale", () => {
    expect(findStaleOutputs(EARLIER, compileSkill(EARLIER))).toMatchObject([{ code: "stale-output" }]);
  });
});

test.each([
  ["B", "{}", true],
  ["B", "{ transitions: { AGAIN: B } }", false],
  ["B", "{ final: true, transitions: { BACK: A } }", true],
  ["B", "{ final: false }", false],
  ["DONE", "{ transitions: { BACK: A } }", true],
  ["DONE", "{ final: false, transitions: { BACK: A } }", false],
])("the module, a run and the diagram agree whether %s: %s is finished", async (name, body, done) => {
  const w = workspaceWith(`\n  A: { transitions: { GO: ${name}, QUIT: END } }\n  ${name}: ${body}\n  END:`);
  const { model } = readSkill(join(w.dir, "skills/demo"));
  const actor = createActor(loadPrinted(model).machine).start();
  actor.send({ type: "GO" });
  expect(actor.getSnapshot().hasTag("finished")).toBe(done);
  expect((await (await w.start()).emit({ type: "GO" })).view.done).toBe(done);
  expect(drawStatechart(model).includes(`s_${name} : finished`)).toBe(done);
});

describe("a generated module", () => {
  const long = (word) => Array(40).fill(word);
  const wordy = {
    name: "wordy",
    description: long("Prose.").join(" "),
    initial_state: "A",
    context_keys: long("key").map((key, at) => key + at),
    default_context: { text: "x".repeat(500), list: long("item"), quoted: '"\n\\'.repeat(90) },
    states: {
      A: {
        description: long("it's").join("\n"),
        transitions: {
          LIST: { target: "B", guard: `${JSON.stringify(long("label"))}.includes(payload.a)` },
          ALL: { target: "B", guard: long("payload.a.b > 1").join(" && ") },
          SUM: { target: "B", guard: `${long("payload.a").join(" + ")} > 1` },
          OBJECT: { target: "B", guard: `({ ${long("key").map((key, at) => `${key + at}: 1`)} })[payload.a]` },
          ASK: { target: "B", judgment: { type: "predicate", criterion: `${long("Is it so").join(", ")}?` } },
        },
      },
      B: {},
    },
  };
  const homes = [join(root, "skills"), process.env.RSA_PUBLISHED_SKILLS ?? []].flat();
  const sources = [
    ...homes.flatMap((home) => readdirSync(home).map((name) => readSkill(join(home, name)).model)),
    ...[randomManifests(true), oddManifests]
      .flatMap((manifests) => fc.sample(manifests, { seed: 5, numRuns: 20 }))
      .map((manifest) => modelOf(manifest, { "guards/even.cjs": "" })),
    modelOf(wordy),
  ].map(printMachine);

  test("imports only xstate, and declares the machine first", () => {
    for (const source of sources) {
      expect(new Set(Array.from(source.matchAll(/^import .* from "(.*)";$/gm), ([, from]) => from))).toEqual(
        new Set(["xstate"]),
      );
      expect(/^(?!import )\w.*/m.exec(source)?.[0]).toBe("const { createMachine } = setup({");
    }
  });

  test("has no line over 120 characters", () => {
    expect(sources.flatMap((source) => source.split("\n")).filter((line) => line.length > 120)).toEqual([]);
  });
});
