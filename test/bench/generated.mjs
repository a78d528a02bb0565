// A generated machine against the same one written by hand.
import assert from "node:assert/strict";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createActor } from "xstate";
import { compileSkill } from "../../dist/lib/compiler.js";
import { atMost, node, ROOT, sideBySide } from "./measure.mjs";
import { handWrittenSource, handWrittenToggle, mesh, next, TOGGLE, writeSkill } from "./skills.mjs";

const BATCH = 5000;

/** Makes the workspace a project that has XState, with the skill's machine in `generated.mts`. */
function generate(workspace, manifest) {
  symlinkSync(join(ROOT, "node_modules"), join(workspace, "node_modules"), "junction");
  writeFileSync(join(workspace, "generated.mts"), compileSkill(writeSkill(workspace, manifest)).source);
}

function tsc(workspace, file, flags, exits) {
  const common = ["--strict", "--skipLibCheck", "--target", "es2022", "--lib", "es2022", "--module", "nodenext"];
  return node([join(ROOT, "node_modules/typescript/bin/tsc"), file, ...common, ...flags], { cwd: workspace, exits });
}

function batchOn(logic) {
  const actor = createActor(logic).start();
  return () => {
    for (let count = 0; count < BATCH; count++) actor.send(next(count));
    assert.equal(actor.getSnapshot().context.count, BATCH - 1);
  };
}

export async function machine(workspace) {
  generate(workspace, TOGGLE);
  tsc(workspace, "generated.mts", ["--noCheck"]);
  const generated = await import(pathToFileURL(join(workspace, "generated.mjs")).href);
  const works = { ours: batchOn(generated.machine), byHand: batchOn(handWrittenToggle) };
  const ms = await sideBySide(works, { rounds: 41, warmUp: 5, per: BATCH });
  return [atMost(1.2, "A generated machine's step", ms.ours, "hand-written", ms.byHand)];
}

/** `tsc --strict` on a generated mesh, against the same mesh with inferred types. */
export async function types(workspace) {
  const manifest = mesh(300);
  generate(workspace, manifest);
  writeFileSync(join(workspace, "plain.mts"), handWrittenSource(manifest));
  const checkOf = (file) => () => tsc(workspace, file, ["--noEmit"]);
  const ms = await sideBySide({ ours: checkOf("generated.mts"), plain: checkOf("plain.mts") }, { rounds: 15 });
  const [ours, plain] = ["generated.mts", "plain.mts"].map(
    (file) => /TS\d+/.exec(tsc(workspace, file, ["--declaration"], [0, 1, 2]).stdout)?.[0] ?? "no error",
  );
  return [
    atMost(1.05, "Strict `tsc`, 300 states", ms.ours, "plain `setup()`", ms.plain),
    {
      work: "Strict `tsc --declaration`, 300 states",
      ours,
      baseline: `${plain}, plain \`setup()\``,
      limit: "no TS7056",
      met: ours === "no error",
    },
  ];
}
